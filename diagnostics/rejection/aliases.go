package rejection

import "strings"

// An alias is another API's name for one of our fields. A relay or a server uses it in its errors.
type alias struct {
	field string
	// reported is set if [Rejection.Param] gives the field in the alias's place.
	// Other aliases may be what the client itself sent.
	reported bool
}

var aliases = map[string]alias{
	"compact_threshold":     {"context_management", true},
	"reasoning_effort":      {"reasoning.effort", true},
	"reasoning_summary":     {"reasoning.summary", true},
	"verbosity":             {"text.verbosity", true},
	"effort":                {field: "reasoning.effort"},
	"think":                 {field: "reasoning.effort"},
	"thinking":              {field: "reasoning.effort"},
	"thinking_level":        {field: "reasoning.effort"},
	"image_detail":          {field: "detail"},
	"logprobs":              {field: "top_logprobs"},
	"max_completion_tokens": {field: "max_output_tokens"},
	"max_new_tokens":        {field: "max_output_tokens"},
	"max_tokens":            {field: "max_output_tokens"},
	"tool_call_id":          {field: "call_id"},
	"tool_use_id":           {field: "call_id"},
}

// Canonical returns what the Responses API calls a field that an error names.
func Canonical(name string) string {
	name = snakeCase(name)
	if known, ok := aliases[name]; ok {
		return known.field
	}
	return name
}

func reportedName(param string) string {
	if known := aliases[param]; known.reported {
		return known.field
	}
	return param
}

func snakeCase(name string) string {
	return strings.ToLower(wordBoundary.ReplaceAllString(name, "${1}_$2"))
}
