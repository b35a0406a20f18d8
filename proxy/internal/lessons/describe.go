package lessons

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/schema"
	"github.com/turnmend/turnmend/internal/vocabulary"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// maxClauses bounds a description. A remedy may list dozens of fields.
const maxClauses = 6

func (l Lesson) kind() diagnostics.LessonKind {
	switch {
	case l.Overflow.Window > 0 || l.Window > 0:
		return diagnostics.LessonWindow
	case l.Accepted > 0:
		return diagnostics.LessonAcceptedCount
	case l.IsPlainest():
		return diagnostics.LessonPlainestForm
	case l.NoCompaction:
		return diagnostics.LessonNoCompaction
	case l.RejectsLate:
		return diagnostics.LessonLateRejection
	case l.ChatOnly:
		return diagnostics.LessonChatOnly
	case l.StoresNothing:
		return diagnostics.LessonStoresNothing
	}
	return kindOfRemedy(l.Remedy)
}

// kindOfRemedy names a remedy that does several things after the first of them.
func kindOfRemedy(r sanitize.Remedy) diagnostics.LessonKind {
	switch {
	case len(r.Blobs) > 0:
		return diagnostics.LessonBlobs
	case len(r.IDs)+len(r.Calls)+len(r.Containers) > 0:
		return diagnostics.LessonIDs
	case len(r.Attachments) > 0:
		return diagnostics.LessonAttachments
	case len(r.Off) > 0:
		return diagnostics.LessonRulesOff
	case len(r.Quirks) > 0:
		return diagnostics.LessonQuirk
	case len(r.Params) > 0:
		return diagnostics.LessonParameter
	case len(r.Includes) > 0:
		return diagnostics.LessonValue
	case len(r.Fields) > 0:
		return diagnostics.LessonField
	case len(r.Schemas) > 0:
		return diagnostics.LessonTool
	case r.MaxImages > 0 || r.MaxBytes > 0:
		return diagnostics.LessonLimit
	case len(r.Edits) > 0:
		return kindOfEdit(r.Edits[0])
	}
	return diagnostics.LessonOther
}

func kindOfEdit(e sanitize.Edit) diagnostics.LessonKind {
	switch {
	case e.Area == sanitize.InTool:
		return diagnostics.LessonTool
	case e.Area == sanitize.InItem:
		return diagnostics.LessonField
	case e.Op == sanitize.Fill || e.Op == sanitize.Drop && e.If == "":
		return diagnostics.LessonParameter
	}
	return diagnostics.LessonValue
}

// effect says what a lesson does, in one sentence. It quotes only the protocol's own words.
func (l Lesson) effect() string {
	const ifTwoAgree = "which becomes the window if another conversation agrees."
	switch {
	case l.Overflow.Stated:
		return fmt.Sprintf("Notes a limit of %d tokens that the provider stated to one conversation, %s", l.Overflow.Window, ifTwoAgree)
	case l.Overflow.Window > 0:
		return fmt.Sprintf("Notes that one conversation overflowed just after %d tokens, %s", l.Overflow.Window, ifTwoAgree)
	case l.Window > 0 && l.Guess:
		return fmt.Sprintf("Does nothing: an earlier release guessed a window of %d tokens.", l.Window)
	case l.Window > 0:
		return fmt.Sprintf("Takes the window to be %d tokens, as the provider stated.", l.Window)
	case l.Accepted > 0:
		return fmt.Sprintf("Keeps a learnt window from going below %d tokens, which the provider has accepted.", l.Accepted)
	case l.IsPlainest():
		return l.Plainest.effect()
	case l.NoCompaction:
		return "Answers a client's compaction request without asking the provider, which does not serve it."
	case l.RejectsLate:
		return "Holds a stream's opening for longer, so that a late rejection can still be healed."
	case l.ChatOnly:
		return "Sends turns as Chat Completions, since /responses is not served."
	case l.StoresNothing:
		return "Refuses a previous_response_id that turnmend has not kept, since the provider stores no responses."
	}
	return sentence(slices.Concat(requestClauses(l.Remedy), historyClauses(l.Remedy)))
}

