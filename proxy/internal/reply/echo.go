package reply

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// echoed are the fields that a response must have and that repeat the request, with their defaults.
var echoed = []field{
	{"model", `""`}, {"instructions", "null"}, {"previous_response_id", "null"},
	{"tools", "[]"}, {"tool_choice", `"auto"`}, {"parallel_tool_calls", "true"}, {"max_tool_calls", "null"},
	{"text", `{"format":{"type":"text"}}`}, {"reasoning", "null"}, {"truncation", `"disabled"`}, {"max_output_tokens", "null"},
	{"temperature", "1"}, {"top_p", "1"}, {"top_logprobs", "0"}, {"presence_penalty", "0"}, {"frequency_penalty", "0"},
	{"store", "true"}, {"background", "false"}, {"service_tier", `"default"`},
	{"metadata", "{}"}, {"safety_identifier", "null"}, {"prompt_cache_key", "null"},
}

// An echo is a copy of a request's values for the echoed fields.
type echo []field

func echoOf(request *responses.Request) echo {
	var e echo
	for _, f := range echoed {
		if v := request.Get(f.key); !isNull(v) && (f.key != "instructions" || v.IsString()) {
			e = append(e, field{f.key, strings.Clone(v.Raw())})
		}
	}
	return e
}

// fill gives a response the echoed fields that it lacks, and completes those that it has.
func (e echo) fill(response *patch) {
	for _, f := range echoed {
		v := response.Get(f.key)
		if !v.Exists() || isNull(v) && f.value != "null" {
			response.set(f.key, e.valueOf(f))
		} else if completed := completeSetting(f.key, v); completed != v.Raw() {
			response.set(f.key, completed)
		}
	}
}

func (e echo) valueOf(f field) string {
	at := slices.IndexFunc(e, func(given field) bool { return given.key == f.key })
	if at < 0 {
		return f.value
	}
	value := e[at].value
	if value[0] != '{' && value[0] != '[' {
		return value
	}
	v := parse(value)
	if format := v.Get("format"); f.key == "text" && format.Get("schema").Exists() {
		// Open Responses has a response repeat the format without its schema.
		v = parse(responses.Set(value, "format", responses.Set(format.Raw(), "schema", "null")))
	}
	return completeSetting(f.key, v)
}

// neededBy returns the part of the echo that a provider's response lacks. An open
// stream need not keep the tools and instructions of a provider that repeats them.
func (e echo) neededBy(response responses.Value) echo {
	return slices.DeleteFunc(e, func(f field) bool { return len(f.value) > 256 && !isNull(response.Get(f.key)) })
}

// completeSetting fills in the members that a request may leave out, and a response may not.
func completeSetting(key string, v responses.Value) string {
	switch key {
	case "tools":
		return responses.MapArray(v, completeTool)
	case "reasoning":
		return withDefaults(v, field{"effort", "null"}, field{"summary", "null"})
	case "text":
		return completeText(v)
	case "tool_choice":
		if v.Get("type").Str() == "allowed_tools" {
			return withDefaults(v, field{"mode", `"auto"`})
		}
	}
	return v.Raw()
}

func completeTool(tool responses.Value) string {
	if tool.Get("type").Str() != "function" {
		return tool.Raw()
	}
	return withDefaults(tool, field{"description", "null"}, field{"parameters", "null"}, field{"strict", "null"})
}

func completeText(text responses.Value) string {
	p := patch{Value: text}
	p.fill(field{"format", `{"type":"text"}`})
	if format := text.Get("format"); format.Get("type").Str() == "json_schema" {
		p.set("format", withDefaults(format, field{"name", `""`}, field{"description", "null"}, field{"schema", "null"}, field{"strict", "false"}))
	}
	return p.String()
}
