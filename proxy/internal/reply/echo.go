package reply

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// echoed are the fields that a response must have and that repeat the request, with the JSON of their defaults.
var echoed = []field{
	{"model", `""`}, {"instructions", "null"}, {"previous_response_id", "null"},
	{"tools", "[]"}, {"tool_choice", `"auto"`}, {"parallel_tool_calls", "true"}, {"max_tool_calls", "null"},
	{"text", `{"format":{"type":"text"}}`}, {"reasoning", "null"}, {"truncation", `"disabled"`}, {"max_output_tokens", "null"},
	{"temperature", "1"}, {"top_p", "1"}, {"top_logprobs", "0"}, {"presence_penalty", "0"}, {"frequency_penalty", "0"},
	{"store", "false"}, {"background", "false"}, {"service_tier", `"default"`},
	{"metadata", "{}"}, {"safety_identifier", "null"}, {"prompt_cache_key", "null"},
}

// An echo is a copy of a request's values for the echoed fields, as a response has them.
type echo []field

func echoOf(request *responses.Request) echo {
	var e echo
	for _, f := range echoed {
		v := request.Get(f.key)
		needsVouching := f.key == "store" || f.key == "previous_response_id"
		isItemList := f.key == "instructions" && !v.IsString()
		if v.IsNull() || needsVouching || isItemList {
			continue
		}
		if f.key == "text" && v.Get("format").Get("schema").Exists() {
			// Open Responses has a response repeat the format without its schema.
			text := responses.Edit(v)
			text.In("format").Null("schema")
			v = text.Value()
		}
		value := completeSetting(f.key, v)
		if value == v.Raw() {
			value = strings.Clone(value)
		}
		e = append(e, field{f.key, value})
	}
	return e
}

// Vouch says that the response can be named later, if stored, and which one it
// continues, if any. Only then is a provider's silence on these filled in as the request has them.
func (r *Reply) Vouch(stored bool, parent string) {
	for _, editor := range r.editors {
		completer, ok := editor.(*Completer)
		if ok && stored {
			completer.echo = append(completer.echo, field{"store", "true"})
		}
		if ok && parent != "" {
			completer.echo = append(completer.echo, field{"previous_response_id", responses.Quote(parent)})
		}
	}
}

// fill gives a response the echoed fields that it lacks, and completes those that it has.
func (e echo) fill(response *responses.Object) {
	for _, f := range echoed {
		v := response.Get(f.key)
		mayBeNull := f.value == "null"
		if !v.Exists() || v.IsNull() && !mayBeNull {
			response.Raw(f.key, e.valueOf(f))
		} else if completed := completeSetting(f.key, v); completed != v.Raw() {
			response.Raw(f.key, completed)
		}
	}
}

func (e echo) valueOf(f field) string {
	if at := slices.IndexFunc(e, func(given field) bool { return given.key == f.key }); at >= 0 {
		return e[at].value
	}
	return f.value
}

// neededBy returns the part of the echo that a provider's response lacks. An open
// stream need not keep the tools and instructions of a provider that repeats them.
func (e echo) neededBy(response *responses.Object) echo {
	return slices.DeleteFunc(e, func(f field) bool { return len(f.value) > 256 && !response.Get(f.key).IsNull() })
}

// completeSetting fills in the members that a request may leave out, and a response may not.
func completeSetting(key string, v responses.Value) string {
	switch key {
	case "tools":
		return responses.MapArray(v, completeTool)
	case "reasoning":
		return responses.Edit(v).Fill("effort", "null").Fill("summary", "null").String()
	case "text":
		return completeText(v)
	case "tool_choice":
		if v.Get("type").Str() == "allowed_tools" {
			return responses.Edit(v).Fill("mode", `"auto"`).String()
		}
	}
	return v.Raw()
}

func completeTool(tool responses.Value) string {
	if tool.Get("type").Str() != "function" {
		return tool.Raw()
	}
	return responses.Edit(tool).Fill("description", "null").Fill("parameters", "null").Fill("strict", "null").String()
}

func completeText(given responses.Value) string {
	text := responses.Edit(given).Fill("format", `{"type":"text"}`)
	if given.Get("format").Get("type").Str() == "json_schema" {
		text.In("format").Fill("name", `""`).Fill("description", "null").Fill("schema", "null").Fill("strict", "false")
	}
	return text.String()
}
