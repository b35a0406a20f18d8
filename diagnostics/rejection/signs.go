package rejection

import (
	"regexp"
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// A sign is a wording that shows a quirk, and points at no field.
type sign struct {
	wording *regexp.Regexp
	quirks  []responses.Quirk
}

func shows(wording string, quirks ...responses.Quirk) sign {
	return sign{regexp.MustCompile(`(?is)` + wording), quirks}
}

// ChatGPT's backend names one of these at a time, and a turn has only three sends.
var strictShape = []responses.Quirk{responses.NeedsStream, responses.NeedsInstructions, responses.NeedsInputArray, responses.NoSystemRole}

// templateSigns are the complaints of a chat template or a parser. llama-server gives them with status 500.
var templateSigns = []sign{
	shows(`\broles\b.{0,40}(?:must|should) alternate|successive (?:user|assistant|user or assistant) messages`, responses.NeedsAlternatingRoles),
	shows(`\bsystem (?:messages?|prompts?|role)\b.{0,40}\b(?:beginning|first|start)\b|(?:only one|multiple) system (?:message|prompt)`, responses.OneSystemMessage),
	shows(`pars\w+ tool call arguments`, responses.NeedsJSONArguments),
	shows(`image input is not supported`, responses.NoImages),
	shows(`\bsurrogates?\b|ill-formed utf-8`, responses.NeedsWholeCharacters),
}

var signs = append([]sign{
	shows(`\bstore\W* (must|has to|needs to|should) be.{0,12}false`, append(strictShape[:4:4], responses.NeedsStoreFalse)...),
	shows(`\bstream\W* (must|has to|needs to|should) be.{0,12}true|only supports? stream|streaming is required`, strictShape...),
	shows(`\binstructions\W* (are|is) required|required parameter\W+instructions`, strictShape...),
	shows(`\binput\W* (must|has to|should) be (a list|an array)`, strictShape...),
	shows(`system (messages?|role)\W* (are|is) not (allowed|supported)`, strictShape...),
	shows("one of .action. or .actions", responses.OnlyComputerActions),
	shows(`cannot determine type of .item`, responses.OnlyPlainItems, responses.NoAdditionalTools, responses.NoAgentMessages,
		responses.NeedsMessageType, responses.NeedsReasoningContent, responses.OnlyFunctionTools, responses.NoUpdates),
	shows(`item\[.content.\] is (not an array|empty)`, responses.NeedsReasoningContent),
	shows(`reasoning_(text|content).{0,40}(must be (passed|sent) back|is (missing|required))|missing\W+reasoning_(text|content)`,
		responses.NeedsReasoningContent, responses.NeedsCallReasoning),
	shows(`\bstring_type\b`, responses.NeedsStringContent),
}, templateSigns...)

// Quirks returns the provider's quirks that the wording shows, or nil.
func (r Rejection) Quirks() []responses.Quirk { return firstSign(signs, r.Type+" "+r.Message) }

func firstSign(signs []sign, text string) []responses.Quirk {
	for _, s := range signs {
		if s.wording.MatchString(text) {
			return slices.Clone(s.quirks)
		}
	}
	return nil
}
