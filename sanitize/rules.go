package sanitize

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// A Rule is one named kind of edit to a request.
type Rule struct {
	Name    string
	Doc     string
	Dialect bool // it runs only for a provider with the quirk of the same name
	apply   func(*pass)
}

// Rules returns every rule, in the order in which they run.
func Rules() []Rule { return slices.Clone(rules) }

// Names of rules that other rules, or remedies, refer to.
const (
	ruleDropReasoning = "drop_reasoning"
	ruleDropParam     = "drop_param"
	ruleUnknownField  = "unknown_field"
)

func rule(name string, apply func(*pass), doc string) Rule {
	return Rule{Name: name, Doc: doc, apply: apply}
}

func quirkRule(quirk responses.Quirk, apply func(*pass), doc string) Rule {
	return Rule{Name: string(quirk), Doc: doc, Dialect: true, apply: apply}
}

// The rules run once, in this order, so none may make work for an earlier one.
// Those that add or remove items come before detach_id, which looks at an
// item's neighbours.
var rules = []Rule{
	quirkRule(responses.NoUpdates, foldUpdates, "Puts the settings and tools that `configuration_update` items have left in force into the request itself, and drops the items."),
	quirkRule(responses.NeedsStoreFalse, storeFalse, "Sets `store` to false for a provider that stores nothing and insists on being told so."),
	quirkRule(responses.NeedsStream, streamTrue, "Sets `stream` for a provider that only streams. A client that asked for JSON gets the reply assembled."),
	quirkRule(responses.NeedsInstructions, addInstructions, "Adds empty `instructions` for a provider that requires the field."),
	quirkRule(responses.NeedsInputArray, inputArray, "Turns a string `input` into one user message."),
	rule(ruleDropParam, dropParams, "Removes a parameter that the profile lists as unsupported, or a hint that the provider has rejected."),
	rule("lower_max_output", lowerMaxOutput, "Lowers `max_output_tokens` to the room that the window leaves, when an overflow shows that the input itself fits."),
	quirkRule(responses.NoAdditionalTools, moveAdditionalTools, "Moves the tools of `additional_tools` items into `tools`."),
	rule("drop_tool", dropTools, "Removes a type of tool that the provider has rejected, if `--drop-tools` lists it."),
	quirkRule(responses.NeedsUniqueTools, dropRepeatedTools, "Drops a tool that is an exact copy of an earlier one."),
	quirkRule(responses.OnlyFunctionTools, toolsAsFunctions, "Offers custom, namespace, tool-search, shell and patch tools as functions, and rewrites their past calls to match."),
	quirkRule(responses.NoHostedTools, dropHostedTools, "Removes the tools that the provider would have to run itself, such as `web_search`, for a server that has none."),
	quirkRule(responses.NoChatForms, respellChatForms, "Rewrites tools, calls, outputs and attachments that are spelled as in Chat Completions."),
	quirkRule(responses.IgnoresChosenTools, narrowTools, "Offers only the tools that `tool_choice` names or allows, and makes it `required` or `auto`."),
	quirkRule(responses.IgnoresToolChoice, withholdTools, "Offers no tool when `tool_choice` is `none`."),
	quirkRule(responses.IgnoresJSONObject, jsonObjectAsSchema, "Asks for the format `json_object` by a schema that any object meets, if no tool may be called."),
	quirkRule(responses.NeedsResponseFormat, addResponseFormat, "Repeats `text.format` as the `response_format` of Chat Completions, if no tool may be called."),
	rule("loosen_schema", loosenSchemas, "Loosens a tool's schema where the provider rejects it. Every call that was valid stays valid."),
	quirkRule(responses.ToolChoiceNeedsTools, dropToolChoice, "Removes a `tool_choice` that forces nothing from a request with no tools."),
	quirkRule(responses.SummaryCallsTools, summaryToolChoice, "Sets `tool_choice` to `none` on a summary request, so that the reply is text."),

	rule(ruleUnknownField, dropUnknownFields, "Removes a field that the provider has rejected as unknown from every item of that type."),
	rule("drop_field", applyEdits(Drop), "Removes a rejected option of a tool, or a field of an item that is empty or says nothing to the model."),
	quirkRule(responses.NoNullFields, each(dropNullFields), "Removes the fields of an item that are null."),
	quirkRule(responses.NoAgentMessages, each(plainAgentMessage), "Turns a sub-agent's message into a user message that names its author."),
	quirkRule(responses.NoReasoningItems, each(dropAllReasoning), "Drops every reasoning item, for a provider that takes none."),
	quirkRule(responses.NeedsCallIDs, addCallIDs, "Gives a `call_id` to a call or an output that has none."),
	rule("expired_container", retellExpiredContainers, "Rewrites the calls that ran in an expired container as function calls and outputs."),
	rule("chat_reasoning", stripChatBlobs, "Removes the blob that turnmend made for a Chat Completions upstream, and its id, from reasoning that goes to any other."),
	rule("strip_blob", stripBlobs, "Removes encrypted reasoning or a signature that the provider could not read, and its id."),
	rule("failed_image_call", dropFailedImageCalls, "Drops an image call with no result when storage is off, since it could only be looked up."),
	rule("repeated_item", dropRepeatedItems, "Drops an item that is identical to an earlier one with the same id."),
	quirkRule(responses.NoReasoningContent, each(stripReasoningContent), "Removes the plain `content` of a reasoning item."),
	quirkRule(responses.NeedsReasoningContent, each(plainReasoning), "Gives a reasoning item its summary as `content`, and drops one that has no text."),
	quirkRule(responses.OnlyPlainItems, plainItems, "Rewrites other tools' calls and results as function calls and outputs."),

	rule("output_type", matchOutputTypes, "Makes an output's type match its call's."),
	rule("repeated_output", mergeRepeatedOutputs, "Leaves one output for a call. The later is the real one; the earlier one's text is kept."),
	rule("orphan_output", addMissingCalls, "Gives an output with no call a stand-in call, so that it stays a tool's text."),
	rule("missing_output", addMissingOutputs, "Gives a call with no output one that says the call may or may not have run."),
	rule("repeated_call_id", renameRepeatedCalls, "Renames a later call and its output when an earlier pair has the same `call_id`."),
	quirkRule(responses.ShortCallIDs, each(shortenCallID), "Shortens a `call_id` over 64 characters with a hash, alike on call and output."),
	quirkRule(responses.NeedsAdjacentOutputs, adjacentOutputs, "Moves outputs to directly after their calls."),

	quirkRule(responses.NeedsCallReasoning, addMissingReasoning, "Gives tool calls whose reasoning was lost a stand-in that says so, for a provider that wants it back."),
	rule("tool_name", fixToolNames, "Rewrites a past call's name that does not match `^[a-zA-Z0-9_-]+$` and is not on offer."),
	rule("tool_namespace", restoreNamespaces, "Puts back the `namespace` of a call to a tool that only one namespace has defined by then."),
	rule("payload_type", each(fixPayloadType), "Gives `arguments` or `output` the JSON type that the item needs."),
	quirkRule(responses.NeedsJSONArguments, each(wrapBrokenArguments), "Wraps `arguments` that are not JSON in an object."),
	quirkRule(responses.NeedsWholeCharacters, mendCharacters, "Puts U+FFFD in the place of half a surrogate pair, or of bytes that are not UTF-8, in any text."),
	rule("required_field", each(addRequiredField), "Adds an empty `summary` to reasoning, or `status` to a patch call or output."),
	rule("part_type", each(fixPartTypes), "Gives content parts the type that their role needs: `output_text` for the assistant, `input_*` for the rest."),
	quirkRule(responses.OnlyPlainParts, each(plainParts), "Turns a refusal, or any other part that holds only words, into a text part."),
	rule("attachment", fixAttachments, "Mends a broken data URL, or puts a note in its place, except in the newest user message."),
	quirkRule(responses.NoImages, evictAllImages, "Puts a note in the place of each image, except in the newest user message."),
	quirkRule(responses.IgnoresImageIDs, evictImagesByID, "Puts a note in the place of each image that is only a `file_id`, except in the newest user message."),
	quirkRule(responses.NoFiles, evictAllFiles, "Puts a note in the place of each file, except in the newest user message."),
	quirkRule(responses.NoAudio, evictAllAudio, "Puts a note in the place of each sound recording, except in the newest user message."),
	quirkRule(responses.NoVideo, evictAllVideo, "Puts a note in the place of each video, except in the newest user message."),
	rule("evict_image", evictOldImages, "Puts a note in the place of the oldest images, until the request is within the provider's limit on images or bytes."),
	quirkRule(responses.OnlyTextOutputs, moveOutputAttachments, "Moves a tool's images and files to a labelled message after its output."),
	rule("clamp_value", applyEdits(Set, AtLeast, AtMost, Hash, Cut), "Brings a rejected value within what the provider allows: a number to its bound, a level or role to the nearest, an opaque key to its hash."),
	rule("content_form", applyEdits(ToText, ToParts), "Writes text as a string or as a list of parts, whichever the provider has asked for."),
	quirkRule(responses.ShortToolText, each(cutOversized), "Cuts the middle from a tool's output over 10 MiB, or from arguments over 1 MiB, and says so there."),
	quirkRule(responses.OnlyComputerActions, each(computerActions), "Gives a computer call `actions` in place of `action`."),
	quirkRule(responses.NoSystemRole, each(systemToDeveloper), "Turns system messages into developer messages."),
	quirkRule(responses.OneSystemMessage, mergeSystemMessages, "Moves the text of system and developer messages into `instructions`."),
	quirkRule(responses.NoDeveloperRole, developerToSystem, "Turns developer messages into system messages. If none comes first, it adds a line of `instructions`, without which some templates skip them."),

	rule("detach_id", detachIDs, "Removes an item's `id` when it is malformed, repeated, stale or cut off from its reasoning, and in summary requests."),
	rule(ruleDropReasoning, each(dropEmptyReasoning), "Drops a reasoning item that has no id, blob or text."),
	quirkRule(responses.NeedsReasoningID, each(dropIDLessReasoning), "Drops a reasoning item that has no id."),
	rule("adjacent_updates", mergeUpdates, "Merges adjacent `configuration_update` items, where one can say what they all do."),
	quirkRule(responses.NeedsAlternatingRoles, joinMessages, "Joins adjacent messages of one role, for a chat template that needs the user and the assistant to take turns."),
	quirkRule(responses.NeedsStringContent, each(assistantStringContent), "Gives an assistant message with no id its content as a string."),
	quirkRule(responses.NeedsMessageType, each(addMessageType), "Adds `type` to an assistant message."),
	rule("fill_field", applyEdits(Fill), "Gives a field that the provider requires a neutral value, or one that follows from its neighbours."),
}
