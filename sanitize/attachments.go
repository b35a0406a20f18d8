package sanitize

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const attachmentNote = `{"type":"input_text","text":"[turnmend: an attachment stood here. It was damaged or unreadable, and was left out.]"}`

// inlineData returns the member of a part that holds a data URL.
func inlineData(part responses.Value) responses.Value {
	for member := range part.All() {
		if key := member.Key(); (key == "image_url" || key == "file_data") && member.HasPrefix("data:") {
			return member
		}
	}
	return responses.Value{}
}

// fixAttachments mends data URLs, and replaces those it cannot mend with a note.
// In the newest user message a bad one stays: the user then sees the rejection,
// and can attach the file again.
func fixAttachments(p *pass) {
	var newest *responses.Item
	if at := p.newestUser(); at >= 0 {
		newest = p.items[at]
	}
	unreadable := p.marked(func(r *Remedy) Marks { return r.Attachments })
	p.edit(func(it *responses.Item) *responses.Item {
		field := partsField(it)
		if field == "" || it.Role == "assistant" || !hasAttachment(it.Get(field)) {
			return p.cleared(it)
		}
		return it.EditParts(field, func(part responses.Value) string {
			data := inlineData(part)
			if !data.Exists() && it != newest && p.claimReference(part, unreadable) {
				return attachmentNote
			}
			if !data.Exists() {
				return part.Raw()
			}
			given := data.Str()
			switch url, ok := mendDataURL(given, data.Key() == "image_url"); {
			case it != newest && (!ok || unreadable.claim(url, &p.credit)):
				return attachmentNote
			case ok && url != given:
				return responses.Edit(part).Str(data.Key(), url).String()
			}
			return part.Raw()
		})
	})
}

// attachmentFields are the members in which a part holds an attachment, or refers to one.
var attachmentFields = []string{"image_url", "file_data", "file_url", "file_id"}

func hasAttachment(parts responses.Value) bool {
	for part := range parts.All() {
		for member := range part.All() {
			if slices.Contains(attachmentFields, member.Key()) {
				return true
			}
		}
	}
	return false
}

// claimReference reports whether a part that holds no data URL refers to something in the sets.
func (p *pass) claimReference(part responses.Value, sets markSets) bool {
	return len(sets) > 0 && slices.ContainsFunc(attachmentFields, func(key string) bool {
		return sets.claim(part.Get(key).Str(), &p.credit)
	})
}

// mendDataURL returns a data URL as providers want it, or false if it holds no data that they could read.
func mendDataURL(url string, image bool) (string, bool) {
	head, data, _ := strings.Cut(url, ",")
	for strings.HasPrefix(data, "data:") {
		head, data, _ = strings.Cut(data, ",")
	}
	if !strings.HasSuffix(head, ";base64") && (!image || strings.ContainsAny(data, "%<")) {
		return url, data != "" // it may be plain or percent-encoded text, as an SVG often is
	}
	data, ok := mendBase64(data)
	if !ok {
		return "", false
	}
	mediaType, _, _ := strings.Cut(head[strings.LastIndex(head, "data:")+len("data:"):], ";")
	subtype, isImage := strings.CutPrefix(mediaType, "image/")
	namesImageType := isImage && subtype != "" && subtype != "*"
	sameData := len(head)+1+len(data) == len(url) && strings.HasSuffix(url, data)
	soundHead := strings.Count(head, "data:") == 1 && strings.HasSuffix(head, ";base64")
	if image && !namesImageType {
		start, _ := base64.StdEncoding.DecodeString(data[:min(len(data), 64)])
		mediaType = http.DetectContentType(start)
		if !strings.HasPrefix(mediaType, "image/") {
			return "", false
		}
	} else if sameData && soundHead {
		return url, true
	}
	return "data:" + cmp.Or(mediaType, "application/octet-stream") + ";base64," + data, true
}

var base64Bytes = byteSet(alphanumerics + "+/")

// mendBase64 undoes line breaks, the URL alphabet and lost padding.
func mendBase64(data string) (string, bool) {
	bare := strings.TrimRight(data, "=")
	if !allIn(&base64Bytes, bare) {
		bare = strings.TrimRight(strings.NewReplacer("\n", "", "\r", "", " ", "", "-", "+", "_", "/").Replace(data), "=")
		data = ""
		if !allIn(&base64Bytes, bare) {
			return "", false
		}
	}
	if padding := -len(bare) & 3; len(data) != len(bare)+padding {
		data = bare + strings.Repeat("=", padding)
	}
	return data, bare != "" && len(bare)%4 != 1
}
