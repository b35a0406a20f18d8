package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func chunked(text string) string {
	return fmt.Sprintf("3;note=1\r\n%s\r\n%x\r\n%s\r\n0\r\nX-Trailer: 1\r\n\r\n", text[:3], len(text)-3, text[3:])
}

func TestPipelinedRequestsAreAnsweredInOrder(t *testing.T) {
	t.Parallel()
	provider := play(accept(), emit(created, completed), answer(200, "third"), answer(200, "fourth"), answer(200, "fifth"))
	smuggled := head("GET /v1/smuggled")
	w := start(t, provider, verbatimReplies()).dial(rawTurn(hello) +
		head("POST /v1/responses", "Transfer-Encoding: chunked") + chunked(helloStreaming) +
		head("PUT /v1/files", "Transfer-Encoding: chunked") + chunked(smuggled) +
		head("GET /v1/files", contentLength(len(smuggled))) + smuggled + "\r\n" + // as old clients end a body
		head("GET /v1/models"))
	for _, want := range []string{completedJSON, created + completed, "third", "fourth", "fifth"} {
		equal(t, "reply", w.reply().is(http.StatusOK).body, want)
	}
	for at, want := range []string{hello, helloStreaming, smuggled, smuggled, ""} {
		equal(t, "request", provider.requests()[at].body, want)
	}
}

func TestConnectionsAreKeptOnBothSides(t *testing.T) {
	t.Parallel()
	provider := play(accept(), emit(created, delta, completed), reject("No."), accept())
	w := start(t, provider).dial("")
	w.send(rawTurn(hello)).reply().ok()
	w.send(rawTurn(helloStreaming)).reply().ok()
	w.send(rawTurn("{")).reply().is(http.StatusBadRequest)
	w.send(rawTurn(hello)).reply().is(http.StatusBadRequest)
	w.send(rawTurn(hello)).reply().ok()
	connections := map[string]bool{}
	for _, sent := range provider.requests() {
		connections[sent.RemoteAddr] = true
	}
	if len(connections) > 2 { // the transport may give one up on a busy machine
		t.Errorf("four requests took %d upstream connections", len(connections))
	}
}

func TestExpectContinue(t *testing.T) {
	each(t, map[string]string{"inspected": "/v1/responses", "passed": "/v1/files"}, func(t *testing.T, path string) {
		provider := play(accept())
		r := start(t, provider)
		w := r.dial(head("POST "+path, "Expect: 100-continue", contentLength(len(hello))))
		r.expect(w.in, "HTTP/1.1 100 Continue\r\n\r\n")
		w.send(hello).reply().ok()
		equal(t, "request", provider.last().body+provider.last().Header.Get("Expect"), hello)
	})
}

func TestRepliesWithNoBody(t *testing.T) {
	t.Parallel()
	r := start(t, play(answer(200, "12345"), answer(404, "12345"), answer(204, ""), answer(304, "", "Etag", `"1"`), accept()))
	w := r.dial("")
	for _, status := range []int{200, 404} {
		got := r.finish(http.ReadResponse(w.send(head("HEAD /v1/files/1")).in, &http.Request{Method: http.MethodHead})).is(status)
		equal(t, "length", got.ContentLength, 5)
	}
	got := w.send(head("DELETE /v1/files/1")).reply().is(204)
	equal(t, "framing of a 204", got.Header.Get("Content-Length")+strings.Join(got.TransferEncoding, ""), "")
	equal(t, "tag", w.send(head("GET /v1/files/1")).reply().is(304).Header.Get("Etag"), `"1"`)
	w.send(rawTurn(hello)).reply().ok() // no stray byte was left on the connection
}

func TestOfferOfH2CIsAnOrdinaryRequest(t *testing.T) {
	t.Parallel()
	provider := play(accept())
	w, offer := start(t, provider).dial(""), []string{"Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABk"}
	w.send(rawTurn(hello, offer...)).reply().ok()
	w.send(head("GET /v1/models", offer...)).reply().ok()
	for _, sent := range provider.requests() {
		equal(t, "offer", sent.Header.Get("Upgrade")+sent.Header.Get("Http2-Settings"), "")
	}
}

