// Package vocabulary tells the protocol's own names and values from those that a
// client invented, which are its private text.
package vocabulary

import (
	"slices"
	"strings"
)

// hidden stands for a key that the client chose.
const hidden = "*"

// params are a request's parameters, with the keys that each can hold at any depth.
var params = map[string][]string{
	"access_programs": nil, "background": nil, "cache_control": {"type", "ttl"}, "cache_salt": nil, "client_metadata": nil,
	"context_management": {"type", "compact_threshold"}, "conversation": {"id"}, "frequency_penalty": nil, "generate": nil,
	"include": nil, "input": nil, "instructions": nil, "logit_bias": nil, "logprobs": nil, "max_completion_tokens": nil,
	"max_output_tokens": nil, "max_tokens": nil, "max_tool_calls": nil, "metadata": nil, "min_p": nil, "model": nil, "n": nil,
	"parallel_tool_calls": nil, "presence_penalty": nil, "previous_response_id": nil, "prompt": {"id", "version", "variables"},
	"prompt_cache_key": nil, "prompt_cache_options": {"mode", "ttl"}, "prompt_cache_retention": nil, "provider": nil,
	"reasoning": {"effort", "summary", "generate_summary", "context", "mode"}, "reasoning_effort": nil, "repetition_penalty": nil,
	"response_format": {"type"}, "safety_identifier": nil, "seed": nil, "service_tier": nil, "stop": nil, "store": nil, "stream": nil,
	"stream_options": {"include_obfuscation", "include_usage"}, "temperature": nil,
	"text":        {"format", "verbosity", "type", "name", "description", "strict", "schema"},
	"tool_choice": {"type", "name", "mode", "tools"}, "tools": nil, "top_k": nil, "top_logprobs": nil, "top_p": nil,
	"truncation": nil, "user": nil,
}

// PublicPath returns a parameter's dotted path up to its first key that is not
// the protocol's, which becomes a *. The result shares no memory with the path.
func PublicPath(path string) string {
	if path == "" {
		return ""
	}
	keys := strings.Split(path, ".")
	inner, known := params[keys[0]]
	if !known {
		return hidden
	}
	for at := 1; at < len(keys); at++ {
		if holdsOwnKeys(keys[at-1]) || !slices.Contains(inner, keys[at]) {
			keys = append(keys[:at], hidden)
		}
	}
	return strings.Clone(strings.Join(keys, "."))
}

func holdsOwnKeys(key string) bool { return key == "schema" || key == "variables" }

// PublicItemPath is like PublicPath, for a path in an item or a tool, and for a type or an enum value.
func PublicItemPath(path string) string {
	steps := strings.Split(path, ".")
	for at, step := range steps {
		if !IsField(step) && !IsWord(step) {
			return strings.Join(append(steps[:at], hidden), ".")
		}
	}
	return path
}
