package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/turnmend/turnmend/responses"
)

const (
	overflowCode   = "context_length_exceeded"
	summaryRequest = "[turnmend: summary request]"
)

// A gate stands between turnmend and the provider, as a provider with a small
// window. It answers scripted turns itself, and passes summaries and questions on.
type gate struct {
	upstream   *url.URL
	window     int
	transcript io.Writer

	summaries, open atomic.Int32
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.open.Add(1)
	defer g.open.Add(-1)
	body, _ := io.ReadAll(r.Body) // a part of a body has no input
	r.Body = io.NopCloser(bytes.NewReader(body))
	var history []*responses.Item
	for item := range responses.Read(string(body)).Get("input").All() {
		history = append(history, responses.NewItem(item.Raw()))
	}
	if len(history) == 0 {
		http.NotFound(w, r)
		return
	}
	size := sizeOf(history)
	last := responses.Text(history[len(history)-1].Get("content"))
	switch {
	case size > g.window:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":{"code":%q,"message":"This model's maximum context length is %d tokens. However, your messages resulted in %d tokens."}}`, overflowCode, g.window, size)
	case strings.HasPrefix(last, summaryRequest):
		g.summaries.Add(1)
		text := textOfReply(g.forward(w, r))
		fmt.Fprintf(g.transcript, "turnmend: summary of %d tokens, under %d headings: %q\n", size, strings.Count(last, "## "), text)
	case strings.HasSuffix(last, answerBriefly):
		g.forward(w, r)
	default:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"object":"response","status":"completed","output":[%s],"usage":{"input_tokens":%d}}`, responses.NewMessage("assistant", "Scripted.").Raw(), size)
	}
}

// forward returns a copy of the provider's reply.
func (g *gate) forward(w http.ResponseWriter, r *http.Request) string {
	var copied strings.Builder
	relay := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(g.upstream)
			r.Out.Header.Del("Accept-Encoding")
		},
		ModifyResponse: func(reply *http.Response) error {
			reply.Body = struct {
				io.Reader
				io.Closer
			}{io.TeeReader(reply.Body, &copied), reply.Body}
			return nil
		},
	}
	relay.ServeHTTP(w, r)
	return copied.String()
}

// textOfReply reads a stream, or the one object of a provider that did not stream.
func textOfReply(reply string) string {
	if response, err := responses.ParseValue(reply); err == nil {
		return textOf(response)
	}
	var text string
	for line := range strings.Lines(reply) {
		event, err := responses.ParseValue(strings.TrimPrefix(line, "data:"))
		if err == nil && event.Get("response").Exists() {
			text = textOf(event.Get("response"))
		}
	}
	return text
}

// settle waits for any summary that a turn has started. A real agent's turns
// take about as long as a summary, and scripted ones take no time.
func (g *gate) settle() {
	const quietFor = 4
	for quiet := 0; quiet < quietFor; quiet++ {
		time.Sleep(5 * time.Millisecond)
		if g.open.Load() > 0 {
			quiet = 0
		}
	}
}
