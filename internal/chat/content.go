package chat

import (
	"cmp"

	"github.com/turnmend/turnmend/responses"
)

// closeWithContent ends the message of a user, the system or a tool. Words alone go as a string, which every server reads.
func (h *history) closeWithContent(it *responses.Item, content responses.Value) error {
	h.out.write(`,"content":`)
	var err error
	switch {
	case content.IsString():
		h.out.write(content.Raw())
	case !content.IsArray() && !content.IsNull():
		err = cannotSayIn(it, "content that is neither a string nor a list")
	case it.IsUser() && firstAttachment(content).Exists():
		err = h.writeParts(it, content)
	default:
		h.out.write(`"`)
		err = h.writeWords(it, content, `\n`)
		h.out.write(`"`)
	}
	h.out.write("}")
	return err
}

// wordsOf returns the string of a part that is text or a refusal.
func wordsOf(part responses.Value) (words responses.Value, ok bool) {
	switch part.Get("type").Str() {
	case "input_text", "output_text", "text", "reasoning_text", "summary_text":
		words = part.Get("text")
	case "refusal":
		words = part.Get("refusal")
	}
	return words, words.IsString()
}

func firstAttachment(parts responses.Value) responses.Value {
	for part := range parts.All() {
		if _, ok := wordsOf(part); !ok {
			return part
		}
	}
	return responses.Value{}
}

// writeWords writes the text of some parts into an open string.
func (h *history) writeWords(it *responses.Item, parts responses.Value, separator string) error {
	before := ""
	for part := range parts.All() {
		words, ok := wordsOf(part)
		if !ok {
			return cannotSayIn(it, "a part of the type "+shown(part.Get("type").Str())+" for the role "+h.lastRole)
		}
		h.out.write(before, inside(words.Raw()))
		before = separator
	}
	return nil
}

func (h *history) writeParts(it *responses.Item, parts responses.Value) error {
	h.out.write("[")
	count := 0
	for part := range parts.All() {
		h.out.comma(count)
		count++
		if unsaid := h.writePart(part); unsaid != "" {
			return cannotSayIn(it, unsaid)
		}
	}
	h.out.write("]")
	return nil
}

// writePart writes a part of a user's message, or returns what Chat Completions cannot say of it.
func (h *history) writePart(part responses.Value) (unsaid string) {
	if words, ok := wordsOf(part); ok {
		h.out.write(`{"type":"text","text":`, words.Raw(), "}")
		return ""
	}
	switch partType := part.Get("type").Str(); partType {
	case "input_image":
		return h.writeImage(part)
	case "input_file":
		return h.writeFile(part)
	case "input_audio":
		return h.writeAudio(part)
	default:
		return "a part of the type " + shown(partType)
	}
}

func (h *history) writeImage(part responses.Value) (unsaid string) {
	url := part.Get("image_url")
	if !url.IsString() || url.IsEmpty() {
		return "an image with no `image_url`, such as one by `file_id`"
	}
	h.out.write(`{"type":"image_url","image_url":{"url":`, url.Raw())
	switch detail := part.Get("detail"); detail.Str() {
	case "auto": // the default
	case "original":
		h.out.member("detail", `"high"`)
	default:
		h.out.member("detail", detail.Raw())
	}
	h.out.write("}}")
	return ""
}

func (h *history) writeFile(part responses.Value) (unsaid string) {
	key := "file_data"
	if part.Get(key).IsEmpty() {
		key = "file_id"
	}
	if h.Has(responses.IgnoresAttachments) {
		return "a file, which this provider would ignore"
	}
	if part.Get(key).IsEmpty() {
		return "a file with no `file_data`, such as one by `file_url`"
	}
	h.out.write(`{"type":"file","file":{"`, key, `":`, part.Get(key).Raw())
	h.out.member("filename", part.Get("filename").Raw())
	h.out.write("}}")
	return ""
}

func (h *history) writeAudio(part responses.Value) (unsaid string) {
	audio := cmp.Or(part.Get("input_audio"), part)
	if h.Has(responses.IgnoresAttachments) || audio.Get("data").IsEmpty() {
		return "this sound recording"
	}
	h.out.write(`{"type":"input_audio","input_audio":{"data":`, audio.Get("data").Raw())
	h.out.member("format", audio.Get("format").Raw())
	h.out.write("}}")
	return ""
}
