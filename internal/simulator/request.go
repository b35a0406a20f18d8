package simulator

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"

	"github.com/klauspost/compress/zstd"
)

// maxBody bounds a request after decompression.
const maxBody = 256 << 20

// A Request is one request as the provider received it. Treat it as read-only.
type Request struct {
	Path   string
	Query  string
	Header http.Header
	Body   []byte // decompressed, otherwise as it came

	Items  []Item // the input; a string is one user message
	Fields Object // every other top-level field

	Model        string
	Instructions string
	Stream       bool
	Tools        []Object // those of additional_tools items too
	ToolChoice   string   // "" when absent; an object's type

	// History is what the model sees: the previous response's items, then
	// Items with each reference to a stored item resolved.
	History []Item

	Rejected bool
	Error    *Rejection // why, if Rejected
	Tokens   int        // input tokens
	Cached   int        // of those, read from the prompt cache

	textInput bool
}

func readBody(r *http.Request) ([]byte, error) {
	var body io.Reader
	switch encoding := r.Header.Get("Content-Encoding"); encoding {
	case "", "identity":
		body = r.Body
	case "gzip":
		unzipped, err := gzip.NewReader(r.Body)
		if err != nil {
			return nil, err
		}
		body = unzipped
	case "zstd":
		unzipped, err := zstd.NewReader(r.Body, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		defer unzipped.Close()
		body = unzipped
	default:
		return nil, fmt.Errorf("unsupported Content-Encoding %q", encoding)
	}
	return io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(body), maxBody))
}

// parse fills in all that Body shows.
func (r *Request) parse() *Rejection {
	top, err := ParseItem(bytes.TrimPrefix(r.Body, []byte("\ufeff")))
	if err != nil {
		return invalid("", "invalid_json", "We could not parse the JSON body of your request: %v.", err)
	}
	switch input := top["input"].(type) {
	case nil:
	case string:
		r.Items = []Item{User(input)}
		r.textInput = true
	case []any:
		r.Items = top.List("input")
	default:
		return wrongType("input", "one of a string or array of input items")
	}
	r.Fields = top.Without("input")
	r.Model = top.Str("model")
	r.Instructions = top.Str("instructions")
	r.Stream = top["stream"] == true
	r.ToolChoice = top.Str("tool_choice") + top.Child("tool_choice").Str("type")
	r.Tools = top.List("tools")
	for _, item := range r.Items {
		if item.Type() == "additional_tools" {
			r.Tools = append(r.Tools, item.List("tools")...)
		}
	}
	return nil
}

// last returns the newest item of the input, or nil.
func (r *Request) last() Item {
	if len(r.Items) == 0 {
		return nil
	}
	return r.Items[len(r.Items)-1]
}
