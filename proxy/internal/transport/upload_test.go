package transport

import (
	"bufio"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/turnmend/turnmend/internal/apierror"
)

const (
	post    = "POST /a HTTP/1.1\r\nHost: h\r\n"
	chunks  = "Transfer-Encoding: chunked\r\n\r\n"
	another = "GET /next HTTP/1.1\r\nHost: h\r\n\r\n"
)

// taken returns the requests that a server reads whole from a connection, as method, target and body.
func taken(t *testing.T, said io.Reader) (requests [][3]string, replies string) {
	replies, log := converse(said, func(call *Call) {
		body, err := io.ReadAll(&call.upload)
		if err != nil {
			call.Refuse(apierror.BodyCut)
			return
		}
		requests = append(requests, [3]string{call.Method, call.Target, string(body)})
	})
	if strings.Contains(log, "msg=panic") {
		t.Fatal(log)
	}
	return requests, replies
}

var ambiguous = map[string]string{
	"length and chunks":     post + "Content-Length: 5\r\n" + chunks + "0\r\n\r\n",
	"two lengths":           post + "Content-Length: 0\r\nContent-Length: 5\r\n\r\nhello",
	"a list of lengths":     post + "Content-Length: 5, 5\r\n\r\nhello",
	"signed length":         post + "Content-Length: +5\r\n\r\nhello",
	"length that overflows": post + "Content-Length: 18446744073709551621\r\n\r\nhello",
	"space before a colon":  post + "Content-Length : 5\r\n\r\nhello",
	"chunked twice":         post + "Transfer-Encoding: chunked\r\n" + chunks + "0\r\n\r\n",
	"another coding":        post + "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
	"identity coding":       post + "Transfer-Encoding: identity\r\n\r\n",
	"chunks in HTTP 1.0":    "POST /a HTTP/1.0\r\nConnection: keep-alive\r\n" + chunks + "1\r\na\r\n0\r\n\r\n",
	"chunk that overruns":   post + chunks + "1\r\nab\r\n0\r\n\r\n",
	"bare LF in the head":   post + "Content-Length: 2\n\r\n\r\nab",
	"bare LF ends the head": post + "\n",
	"bare LF after a size":  post + chunks + "1\na\r\n0\r\n\r\n",
	"bare LF in trailers":   post + chunks + "0\r\n\n",
	"endless trailers":      post + chunks + "0\r\n" + strings.Repeat("A: b\r\n", 100) + "\r\n",
}

func TestFramingThatServersReadDifferentlyIsRefused(t *testing.T) {
	for name, text := range ambiguous {
		requests, replies := taken(t, strings.NewReader(text+another))
		if len(requests) > 0 || !strings.Contains(replies, " 400 ") || !strings.Contains(replies, "Connection: close") {
			t.Errorf("%s: took %q and answered %q", name, requests, replies)
		}
	}
}

// FuzzFraming requires that requests begin and end where net/http finds them,
// however the bytes arrive, so that none can hide in another's body.
func FuzzFraming(f *testing.F) {
	for _, text := range ambiguous {
		f.Add(text + another)
	}
	f.Add(post + "Content-Length: 31\r\n\r\n" + another + another)
	f.Add(post + "Expect: 100-continue\r\n" + chunks + "2;x=y\r\n\r\n\r\n0\r\nA: b\r\n\r\n" + another)
	f.Add(post + "X: a\r\n Content-Length: 5\r\n\r\n" + another)
	f.Add("POST /a?b HTTP/1.1\nHost: h\ncontent-length: 2\n\n\r\n" + another)
	f.Fuzz(func(t *testing.T, text string) {
		requests, _ := taken(t, strings.NewReader(text))
		if slowly, _ := taken(t, iotest.OneByteReader(strings.NewReader(text))); !slices.Equal(slowly, requests) {
			t.Fatalf("took %q at once, and %q a byte at a time", requests, slowly)
		}
		in := bufio.NewReader(strings.NewReader(text))
		for _, got := range requests {
			theirs, err := http.ReadRequest(in)
			if err != nil {
				return // a server that refuses a request is not misled by it
			}
			body, err := io.ReadAll(theirs.Body)
			if err != nil {
				return
			}
			if want := [3]string{theirs.Method, theirs.RequestURI, string(body)}; got != want {
				t.Fatalf("took %q where net/http takes %q", got, want)
			}
		}
	})
}
