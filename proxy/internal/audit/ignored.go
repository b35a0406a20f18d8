package audit

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// FormQuirks lists the quirks by which the audit takes a server to skip a form that a rule converts.
func FormQuirks() []responses.Quirk {
	return []responses.Quirk{
		responses.OnlyFunctionTools, responses.NoAdditionalTools, responses.NoDeveloperRole, responses.IgnoresImageIDs,
		responses.IgnoresJSONObject, responses.NeedsResponseFormat, responses.IgnoresChosenTools, responses.IgnoresToolChoice,
	}
}

// ignoredBy returns the first thing in a send that the server would accept and not read.
func ignoredBy(server responses.Profile, sent *responses.Request) *Loss {
	if server.Has(responses.NoDeveloperRole) {
		if it := skippedInstruction(sent); it != nil {
			return lossOf(Message, it)
		}
	}
	if server.Has(responses.IgnoresImageIDs) {
		if at := slices.IndexFunc(sent.Items(), hasImageByID); at >= 0 {
			return lossOf(Image, sent.Items()[at])
		}
	}
	switch {
	case ignoresFormat(server, sent):
		return &Loss{Kind: Setting, Name: "text.format"}
	case ignoresChoice(server, sent):
		return &Loss{Kind: Setting, Name: "tool_choice"}
	}
	return nil
}

// skippedInstruction returns a developer's message, or a system message that none leads, or nil.
func skippedInstruction(sent *responses.Request) *responses.Item {
	items := sent.Items()
	oneLeads := !sent.Get("instructions").IsEmpty() || len(items) > 0 && items[0].IsInstruction()
	for _, it := range items {
		if it.IsInstruction() && (it.Role == "developer" || !oneLeads) {
			return it
		}
	}
	return nil
}

func hasImageByID(it *responses.Item) bool {
	for part := range contentOf(it).All() {
		if responses.IsImageByID(part) {
			return true
		}
	}
	return false
}

func ignoresFormat(server responses.Profile, sent *responses.Request) bool {
	format := sent.Get("text").Get("format")
	kind := format.Get("type").Str()
	if kind != "json_object" && kind != "json_schema" {
		return false
	}
	if server.Has(responses.NeedsResponseFormat) {
		if settings := sent.Settings(); settings.AllowsCall() {
			return !settings.DemandsCall() // it keeps to the format or lets the model call, never both
		}
		read := sent.Get("response_format")
		return read.Get("type").Str() != kind || read.Get("json_schema").Get("schema").Raw() != format.Get("schema").Raw()
	}
	return kind == "json_object" && server.Has(responses.IgnoresJSONObject) && !sent.Settings().DemandsCall()
}

// ignoresChoice passes `required`, which only the reply can show to be unmet.
func ignoresChoice(server responses.Profile, sent *responses.Request) bool {
	choice := sent.Get("tool_choice")
	if _, mode := responses.ChosenTools(choice); mode != "" {
		return server.Has(responses.IgnoresChosenTools)
	}
	return choice.Str() == "none" && server.Has(responses.IgnoresToolChoice) && sent.OffersTools()
}
