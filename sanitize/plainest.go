package sanitize

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/internal/schema"
	"github.com/turnmend/turnmend/internal/vocabulary"
	"github.com/turnmend/turnmend/responses"
)

// PlainestForm is the Rule of each repair that [Plainest] makes.
const PlainestForm = "plainest_form"

// A Simplification is one part of the plainest form. Its value is stored.
type Simplification string

// The simplifications.
const (
	NoHints         Simplification = "hints"
	NoBounds        Simplification = "bounds"
	PlainItems      Simplification = "items"
	SpecFields      Simplification = "fields"
	NoEmptyMessages Simplification = "empty_messages"
)

// Simplifications returns all of them, those whose loss a client would notice most first.
func Simplifications() []Simplification {
	return []Simplification{NoHints, NoBounds, PlainItems, SpecFields, NoEmptyMessages}
}

// Hints returns the parameters, other than those of sampling, that a request means the same without.
func Hints() []string {
	return []string{
		"prompt_cache_key", "prompt_cache_retention", "prompt_cache_options", "cache_control",
		"metadata", "client_metadata", "safety_identifier", "user", "include", "stream_options",
		"reasoning.summary", "reasoning.generate_summary", "reasoning.context", "text.verbosity",
		"truncation", "context_management", // our checkpoints then keep the history inside the window
	}
}

// A Plain is a request in its plainest form.
type Plain struct {
	Request *responses.Request
	Repairs []Repair
	Made    []Simplification // those that changed anything
}

// Plainest simplifies a request that [Mend] returned for the same options, for a
// provider that rejects it and does not say why. It keeps the output format, the
// effort, hosted tools, items whose words we cannot read, and the request's unknown
// fields, which may say who can see it.
func Plainest(mended *responses.Request, options Options, wanted []Simplification) Plain {
	plain := Plain{Request: mended}
	if !(&pass{Options: options}).runs(PlainestForm) {
		return plain
	}
	for _, simplification := range Simplifications() {
		if !slices.Contains(wanted, simplification) {
			continue
		}
		request, repairs := simplification.apply(plain.Request, options)
		if len(repairs) == 0 {
			continue
		}
		plain.Request = request
		plain.Made = append(plain.Made, simplification)
		for _, repair := range repairs {
			plain.Repairs = append(plain.Repairs, Repair{Rule: PlainestForm, Item: repair.Item, Param: repair.Param})
		}
	}
	return plain
}

func (s Simplification) apply(request *responses.Request, options Options) (*responses.Request, []Repair) {
	var remedy Remedy
	switch s {
	case NoHints:
		remedy.Params = append(Hints(), samplingParams(request)...)
	case NoBounds:
		for _, keyword := range boundKeywords {
			remedy.Schemas = append(remedy.Schemas, schema.Fix{Op: "drop", Keyword: keyword})
		}
	case PlainItems:
		remedy.Quirks = plainItemQuirks
	case SpecFields:
		return keepSpecFields(request, options)
	case NoEmptyMessages:
		return withoutEmptyMessages(request, options)
	}
	options.Remedies = append(slices.Clone(options.Remedies), remedy)
	return Mend(request, options)
}

var boundKeywords = []string{
	"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
}

var plainItemQuirks = []responses.Quirk{
	responses.NoChatForms, responses.NoNullFields, responses.NoAgentMessages, responses.NeedsCallIDs,
	responses.OnlyPlainItems, responses.NeedsJSONArguments, responses.NeedsMessageType,
}

func samplingParams(request *responses.Request) []string {
	var names []string
	request.Filter(func(name string) bool {
		if vocabulary.IsSampling(name) {
			names = append(names, name)
		}
		return true
	})
	return names
}

// withoutEmptyMessages keeps a last one: without it, the model might go on with its own message.
func withoutEmptyMessages(request *responses.Request, options Options) (*responses.Request, []Repair) {
	p := pass{request: request, items: request.Items()}
	for at := range len(p.items) - 1 {
		if saysNothing(p.items[at]) {
			p.replace(at, nil)
		}
	}
	if len(p.repairs) == 0 {
		return request, nil
	}
	p.closeHoles()
	request, repairs := Mend(p.current(), options) // its neighbours may have depended on it
	return request, append(p.repairs, repairs...)
}

func saysNothing(it *responses.Item) bool {
	isPlainMessage := it.Type == responses.Message && it.Role != "tool" && it.Get("tool_calls").IsEmpty()
	content := it.Get("content")
	if !isPlainMessage || content.IsObject() {
		return false
	}
	return onlyText(content) && strings.TrimSpace(responses.Text(content)) == ""
}
