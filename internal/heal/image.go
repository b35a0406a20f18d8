package heal

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"strings"
)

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
