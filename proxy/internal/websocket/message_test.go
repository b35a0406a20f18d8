package websocket

import (
	"net/http"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/responses"
)

func FuzzMessage(f *testing.F) {
	for _, seed := range []string{
		`{"type":"response.create","stream_id":"a.1","generate":true,"stream":false,"input":"Hi"}`,
		`{"type":"response.create","generate":false,"client_metadata":{"x-codex-turn-state":"a\r\nb: c","x-codex-window-id":"w"}}`,
		`{"type":"response.create","gener\u0061te":"no"}`, `{"type":"response.create","stream_id":"\""}`,
		`{"type":"response.interrupt","response_id":"resp_1"}`, `{"type":"response.steer"}`, `{"type":7}`, `{"stream_id":"a",`, `[]`, ``,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		request, err := responses.Parse(text)
		m := newMessage(text, request, err)
		if responses.Quote(m.lane) != `"`+m.lane+`"` || len(m.lane) > 256 {
			t.Fatalf("the lane %q cannot be echoed as it is", m.lane)
		}
		if m.fault != nil || m.kind == interrupt || m.kind == steer {
			return
		}
		post, err := responses.Parse(m.Request.String())
		if err != nil {
			t.Fatalf("%s: %v", m.Request, err)
		}
		generate := post.Get("generate")
		if post.Get("type").Exists() || post.Get("stream_id").Exists() || !post.Get("stream").IsTrue() || generate.Exists() && !generate.IsFalse() {
			t.Errorf("%s is no body for a POST", post)
		}
		if post.Get("input").Raw() != request.Get("input").Raw() {
			t.Errorf("the input became %s", post.Get("input").Raw())
		}
		for name, values := range m.Header(http.Header{}) {
			if strings.ContainsAny(values[0], "\r\n\x00") {
				t.Errorf("%s is %q", name, values[0])
			}
		}
	})
}
