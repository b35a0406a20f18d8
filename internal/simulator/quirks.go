package simulator

import (
	"encoding/json"
	"net/http"
	"slices"
)

// The checks in this file each belong to one dialect.

const xaiBadBlob = "Could not decrypt the provided encrypted_content. Ensure the value is the unmodified encrypted_content from a previous response."

// plainTypes are all that the local servers read.
var plainTypes = []string{"message", "reasoning", "function_call", "function_call_output"}

func azureRequest(r *Request) *Rejection {
	if r.Fields.Has("context_management") {
		return invalid("compact_threshold", "unsupported_parameter", "compact_threshold is not enabled.")
	}
	return nil
}

func azureItem(item Item, _ string) *Rejection {
	if item.Type() == "computer_call" && (item.Has("action") || !item.Has("actions")) {
		return invalid("", "", "Computer call input must include exactly one of `action` or `actions`.")
	}
	return nil
}

func codexRequest(r *Request) *Rejection {
	switch {
	case r.Fields["store"] != false:
		return detail("Store must be set to false")
	case !r.Stream:
		return detail("Stream must be set to true")
	case !r.Fields.Has("instructions"):
		return detail("Instructions are required")
	case r.textInput:
		return detail("Input must be a list")
	}
	return nil
}

func codexItem(item Item, at string) *Rejection {
	if item.Str("role") == "system" {
		return detail("System messages are not allowed")
	}
	if n := len(item.List("content")); n > 0 && item.Type() == "reasoning" {
		return tooLong(at+".content", "array", 0, n)
	}
	return nil
}

func xaiItem(item Item, _ string) *Rejection {
	if item.Type() == "reasoning" && !item.Has("summary") {
		return invalid("", "", xaiBadBlob)
	}
	return nil
}

func bedrockItem(item Item, _ string) *Rejection {
	if item.Type() == "additional_tools" {
		return invalid("", "validation_error", "Invalid 'input': value did not match any expected variant")
	}
	return nil
}

func deepSeekItem(item Item, _ string) *Rejection {
	if item.Type() == "reasoning" && len(item.List("content")) == 0 {
		return invalid("", "", "The `reasoning_text` in the thinking mode must be passed back to the API.")
	}
	return nil
}

func vllmItem(item Item, _ string) *Rejection {
	if item.Str("role") == "assistant" && !item.Has("id") && !isString(item["content"]) {
		return invalid("", "", "240 validation errors:\n  {'type': 'string_type', 'loc': ('body', 'input', 'str'), 'msg': 'Input should be a valid string'}")
	}
	return nil
}

func llamaRequest(r *Request) *Rejection {
	if r.Fields.Has("previous_response_id") {
		return invalid("", "", "llama.cpp does not support 'previous_response_id'.")
	}
	return nil
}

func llamaItem(item Item, _ string) *Rejection {
	kind := item.Type()
	switch {
	case !slices.Contains(plainTypes, kind), item.Str("role") == "assistant" && !item.Has("type"):
		return invalid("", "", "Cannot determine type of 'item'")
	case kind == "reasoning" && len(item.List("content")) == 0:
		return invalid("", "", "item['content'] is not an array")
	case kind == "function_call" && !json.Valid([]byte(item.Str("arguments"))):
		return &Rejection{Status: http.StatusInternalServerError, Type: "server_error", Message: "Failed to parse tool call arguments as JSON"}
	case slices.ContainsFunc(item.List("content"), func(part Object) bool { return part.Str("type") == "input_file" }):
		return invalid("", "", "'input_file' is not supported by llamacpp at this moment")
	}
	return nil
}

func ollamaItem(item Item, at string) *Rejection {
	if !slices.Contains(plainTypes, item.Type()) {
		return invalid("", "", "%s: unknown input item type: %q", at, item.Type())
	}
	return nil
}
