package sanitize

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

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
		return responses.TextPart("output_text", text.Raw())
	}
	return part.Raw()
}

func inputPart(part responses.Value) string {
	text := misTypedText(part, "input_text")
	switch part.Get("type").Str() {
	case "refusal":
		text = part.Get("refusal")
	case "image_url": // as Chat Completions spells it
		image := part.Get("image_url")
		if image.IsString() {
			return imagePart().Raw("image_url", image.Raw()).String()
		}
		if image.Get("url").IsString() {
			return withImage(imagePart(), image)
		}
	}
	if text.IsString() {
		return responses.TextPart("input_text", text.Raw())
	}
	return part.Raw()
}

func imagePart() *responses.Object { return responses.NewObject().Str("type", "input_image") }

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

// plainParts leaves a part that holds anything but words, such as an image with a caption.
func plainParts(it *responses.Item) *responses.Item {
	field := partsField(it)
	if field == "" {
		return it
	}
	textType := "input_text"
	if it.Role == "assistant" {
		textType = "output_text"
	}
	return it.EditParts(field, func(part responses.Value) string {
		words := onlyWords(part)
		if part.Get("type").Str() == textType || !words.Exists() {
			return part.Raw()
		}
		return responses.TextPart(textType, words.Raw())
	})
}

// onlyWords returns the text of a part that holds one, and nothing else.
func onlyWords(part responses.Value) (words responses.Value) {
	for member := range part.All() {
		isWords := member.IsString() && slices.Contains([]string{"text", "refusal", "transcript"}, member.Key())
		switch {
		case isWords && words.IsEmpty():
			words = member
		case member.Key() != "type" && !member.IsEmpty():
			return responses.Value{}
		}
	}
	return words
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
	byAssistant := it.Type == responses.Message && it.Role == "assistant"
	if !byAssistant || it.ID != "" {
		return it
	}
	return it.Edited(responses.Edit(it.Value).Raw("content", asText(it.Get("content"))))
}

// joinMessages keeps each message's parts as they are, with a blank line between
// two messages, since templates put parts together with nothing between them.
func joinMessages(p *pass) {
	for first := 0; first < len(p.items); {
		end := first + 1
		for end < len(p.items) && sameSpeaker(p.items[first], p.items[end]) {
			end++
		}
		if end > first+1 {
			p.join(first, end)
		}
		first = end
	}
	p.closeHoles()
}

func sameSpeaker(a, b *responses.Item) bool {
	return a.Type == responses.Message && b.Type == responses.Message && a.Role == b.Role
}

func (p *pass) join(first, end int) {
	partType := "input_text"
	if p.items[first].Role == "assistant" {
		partType = "output_text"
	}
	var parts []string
	for at := first; at < end; at++ {
		content := p.items[at].Get("content")
		if content.IsString() {
			parts = append(parts, responses.TextPart(partType, content.Raw()))
		}
		for part := range content.All() {
			parts = append(parts, part.Raw())
		}
		if at > first {
			p.replace(at, nil)
		}
		if at < end-1 {
			parts = append(parts, responses.TextPart(partType, `"\n\n"`))
		}
	}
	p.items[first] = p.items[first].With("content", responses.Array(parts...))
}
