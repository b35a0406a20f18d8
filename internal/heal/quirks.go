package heal

import (
	"regexp"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/responses"
)

// A sign is a wording that shows which quirks a provider has.
type sign struct {
	wording *regexp.Regexp
	quirks  []responses.Quirk
}

func says(wording string, quirks ...responses.Quirk) sign {
	return sign{regexp.MustCompile(`(?is)` + wording), quirks}
}

// A provider with one of a family's quirks tends to have the others. They cost
// nothing where they are not needed, and a turn has only three sends.
var (
	strictShape = []responses.Quirk{responses.NeedsStream, responses.NeedsInstructions, responses.NeedsInputArray, responses.NoSystemRole}
	plainOnly   = []responses.Quirk{responses.OnlyPlainItems, responses.NoAdditionalTools, responses.NeedsMessageType}
)

var alternatingRoles = regexp.MustCompile(`(?i)\broles\b.{0,40}(?:must|should) alternate|successive (?:user|assistant|user or assistant) messages`)

// signs hold only the remedies that are safe with any provider.
var signs = []sign{
	says(`\bstore\W* (must|has to|needs to|should) be.{0,12}false`, append(strictShape[:4:4], responses.NeedsStoreFalse)...),
	says(`\bstream\W* (must|has to|needs to|should) be.{0,12}true|only supports? stream|streaming is required`, strictShape...),
	says(`\binstructions\W* (are|is) required|required parameter\W+instructions`, strictShape...),
	says(`\binput\W* (must|has to|should) be (a list|an array)`, strictShape...),
	says(`system (messages?|role)\W* (are|is) not (allowed|supported)|(unsupported|invalid) role\W+system`, strictShape...),
	says("one of .action. or .actions", responses.OnlyComputerActions),
	says(`cannot determine type of .item`, append(plainOnly[:3:3], responses.NeedsReasoningContent)...),
	says(`unknown input item type|unsupported (input )?item type`, plainOnly...),
	says(`item\[.content.\] is (not an array|empty)|reasoning_(text|content).{0,40}must be passed back`, responses.NeedsReasoningContent),
	says(`\.content.{0,4}array too long.{0,40}maximum length 0`, responses.NoReasoningContent),
	says(`did not match any.{0,12}variant`, responses.NoAdditionalTools),
	{alternatingRoles, []responses.Quirk{responses.NeedsAlternatingRoles}},
	says(`\bstring_type\b`, responses.NeedsStringContent),
}

// quirks returns the quirks that a rejection points to.
func quirks(r diagnostics.Rejection, sent *responses.Request) []responses.Quirk {
	blamed := Blamed(r, sent)
	switch {
	case r.Reason == diagnostics.ToolChoiceWithoutTools:
		return []responses.Quirk{responses.ToolChoiceNeedsTools}
	case r.Reason == diagnostics.MissingItemField && r.Field == "id" && blamed != nil && blamed.Type == responses.Reasoning:
		return []responses.Quirk{responses.NeedsReasoningID}
	case r.Reason == diagnostics.UnsupportedItemType && blamed != nil && blamed.Type == responses.AdditionalTools:
		return []responses.Quirk{responses.NoAdditionalTools}
	}
	for _, s := range signs {
		if s.wording.MatchString(r.Type + " " + r.Message) {
			return s.quirks
		}
	}
	if r.Reason == diagnostics.UnsupportedItemType && blamed != nil && blamed.Kind.Name != "" {
		return plainOnly
	}
	return nil
}
