package compaction

// A section is a heading of the notes, and what belongs under it.
type section struct{ heading, holds string }

// fullOutline is for notes that have room for it.
var fullOutline = []section{
	{"Goal", "What the user wants in the end, and how they will judge that it is done."},
	{"Standing instructions", "Every constraint, preference and prohibition from the user that still applies, in their own words where the wording matters. Include what they rejected or corrected."},
	{"Done", "The user's requests that are finished, and every action taken that changed something outside this conversation, such as a file written, a message sent or a payment made, with its result. These must not be done again."},
	{"Decisions", "What was decided or found out, and why. Include what was tried and failed, so that it is not tried again."},
	{"State", "What is half done, what is known to be broken, and the facts that tools gave which are still needed. Give exact names, paths, identifiers, numbers and error messages. Say which results were verified and which are assumed."},
	{"Next steps", "What remains, in order, beginning with what was in progress. List questions that wait for an answer."},
}

// shortOutline is for short notes, and for a model that did not keep to another. A small model
// fills its first sections best, so the goal, which the user's own messages keep, comes last.
var shortOutline = []section{
	{"Problems found", "Each bug, cause, decision or surprise, with its exact names and numbers. Skip what was checked and is fine."},
	{"Open tasks", "Each task that was mentioned and is not finished, with its exact names."},
	{"Rules", "Each order or prohibition that the user gave."},
	{"Progress", "In two sentences: the goal, and what is done."},
}

// additionOutline is for what has happened since earlier notes. Its headings differ
// from theirs, since a small model would copy what stands under the same ones.
var additionOutline = []section{
	{"New problems", "Each bug, cause, decision or surprise in those messages, with its exact names and numbers. Skip what was checked and is fine."},
	{"New open tasks", "Each unfinished task or new rule that those messages mention, with its exact names, or None."},
	{"Progress", "In one or two sentences: what was done in those messages."},
}
