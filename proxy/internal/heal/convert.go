package heal

import (
	"cmp"
	"slices"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/toolmap"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

func quirks(list ...responses.Quirk) []sanitize.Remedy { return []sanitize.Remedy{{Quirks: list}} }

// fillRemedies returns the ways to give a target that is absent or empty a value.
func (f fault) fillRemedies(t target) []sanitize.Remedy {
	lacksType := t.item != nil && t.isKind() && t.owner.Get("type").IsEmpty()
	if lacksType && f.Reason != rejection.InvalidContentPart {
		return edits(t.withPath("type").edit(sanitize.Fill))
	}
	asksForValue := f.Kind == rejection.Missing || f.Kind == rejection.Empty || f.Kind == rejection.WrongType
	wanted := asksForValue || t.value.Exists() && f.Kind == rejection.Other
	inReasoning := t.item != nil && t.item.Type == responses.Reasoning
	switch {
	case !t.value.IsEmpty() || len(t.path) == 0 || !wanted:
		return nil
	case t.item != nil && t.dotted() == "call_id":
		return quirks(responses.NeedsCallIDs)
	case inReasoning && t.dotted() == "id":
		return quirks(responses.NeedsReasoningID)
	case inReasoning && t.dotted() == "content" && f.Kind != rejection.WrongType:
		return quirks(responses.NeedsReasoningContent)
	}
	return edits(t.edit(sanitize.Fill))
}

func (t target) withPath(path ...string) target {
	t.path = path
	return t
}

// convertRemedies returns the ways to give the item at a target a plainer form.
func (f fault) convertRemedies(t target) []sanitize.Remedy {
	if t.item == nil || !t.value.Exists() || f.Kind == rejection.Missing {
		return nil
	}
	it := t.item
	inParts := len(t.path) > 0 && slices.Contains([]string{"content", "output", "summary"}, t.path[0])
	switch field := t.dotted(); {
	case it.Type == responses.ConfigurationUpdate:
		return f.foldRemedies(t)
	case field == "role":
		return convertRole(t)
	case field == "type", field == "" && f.Reason == rejection.UnsupportedItemType:
		return convertType(it)
	case field == "arguments" && f.Kind != rejection.TooLong:
		return quirks(responses.NeedsJSONArguments)
	case field == "content" && it.Type == responses.Reasoning && (f.Expected == "" || f.Kind == rejection.TooMany):
		return quirks(responses.NoReasoningContent)
	case !inParts:
		return nil
	case f.Kind == rejection.TooLong && t.value.IsString(): // it is as long in any form
		return nil
	case f.Expected == "array" && t.value.IsString():
		return edits(t.edit(sanitize.ToParts))
	case f.Expected != "string" && f.Kind != rejection.NoMatch && f.Reason != rejection.InvalidContentPart:
		return nil
	case it.Kind.Call != "":
		return []sanitize.Remedy{{Quirks: []responses.Quirk{responses.OnlyTextOutputs}, Edits: []sanitize.Edit{t.withPath("output").edit(sanitize.ToText)}}}
	}
	return edits(t.withPath(t.path[0]).edit(sanitize.ToText))
}

// respellRemedies answers a rejection of something that is spelled as in Chat Completions.
func respellRemedies(targets []target) []sanitize.Remedy {
	for _, t := range targets {
		nested := t.owner.Get("function").IsObject() || t.area == sanitize.InParam && t.path[0] == "tool_choice"
		chatItem := t.item != nil && (t.item.Role == "tool" || t.owner.Get("tool_calls").IsArray())
		chatPart := t.item != nil && (t.key() == "image_url" && t.value.IsObject() || t.key() == "type" && t.value.Str() == "file")
		if nested || chatItem || chatPart {
			return quirks(responses.NoChatForms)
		}
	}
	return nil
}

// foldRemedies answers any rejection of an update. Only that of its type, with
// no other update beside it, shows that the provider lacks the item.
func (f fault) foldRemedies(t target) []sanitize.Remedy {
	items := f.sent.Items()
	at := slices.Index(items, t.item)
	isUpdate := func(at int) bool {
		return at >= 0 && at < len(items) && items[at].Type == responses.ConfigurationUpdate
	}
	hasNeighbour := isUpdate(at-1) || isUpdate(at+1)
	return []sanitize.Remedy{{Quirks: []responses.Quirk{responses.NoUpdates}, Guess: !t.isKind() || hasNeighbour}}
}

// characterRemedies answers a parser's error, whatever it says of the cause.
func (f fault) characterRemedies() []sanitize.Remedy {
	if f.Kind != rejection.Unreadable && f.Reason != rejection.UnreadableRequest && !f.About(rejection.Encoding) {
		return nil
	}
	return quirks(responses.NeedsWholeCharacters)
}

func convertRole(t target) []sanitize.Remedy {
	switch t.value.Str() {
	case "developer":
		return append(edits(setThisValue(t, `"system"`)), quirks(responses.OneSystemMessage)...)
	case "system":
		return append(quirks(responses.NoSystemRole), quirks(responses.OneSystemMessage)...)
	}
	return nil
}

func convertType(it *responses.Item) []sanitize.Remedy {
	switch {
	case it.Type == responses.AgentMessage:
		return quirks(responses.NoAgentMessages)
	case it.Type == responses.AdditionalTools:
		return quirks(responses.NoAdditionalTools, responses.OnlyFunctionTools) // a server may ignore other kinds in `tools`
	case it.Type == responses.Reasoning:
		return quirks(responses.NoReasoningItems)
	case it.Type != responses.FunctionCall && toolmap.IsMapped(cmp.Or(it.Kind.Call, it.Type)):
		return quirks(responses.OnlyFunctionTools, responses.OnlyPlainItems)
	case it.Kind.Name != "" && it.Type != responses.Message:
		return quirks(responses.OnlyPlainItems)
	}
	return nil
}

// plainerForms answers a complaint about the history that points nowhere. The
// first step costs the model nothing. The second rewrites other tools' items.
func (f fault) plainerForms() []sanitize.Remedy {
	if f.Reason == rejection.InvalidContentPart {
		return quirks(responses.OnlyTextOutputs)
	}
	aboutItem := f.Reason == rejection.InvalidItem || f.Reason == rejection.UnsupportedItemType
	if !aboutItem && f.Kind == rejection.Unreadable {
		return quirks(responses.NeedsJSONArguments)
	}
	if !aboutItem {
		return nil
	}
	free := sanitize.Remedy{
		Quirks: []responses.Quirk{
			responses.NoNullFields, responses.NoAgentMessages, responses.NoAdditionalTools, responses.NeedsMessageType,
			responses.NeedsCallIDs, responses.NeedsJSONArguments, responses.NoChatForms,
		},
	}
	if f.Reason == rejection.UnsupportedItemType {
		free.Quirks = append(free.Quirks, responses.OnlyFunctionTools, responses.OnlyPlainItems, responses.NoUpdates)
	}
	return []sanitize.Remedy{free, {Quirks: []responses.Quirk{responses.OnlyFunctionTools, responses.OnlyPlainItems, responses.OnlyTextOutputs}}}
}

func (f fault) signRemedies() []sanitize.Remedy {
	if shown := f.Quirks(); shown != nil {
		return quirks(shown...)
	}
	return nil
}
