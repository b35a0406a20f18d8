//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"
)

// The command runs itself as the upstream and as the Go proxy, so that each is
// a process of its own. The variable holds the role.
const (
	roleVariable     = "LOAD_BENCHMARK_ROLE"
	roleUpstream     = "upstream"
	roleReverseProxy = "reverseproxy"
)

// serveRole serves on the address args[0]. A proxy's upstream is args[1].
func serveRole(role string, args []string) error {
	switch {
	case role == roleUpstream && len(args) == 1:
		return http.ListenAndServe(args[0], http.HandlerFunc(answer))
	case role == roleReverseProxy && len(args) == 2:
		return http.ListenAndServe(args[0], reverseProxy(args[1]))
	}
	return fmt.Errorf("%s=%s with %d arguments is no role", roleVariable, role, len(args))
}

func reverseProxy(upstream string) http.HandlerFunc {
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: upstream}) },
		Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true},
	}
	return func(w http.ResponseWriter, r *http.Request) {
		// Otherwise a quick reply closes the request's body under the transport, which then cuts the stream.
		_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/1 supports it
		proxy.ServeHTTP(w, r)
	}
}

// replyHeader names the reply that is wanted, so that the upstream need not parse.
const replyHeader = "X-Load-Reply"

const (
	bytesPerToken  = 4
	streamedDeltas = 20
	pacedDeltas    = 300
	pace           = 2 * time.Millisecond

	completedMark = `"object":"response","status":"completed"`
	deltaMark     = `"delta":" word"`

	message = `{"type":"message","id":"msg_1","role":"assistant","status":"completed",` +
		`"content":[{"type":"output_text","text":"The tests pass now.","annotations":[]}]}`
	emptyMessage = `{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}`
	response     = `{"id":"resp_1",` + completedMark + `,"output":[` + message + `],"usage":{"input_tokens":%d,"output_tokens":5}}`
	inFirstPart  = `"item_id":"msg_1","output_index":0,"content_index":0,`
)

// answer is the upstream. Its token count follows the size of what it was
// sent, as compaction needs it to.
func answer(w http.ResponseWriter, r *http.Request) {
	size, err := io.Copy(io.Discard, r.Body)
	if err != nil {
		return
	}
	want := reply(r.Header.Get(replyHeader))
	tokens := size / bytesPerToken
	if want == whole {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, response, tokens)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	// Events are announced and numbered, or turnmend would have to rewrite each one.
	sent := 0
	send := func(name, members string) {
		// The client reports a stream that is cut.
		fmt.Fprintf(w, "event: response.%[1]s\ndata: {\"type\":\"response.%[1]s\",\"sequence_number\":%d,%s}\n\n", name, sent, members)
		w.(http.Flusher).Flush()
		sent++
	}
	sendDelta := func() { send("output_text.delta", inFirstPart+deltaMark) }
	send("created", `"response":{"id":"resp_1","status":"in_progress","output":[]}`)
	send("output_item.added", `"output_index":0,"item":`+emptyMessage)
	send("content_part.added", inFirstPart+`"part":{"type":"output_text","text":"","annotations":[]}`)
	switch want {
	case held:
		sendDelta()
		<-r.Context().Done()
	case paced:
		for range pacedDeltas {
			time.Sleep(pace)
			sendDelta()
		}
	default:
		for range streamedDeltas {
			sendDelta()
		}
	}
	send("output_item.done", `"output_index":0,"item":`+message)
	send("completed", `"response":`+fmt.Sprintf(response, tokens))
}
