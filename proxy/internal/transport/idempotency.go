package transport

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"strings"
)

var idempotencyHeaders = [...]string{"Idempotency-Key", "X-Idempotency-Key"}

// KeyedFor returns the headers to send with a body. If that is not the
// original, each idempotency key is derived from the client's key and the body:
// under the client's own, a provider would refuse it or repeat an earlier answer.
func KeyedFor(header http.Header, pieces []string, original *Body) http.Header {
	for _, name := range idempotencyHeaders {
		key := header.Get(name)
		if key == "" || original != nil && spell(pieces, original.String()) {
			continue
		}
		digest := sha256.New()
		_, _ = io.WriteString(digest, key+"\n") // a hash never fails
		for _, piece := range pieces {
			_, _ = io.WriteString(digest, piece)
		}
		header = header.Clone()
		header.Set(name, hex.EncodeToString(digest.Sum(nil)[:16]))
	}
	return header
}

// spell reports whether the pieces, joined, are the text.
func spell(pieces []string, text string) bool {
	for _, piece := range pieces {
		if !strings.HasPrefix(text, piece) {
			return false
		}
		text = text[len(piece):]
	}
	return text == ""
}

// hideIdempotencyKeys spells those headers' names in lower case. A server sees
// no difference, but the transport no longer resends a request that has no body.
func hideIdempotencyKeys(header http.Header) {
	for _, name := range idempotencyHeaders {
		if values, ok := header[name]; ok {
			header[strings.ToLower(name)] = values
			delete(header, name)
		}
	}
}