func TestUploadAndDownloadAreStreamedThrough(t *testing.T) {
	each(t, map[string]bool{"chunked": false, "of known length": true}, func(t *testing.T, known bool) {
		uploading, downloading := make(chan struct{}), newGate()
		rest := strings.Repeat("x", 1<<20)
		r := start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.CopyN(io.Discard, r.Body, 1)
			close(uploading)
			n, _ := io.Copy(io.Discard, r.Body)
			if w.Header().Set("X-Received", fmt.Sprint(n+1)); known {
				w.Header().Set("Content-Length", fmt.Sprint(len("start")+len(rest)))
			}
			inTurn(emit("start"), downloading.step, emit(rest))(w, r)
		}), maxBody(1<<10)) // the limit is for bodies that are held
		framing, half, end := "Transfer-Encoding: chunked", "100000\r\n"+rest+"\r\n", "0\r\n\r\n"
		if known {
			framing, half, end = contentLength(2<<20), rest, ""
		}
		w := r.dial(head("POST /v1/files", framing) + half)
		await(t, "the upload's start", uploading)
		response := must(http.ReadResponse(w.send(half+end).in, nil))
		equal(t, "bytes uploaded", response.Header.Get("X-Received"), fmt.Sprint(2<<20))
		r.expect(response.Body, "start")
		downloading.open()
		equal(t, "download", r.finish(response, nil).body, rest)
	})
}

func TestCutDownloadDoesNotEndCleanly(t *testing.T) {
	t.Parallel()
	r := start(t, play(inTurn(emit("half"), abort)))
	got := r.get("/v1/files/1/content").is(http.StatusOK)
	equal(t, "error", got.err, io.ErrUnexpectedEOF)
	equal(t, "outcome", r.logOf(got).Get("outcome").Str, "broken")
}

func TestEarlyRefusalOfAnUploadReachesTheClient(t *testing.T) {
	t.Parallel()
	r := start(t, answer(http.StatusTooManyRequests, `{"error":"slow down"}`, "Retry-After", "3", "Connection", "close"))
	got := r.dial(head("POST /v1/files", contentLength(100<<20)) + strings.Repeat("x", 32<<10)).reply().is(http.StatusTooManyRequests)
	equal(t, "reply", got.Header.Get("Retry-After")+got.body, `3{"error":"slow down"}`)
	equal(t, "connection is closed", got.Close, true)
}

func TestWebSocketOnResponsesCanGet426(t *testing.T) {
	each(t, map[string]option{"report mode": reportMode(), "turned off": func(r *rig) { r.config.NoWebSocket = true }}, func(t *testing.T, o option) {
		provider := play(accept())
		start(t, provider, o).get("/v1/responses", "Connection", "keep-alive, Upgrade", "Upgrade", "WebSocket").refused(426, "websocket_unsupported")
		equal(t, "sends", len(provider.requests()), 0)
	})
}

func TestOtherUpgradesAreTunnelled(t *testing.T) {
	t.Parallel()
	closed := make(chan struct{})
	r := start(t, play(answer(http.StatusForbidden, "no"), func(w http.ResponseWriter, r *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\nSec-Websocket-Accept: k\r\n\r\nfirst", r.Header.Get("Upgrade"))
		_, _ = io.Copy(conn, buffered)
		close(closed)
	}))
	upgrade := head("GET /v1/realtime", "Connection: Upgrade", "Upgrade: websocket")
	w := r.dial(upgrade)
	w.reply().is(http.StatusForbidden)
	got := w.send(upgrade + "early").reply().is(http.StatusSwitchingProtocols)
	equal(t, "handshake", got.Header.Get("Upgrade")+" "+got.Header.Get("Sec-Websocket-Accept"), "websocket k")
	r.expect(w.in, "firstearly")
	r.expect(w.send("\x00\r\n\r\n\xff").in, "\x00\r\n\r\n\xff")
	_ = w.Close()
	await(t, "the upstream's end to close", closed)
	equal(t, "logged status", r.logOf(got).Get("status").Int(), 101)
}
