package websocket

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/proxy/internal/provider"
	"github.com/turnmend/turnmend/responses"
)

const (
	textDelta = "response.output_text.delta"
	completed = `data: {"type":"response.completed","response":{"id":"resp_1","status":"completed"}}` + "\n\n"
)

func deltaOf(text string) string {
	return `data: {"type":"` + textDelta + `","delta":"` + text + "\"}\n\n"
}

// A relay is a Handler that answers with a provider's stream.
type relay struct {
	responder
	stream func() io.Reader
}

func (r relay) Respond(_ context.Context, _ *Message, out *Response) {
	answer := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(r.stream())}
	if decoded, err := (provider.Client{}).Decode(answer, true, provider.Expected{}); err == nil {
		defer decoded.Close()
		out.Deliver(decoded, nil)
	}
}

func relayOf(stream string) relay {
	return relay{stream: func() io.Reader { return strings.NewReader(stream) }}
}

func TestADeltaDoesNotWaitForTheNext(t *testing.T) {
	stream, upstream := io.Pipe()
	c := connect(t, relay{stream: func() io.Reader { return stream }}, time.Hour, time.Hour)
	defer upstream.Close()
	c.create()
	for range 3 {
		_, _ = io.WriteString(upstream, deltaOf("a")+deltaOf("b")+"data: {")
		if got := c.until(textDelta).Get("delta").Str + c.until(textDelta).Get("delta").Str; got != "ab" {
			t.Fatalf("got %q", got)
		}
		_, _ = io.WriteString(upstream, "}\n\n")
	}
}

func TestBurstsOnTwoLanesArriveWholeAmongPings(t *testing.T) {
	var stream, want strings.Builder
	for n := range 2000 {
		text := fmt.Sprint(n, " ")
		if n%400 == 7 {
			text = strings.Repeat("ā", n*100) // its second byte is that of a text frame's start
		}
		stream.WriteString(deltaOf(text))
		want.WriteString(text)
	}
	c := connect(t, relayOf(stream.String()+completed), time.Hour, time.Millisecond)
	c.SetReadLimit(-1)
	said := map[string]*strings.Builder{"a": {}, "b": {}}
	for lane := range said {
		if err := c.Write(c.ctx, websocket.MessageText, []byte(`{"type":"response.create","stream_id":"`+lane+`"}`)); err != nil {
			t.Fatal(err)
		}
	}
	for len(said) > 0 {
		_, frame, err := c.Read(c.ctx)
		if err != nil {
			t.Fatal(err)
		}
		event := gjson.ParseBytes(frame)
		lane := event.Get("stream_id").Str
		said[lane].WriteString(event.Get("delta").Str)
		if event.Get("type").Str != responses.EventCompleted {
			continue
		}
		if said[lane].String() != want.String() {
			t.Errorf("lane %s got %d bytes that differ from the %d sent", lane, said[lane].Len(), want.Len())
		}
		delete(said, lane)
	}
}

// BenchmarkBurst times 5,000 deltas, and their client's reading too.
func BenchmarkBurst(b *testing.B) {
	c := connect(b, relayOf(strings.Repeat(deltaOf("word "), 5000)+completed), time.Hour, time.Hour)
	for b.Loop() {
		c.create()
		c.until(responses.EventCompleted)
	}
}
