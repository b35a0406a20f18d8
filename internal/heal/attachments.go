package heal

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// unreadableAttachments returns the attachment that the provider names, or
// else those that are no whole picture.
func unreadableAttachments(r diagnostics.Rejection, sent *responses.Request) sanitize.Marks {
	items := sent.Items()
	if blamed := Blamed(r, sent); blamed != nil {
		items = []*responses.Item{blamed}
	}
	var all, broken []string
	for _, it := range items {
		for _, url := range sanitize.Attachments(it) {
			all = append(all, url)
			if brokenImage(url) {
				broken = append(broken, url)
			}
		}
	}
	if len(broken) == 0 && len(all) == 1 && r.Item >= 0 {
		return sanitize.NewMarks(all...)
	}
	return sanitize.NewMarks(broken...)
}

// brokenImage reports whether a data URL claims to be a picture, and is none
// that providers read or lacks the mark that ends its format.
func brokenImage(url string) bool {
	head, encoded, _ := strings.Cut(url, ",")
	if !strings.HasPrefix(head, "data:image/") {
		return false
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return true
	}
	switch http.DetectContentType(data) {
	case "image/png":
		return !bytes.Contains(data, []byte("IEND"))
	case "image/jpeg":
		return !bytes.Contains(data, []byte("\xff\xd9"))
	case "image/gif", "image/webp":
		return false
	}
	return true
}
