package sanitize

import "github.com/turnmend/turnmend/responses"

// partsField returns the field in which an item may have content parts, or "".
func partsField(it *responses.Item) string {
	switch it.Type {
	case responses.Message:
		return "content"
	case responses.FunctionCallOutput, "custom_tool_call_output":
		return "output"
	}
	return ""
}

func fixPartTypes(it *responses.Item) *responses.Item {
	field := partsField(it)
	if field == "" {
		return it
	}
	if it.Role == "assistant" {
		return it.EditParts(field, assistantPart)
	}
	return it.EditParts(field, inputPart)
}

func assistantPart(part responses.Value) string {
	if text := misTypedText(part, "output_text"); text.IsString() {
		return `{"type":"output_text","text":` + text.Raw() + `,"annotations":[]}`
	}
	return part.Raw()
}

func inputPart(part responses.Value) string {
	text := misTypedText(part, "input_text")
	switch part.Get("type").Str() {
	case "refusal":
		text = part.Get("refusal")
	case "image_url": // as Chat Completions spells it
		url := part.Get("image_url")
		if url.IsObject() {
			url = url.Get("url")
		}
		if url.IsString() {
			raw := `{"type":"input_image","image_url":` + url.Raw() + `}`
			if detail := part.Get("image_url").Get("detail"); detail.IsString() {
				return responses.Set(raw, "detail", detail.Raw())
			}
			return raw
		}
	}
	if text.IsString() {
		return `{"type":"input_text","text":` + text.Raw() + `}`
	}
	return part.Raw()
}

// misTypedText returns the text of a part that is plain text under another type than the wanted one.
func misTypedText(part responses.Value, wanted string) responses.Value {
	if part.IsString() {
		return part
	}
	switch given := part.Get("type").Str(); given {
	case "", "text", "input_text", "output_text", "summary_text":
		if given != wanted {
			return part.Get("text")
		}
	}
	return responses.Value{}
}

func systemToDeveloper(it *responses.Item) *responses.Item {
	if it.Type == responses.Message && it.Role == "system" {
		return it.With("role", `"developer"`)
	}
	return it
}

func addMessageType(it *responses.Item) *responses.Item {
	if it.Type == responses.Message && it.Role == "assistant" && it.Get("type").IsEmpty() {
		return it.With("type", `"message"`)
	}
	return it
}

func assistantStringContent(it *responses.Item) *responses.Item {
	content := it.Get("content")
	if it.Type != responses.Message || it.Role != "assistant" || it.ID != "" || !content.IsArray() {
		return it
	}
	for part := range content.All() {
		if !part.Get("text").IsString() && !part.Get("refusal").IsString() {
			return it
		}
	}
	return it.With("content", responses.Quote(responses.Text(content)))
}
