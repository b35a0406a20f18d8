package transport

import (
	"net/http"
	"strings"
)

const ourHeaders = "X-Turnmend-"

// endToEnd reports whether a header is passed on. The rest belong to one
// connection, to the framing of one message, or to us.
func endToEnd(header http.Header, name string) bool {
	switch name {
	case "Connection", "Proxy-Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade", "Content-Length", "Host", "Expect":
		return false
	}
	return !strings.HasPrefix(name, ourHeaders) && !listedInConnection(header, name)
}

func listedInConnection(header http.Header, name string) bool {
	for _, value := range header["Connection"] {
		for token := range strings.SplitSeq(value, ",") {
			if strings.EqualFold(strings.TrimSpace(token), name) {
				return true
			}
		}
	}
	return false
}

func wellFormed(header http.Header) bool {
	for name, values := range header {
		if strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r >= 0x7f || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }) {
			return false
		}
		for _, value := range values {
			if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
				return false
			}
		}
	}
	return true
}

// outboundHeader returns the client's headers as an upstream gets them.
func (c *Call) outboundHeader() http.Header {
	header := make(http.Header, len(c.Header)+2)
	header["User-Agent"] = nil // or the transport adds its own
	for name, values := range c.Header {
		if endToEnd(c.Header, name) {
			header[name] = values
		}
	}
	return header
}

// JSONHeader returns the headers to send upstream with a body that was decoded
// as JSON, asking for a reply that can be read as it is.
func (c *Call) JSONHeader() http.Header {
	header := c.outboundHeader()
	for _, name := range [...]string{"Content-Encoding", "Content-Md5", "Content-Digest"} {
		delete(header, name)
	}
	header["Accept-Encoding"] = []string{"identity"}
	if !strings.Contains(header.Get("Content-Type"), "json") {
		header["Content-Type"] = []string{"application/json"}
	}
	return header
}