func sentence(clauses []string) string {
	clauses = slices.Compact(clauses)
	if len(clauses) == 0 {
		return "Does nothing."
	}
	if len(clauses) > maxClauses {
		clauses = append(clauses[:maxClauses-1], fmt.Sprintf("makes %d more edits", len(clauses)-maxClauses+1))
	}
	text := strings.Join(clauses, "; ")
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

func requestClauses(r sanitize.Remedy) []string {
	var clauses []string
	if len(r.Quirks) > 0 {
		clauses = append(clauses, "switches on "+ruleNames(r.Quirks))
	}
	if len(r.Off) > 0 {
		clauses = append(clauses, "switches off "+ruleNames(r.Off))
	}
	for _, path := range r.Params {
		clauses = append(clauses, "removes "+vocabulary.PublicPath(path))
	}
	for _, value := range r.Includes {
		clauses = append(clauses, "removes "+vocabulary.PublicItemPath(value)+" from include")
	}
	for _, field := range r.Fields {
		clauses = append(clauses, "removes "+place(sanitize.Edit{Area: sanitize.InItem, Type: field.Type, Path: field.Path}))
	}
	for _, e := range r.Edits {
		clauses = append(clauses, editClause(e)+condition(e))
	}
	for _, fix := range r.Schemas {
		clauses = append(clauses, schemaClause(fix))
	}
	return clauses
}

func historyClauses(r sanitize.Remedy) []string {
	var clauses []string
	add := func(format string, count int, noun string) {
		if count > 1 {
			noun += "s"
		}
		if count > 0 {
			clauses = append(clauses, fmt.Sprintf(format, strconv.Itoa(count)+" "+noun))
		}
	}
	add("removes %s of encrypted reasoning that the provider could not read", len(r.Blobs), "blob")
	add("detaches %s that the provider could not use", len(r.IDs), "item id")
	add("adds a stand-in where the call or output of %s is missing", len(r.Calls), "call id")
	add("puts a note in the place of %s that the provider could not read", len(r.Attachments), "attachment")
	add("rewrites the calls that ran in %s", len(r.Containers), "expired container")
	add("evicts the oldest images from a request with more than %s", r.MaxImages, "image")
	add("evicts the oldest images from a request of more than %s", r.MaxBytes, "byte")
	return clauses
}

func ruleNames[T responses.Quirk | string](rules []T) string {
	names := make([]string, len(rules))
	for at, rule := range rules {
		names[at] = string(rule)
	}
	if len(names) == 1 {
		return "the rule " + names[0]
	}
	return "the rules " + strings.Join(names, ", ")
}

func editClause(e sanitize.Edit) string {
	bound := strconv.FormatFloat(e.Bound, 'f', -1, 64)
	switch e.Op {
	case sanitize.Drop:
		return "removes " + place(e)
	case sanitize.Set:
		return "sets " + place(e) + " to " + publicValue(e.To)
	case sanitize.AtLeast:
		return "raises " + place(e) + " to at least " + bound
	case sanitize.AtMost:
		return "lowers " + place(e) + " to at most " + bound
	case sanitize.Hash:
		return "replaces " + place(e) + " with its hash if it is malformed or over " + bound + " characters"
	case sanitize.Cut:
		return "cuts " + place(e) + " to " + bound + " characters"
	case sanitize.Fill:
		return "fills in " + place(e) + " where it is missing"
	case sanitize.ToText:
		return "writes " + place(e) + " as a string"
	case sanitize.ToParts:
		return "writes " + place(e) + " as a list of parts"
	}
	return "leaves " + place(e) + " as it is" // an operation of a later release
}

// place names what an edit is made to, such as "status of message items".
func place(e sanitize.Edit) string {
	if e.Area == sanitize.InParam {
		return vocabulary.PublicPath(e.Path)
	}
	holders := string(e.Area) + "s"
	if e.Type != "" {
		holders = vocabulary.PublicItemPath(e.Type) + " " + holders
	}
	if e.Path == "" {
		return holders
	}
	return vocabulary.PublicItemPath(e.Path) + " of " + holders
}

func condition(e sanitize.Edit) string {
	var parts []string
	if e.If != "" && vocabulary.IsSampling(e.Path) && isNumber(e.If) {
		parts = append(parts, "it is "+e.If)
	} else if e.If != "" {
		parts = append(parts, "it is "+publicValue(e.If))
	}
	if e.When != "" {
		parts = append(parts, vocabulary.PublicPath(e.When)+" is "+state(e.Is))
	}
	if len(parts) == 0 {
		return ""
	}
	return " when " + strings.Join(parts, " and ")
}

func isNumber(token string) bool {
	_, err := strconv.ParseFloat(token, 64)
	return err == nil
}

func state(token string) string {
	switch token {
	case sanitize.Present:
		return "set"
	case "null":
		return "not set"
	}
	return publicValue(token)
}

func schemaClause(fix schema.Fix) string {
	if fix.Keyword == "" {
		return "loosens tools' schemas (" + fix.Op + ")"
	}
	return "loosens tools' schemas (" + fix.Op + " " + vocabulary.PublicItemPath(fix.Keyword) + ")"
}

// publicValue returns an [sanitize.Token] if it is one of the protocol's values, and else describes it.
func publicValue(token string) string {
	if slices.Contains([]string{"null", "true", "false", `""`, "[]", "{}"}, token) || vocabulary.IsWord(strings.Trim(token, `"`)) {
		return token
	}
	return "the value that was rejected"
}
