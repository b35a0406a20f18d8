package chat

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// hints are Chat's names of the parameters that only some servers take, and that a request means the same without.
var hints = []string{"prompt_cache_key", "prompt_cache_retention", "prompt_cache_options", "safety_identifier", "user", "verbosity"}

// IsHint reports whether [responses.NoChatHints] leaves out a parameter, by Chat's name for it.
func IsHint(name string) bool { return slices.Contains(hints, name) }

// params are the members of a Chat request beside its messages and tools.
type params struct {
	*responses.Object
	Dialect
}

func (t *translation) writeParams() error {
	p := params{responses.NewObject(), t.Dialect}
	for name, value := range t.from.Fields() {
		if value.IsNull() {
			continue
		}
		if err := p.take(name, value); err != nil {
			return err
		}
	}
	if err := p.translate(t.from); err != nil {
		return err
	}
	if members := inside(p.String()); members != "" {
		t.out.write(",", members)
	}
	return nil
}

// take passes a parameter on, leaves it out or refuses it. One that we do not know goes on: it may say who can see the conversation.
func (p params) take(name string, value responses.Value) error {
	switch name {
	case "input", "instructions", "tools", "tool_choice", "parallel_tool_calls", "max_output_tokens", "reasoning", "text":
		// These have another form.
	case "store", "include", "metadata", "client_metadata", "truncation", "stream_options", "context_management", "max_tool_calls":
		// These are about what a Responses server keeps, returns or runs.
	case "previous_response_id", "conversation", "prompt", "background", "top_logprobs", "messages":
		if isSet := !value.IsEmpty() && !value.IsFalse() && value.Raw() != "0"; isSet {
			return cannotSay("`" + name + "`")
		}
	default:
		if !IsHint(name) || !p.Has(responses.NoChatHints) {
			p.Add(name, value.Raw())
		}
	}
	return nil
}

// set gives a parameter a value, unless that is absent or null.
func (p params) set(name string, value responses.Value) {
	if !value.IsNull() {
		p.Raw(name, value.Raw())
	}
}

// translate adds the parameters that have another name in Chat Completions.
func (p params) translate(from *responses.Request) error {
	if p.Has(responses.NeedsCompletionTokens) {
		p.set("max_completion_tokens", from.Get("max_output_tokens"))
	} else {
		p.set("max_tokens", from.Get("max_output_tokens"))
	}
	p.translateReasoning(from.Get("reasoning"))
	if !p.Has(responses.NoChatHints) {
		p.set("verbosity", from.Get("text").Get("verbosity"))
	}
	if from.Get("stream").IsTrue() && !p.Has(responses.NoStreamOptions) {
		p.Raw("stream_options", `{"include_usage":true}`)
	}
	isWritten := p.Has(responses.NeedsResponseFormat) && !from.Get("response_format").IsNull() // by that quirk's rule
	if isWritten {
		return nil
	}
	return p.translateFormat(from.Get("text").Get("format"))
}

// translateReasoning passes on the members that are a provider's own, such as OpenRouter's `max_tokens`.
func (p params) translateReasoning(reasoning responses.Value) {
	p.set("reasoning_effort", reasoning.Get("effort"))
	hasOthers := false
	others := responses.MapObject(reasoning, func(member responses.Value) string {
		if member.IsNull() || slices.Contains([]string{"effort", "summary", "generate_summary", "context"}, member.Key()) {
			return ""
		}
		hasOthers = true
		return member.Raw()
	})
	if hasOthers {
		p.Raw("reasoning", others)
	}
}

func (p params) translateFormat(format responses.Value) error {
	switch formatType := format.Get("type").Str(); {
	case format.IsEmpty(), formatType == "text":
	case p.Has(responses.IgnoresFormat):
		return cannotSay("`text.format`, which this provider would ignore")
	case formatType == "json_schema":
		schema := responses.Edit(format).Delete("type")
		p.Raw("response_format", `{"type":"json_schema","json_schema":`+schema.String()+"}")
	default:
		p.Raw("response_format", format.Raw())
	}
	return nil
}
