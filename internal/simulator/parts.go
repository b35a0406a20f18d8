package simulator

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

var (
	inputParts  = []string{"input_text", "input_image", "input_file", "input_audio"}
	outputParts = []string{"output_text", "refusal"}
	imageTypes  = []string{"image/png", "image/jpeg", "image/jpg", "image/gif", "image/webp"}
)

func checkParts(item Item, at string) *Rejection {
	var field string
	allowed := inputParts
	switch item.Type() {
	case "message":
		field = "content"
		if item.FromModel() {
			allowed = outputParts
		}
	case "function_call_output", "custom_tool_call_output":
		field = "output"
	case "computer_call_output":
		return checkImage(item.Child("output"), at+".output")
	default:
		return nil
	}
	for i, part := range item.List(field) {
		if no := checkPart(part, fmt.Sprintf("%s.%s[%d]", at, field, i), allowed); no != nil {
			return no
		}
	}
	return nil
}

func checkPart(part Object, at string, allowed []string) *Rejection {
	name := part.Str("type")
	if !slices.Contains(allowed, name) {
		return unsupportedValue(at, name, allowed)
	}
	if _, present := part["parsed"]; present {
		return unknown(at + ".parsed")
	}
	switch name {
	case "input_image":
		return checkImage(part, at)
	case "input_file":
		return checkFile(part, at)
	case "input_text", "output_text":
		if !isString(part["text"]) {
			return missing(at + ".text")
		}
	}
	return checkLength(part.Str("text"), at, "text", maxText)
}

func checkImage(part Object, at string) *Rejection {
	url := part.Str("image_url")
	if url == "" && !part.Has("file_id") {
		return missing(at + ".image_url")
	}
	if !strings.HasPrefix(url, "data:") {
		return nil
	}
	if fault := dataFault(url, func(mime string) bool { return slices.Contains(imageTypes, mime) }); fault != "" {
		return invalid(at+".image_url", "invalid_value", "Invalid '%s.image_url'. Expected a base64-encoded data URL with an image "+
			"MIME type (e.g. 'data:image/png;base64,aW1nIGJ5dGVzIGhlcmU='), but got %s.", at, fault)
	}
	return nil
}

func checkFile(part Object, at string) *Rejection {
	if !part.Has("file_data") {
		return nil
	}
	url := part.Str("file_data")
	if !strings.HasPrefix(url, "data:") {
		url = "data:application/pdf;base64," + url
	}
	if fault := dataFault(url, func(mime string) bool { return strings.Contains(mime, "/") }); fault != "" {
		return invalid(at+".file_data", "invalid_value", "Invalid '%s.file_data'. Expected a base64-encoded data URL with a valid file "+
			"MIME type (e.g. 'data:text/plain;base64,SGVsbG8sIFdvcmxkIQ=='), but got %s.", at, fault)
	}
	return nil
}

// dataFault says what is wrong with a data URL, or returns "".
func dataFault(url string, supported func(mime string) bool) string {
	mime, data, found := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	switch {
	case !found:
		return "a value without the ';base64' separator"
	case !supported(mime):
		return fmt.Sprintf("unsupported MIME type '%s'", mime)
	case data == "":
		return "empty base64-encoded bytes"
	}
	if _, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(data, "=")); err != nil {
		return "an invalid base64-encoded value"
	}
	return ""
}
