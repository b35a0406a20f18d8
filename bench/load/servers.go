//go:build linux

package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"
)

// The command runs itself as the upstream and as the Go proxy, so that each is
// a process of its own. The variable holds the role.
const (
	roleVariable     = "LOAD_BENCHMARK_ROLE"
	roleUpstream     = "upstream"
	roleReverseProxy = "reverseproxy"
)

// serveRole serves on the address args[0]. Args[1] is the upstream's protocol, or a proxy's upstream.
func serveRole(role string, args []string) error {
	if len(args) != 2 || role != roleUpstream && role != roleReverseProxy {
		return fmt.Errorf("%s=%s with %d arguments is no role", roleVariable, role, len(args))
	}
	listener, err := net.Listen("tcp", args[0])
	if err != nil {
		return err
	}
	if role == roleReverseProxy {
		upstream, err := url.Parse(args[1])
		if err != nil {
			return err
		}
		return http.Serve(listener, reverseProxy(upstream))
	}
	server := &http.Server{Handler: new(upstream)}
	if protocol(args[1]) == plain {
		return server.Serve(listener)
	}
	server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{loopbackCertificate()}}
	return server.ServeTLS(listener, "", "")
}

// loopbackCertificate borrows httptest's, which is the same in every process.
func loopbackCertificate() tls.Certificate {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return server.TLS.Certificates[0]
}

func upstreamCertificate() *x509.Certificate { return loopbackCertificate().Leaf }

func reverseProxy(upstream *url.URL) http.HandlerFunc {
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(upstream) }, Transport: newTransport()}
	return func(w http.ResponseWriter, r *http.Request) {
		// Otherwise a quick reply closes the request's body under the transport, which then cuts the stream.
		_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/1 supports it
		proxy.ServeHTTP(w, r)
	}
}

const (
	// replyHeader names the reply that is wanted, so that the upstream need not parse.
	replyHeader = "X-Load-Reply"
	// flowHeader names the flow, for those that need an upstream with a fault.
	flowHeader = "X-Load-Flow"
	// http1Header excuses nginx, which speaks no HTTP/2 to an upstream. Any other client must, over TLS.
	http1Header = "X-Load-Http1"
)

const (
	bytesPerToken  = 4
	streamedDeltas = 20
	burstDeltas    = 5000
	pacedDeltas    = 300
	pace           = 2 * time.Millisecond

	serialLength  = 20 // of the number that ends a response's id, right before completedMark
	completedMark = `","object":"response","status":"completed"`
	deltaMark     = `"delta":" word"`

	inFirstItem = `"output_index":0,`
	inFirstPart = inFirstItem + `"content_index":0,`

	searchedBytes = 100_000 // of a healed history, for a blob
	blobMark      = `"encrypted_content":"`
	blobRejection = `{"error":{"type":"invalid_request_error","code":"invalid_encrypted_content","message":"The encrypted content could not be verified."}}`

	// Each of these takes the serial number. A response also takes its input tokens.
	message = `{"type":"message","id":"msg_%[1]s","role":"assistant","status":"completed",` +
		`"content":[{"type":"output_text","text":"The tests pass now.","annotations":[]}]}`
	emptyMessage = `{"type":"message","id":"msg_%s","role":"assistant","status":"in_progress","content":[]}`
	// A response says that it is not stored, so turnmend expands a request that continues it.
	response = `{"id":"resp_%[1]s` + completedMark + `,"store":false,"output":[` + message + `],"usage":{"input_tokens":%[2]d,"output_tokens":5}}`
)

// An upstream answers without parsing. Its token count follows the size of what
// it was sent, as compaction needs it to.
type upstream struct {
	answered atomic.Int64
}

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	flow := flow(r.Header.Get(flowHeader))
	var start bytes.Buffer
	body := io.Reader(r.Body)
	if flow == healed {
		body = io.MultiReader(io.TeeReader(io.LimitReader(r.Body, searchedBytes), &start), r.Body)
	}
	size, err := io.Copy(io.Discard, body)
	if err != nil {
		return
	}
	if bytes.Contains(start.Bytes(), []byte(blobMark)) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, blobRejection)
		return
	}
	if r.TLS != nil && r.ProtoMajor != 2 && r.Header.Get(http1Header) == "" {
		w.WriteHeader(http.StatusHTTPVersionNotSupported)
		return
	}
	want := reply(r.Header.Get(replyHeader))
	if r.URL.Path == "/v1/chat/completions" {
		answerChat(w, want, size/bytesPerToken)
		return
	}
	serial := fmt.Sprintf("%0*d", serialLength, u.answered.Add(1))
	completed := fmt.Sprintf(response, serial, size/bytesPerToken)
	if want == whole {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, completed)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	s := stream{to: w, bare: setups[flow].profile == "llamacpp", holds: want == burst}
	item := `"item_id":"msg_` + serial + `",`
	sendDelta := func() { s.send("output_text.delta", inFirstPart, item+deltaMark) }
	s.send("created", "", `"response":{"id":"resp_`+serial+`","status":"in_progress","output":[]}`)
	s.send("output_item.added", inFirstItem, `"item":`+fmt.Sprintf(emptyMessage, serial))
	s.send("content_part.added", inFirstPart, item+`"part":{"type":"output_text","text":"","annotations":[]}`)
	switch want {
	case held:
		sendDelta()
		<-r.Context().Done()
	case paced:
		for range pacedDeltas {
			time.Sleep(pace)
			sendDelta()
		}
	case burst:
		for range burstDeltas {
			sendDelta()
		}
	default:
		for range streamedDeltas {
			sendDelta()
		}
	}
	s.send("output_item.done", inFirstItem, `"item":`+fmt.Sprintf(message, serial))
	s.send("completed", "", `"response":`+completed)
	s.flush()
}

// A stream writes events.
type stream struct {
	to    http.ResponseWriter
	bare  bool // events have no number and no place, as llama-server's, so turnmend rewrites each one
	holds bool // events wait for flush

	sent    int
	waiting []byte
}

func (s *stream) send(name, place, members string) {
	if !s.bare {
		members = fmt.Sprintf(`"sequence_number":%d,%s%s`, s.sent, place, members)
	}
	s.waiting = fmt.Appendf(s.waiting, "event: response.%[1]s\ndata: {\"type\":\"response.%[1]s\",%s}\n\n", name, members)
	s.sent++
	if !s.holds {
		s.flush()
	}
}

func (s *stream) flush() {
	_, _ = s.to.Write(s.waiting) // the client reports a stream that is cut
	s.to.(http.Flusher).Flush()
	s.waiting = s.waiting[:0]
}
