package proxy_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/proxy"
)

// shortTimeout is for tests that wait one out. It is far longer than a busy machine's pauses.
const shortTimeout = 3 * time.Second

func TestUpstreamThatFailsBeforeItAnswers(t *testing.T) {
	type failure struct {
		step   http.HandlerFunc
		status int
		code   string
	}
	each(t, map[string]failure{
		"drops the call": {abort, 502, "upstream_dropped"},
		"is silent":      {hang, 504, "upstream_timeout"},
		"cuts its JSON":  {inTurn(answer(200, `{"id":`), emit(""), abort), 502, "upstream_dropped"},
		"stalls in JSON": {inTurn(answer(200, `{"id":`), emit(""), hang), 504, "upstream_timeout"},
		"speaks no HTTP": {func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, "PRIVATE garbage\r\n\r\n")
			_ = conn.Close()
		}, 502, "upstream_dropped"},
	}, func(t *testing.T, f failure) {
		provider := play(accept(), f.step, accept())
		r := start(t, provider, upstream(func(u *proxy.Upstream) {
			if f.status == http.StatusGatewayTimeout {
				u.HeaderTimeout, u.IdleTimeout = shortTimeout, shortTimeout
			}
		}))
		r.turn(hello).ok() // a transport resends on a connection that it has used before
		got := r.turn(hello, "Idempotency-Key", "1").refused(f.status, f.code)
		equal(t, "outcome", r.logOf(got).Get("outcome").Str, "upstream_failed")
		equal(t, "sends", len(provider.requests()), 2)
		lacks(t, "log", r.logText(), "PRIVATE")
	})
}

func TestUnreachableUpstreamIsA502(t *testing.T) {
	t.Parallel()
	// No server can have port 0, and one that was just closed might go to another test.
	startAt(t, "http://127.0.0.1:0").turn(hello).refused(http.StatusBadGateway, "upstream_unreachable")
}

func TestOnlySilenceEndsALongStream(t *testing.T) {
	t.Parallel()
	const limit, events = shortTimeout, 25
	r := start(t, play(func(w http.ResponseWriter, r *http.Request) {
		for range events {
			emit(delta)(w, r)
			time.Sleep(limit / 20)
		}
		hang(w, r)
	}), clientTimeout(limit), upstream(func(u *proxy.Upstream) { u.HeaderTimeout, u.IdleTimeout = limit, limit }))
	got := r.turn(helloStreaming).broken()
	equal(t, "events before the silence", strings.Count(got.eventTypes(), "function_call_arguments.delta"), events)
	equal(t, "logged error", r.logOf(got).Get("error").Str, "upstream_timeout")
}

func TestClientThatStallsWhileSendingIsDropped(t *testing.T) {
	each(t, map[string]string{
		"in the head":  "POST /v1/responses HTTP/1.1\r\nHost: pro",
		"in the body":  head("POST /v1/responses", contentLength(1000)) + "{",
		"in an upload": head("POST /v1/files", "Transfer-Encoding: chunked") + "5\r\nab",
	}, func(t *testing.T, text string) {
		w := start(t, play(accept()), clientTimeout(shortTimeout)).dial(text)
		w.reply().refused(http.StatusRequestTimeout, "request_timeout")
		_, err := w.in.ReadByte()
		equal(t, "the connection's end", err, io.EOF)
	})
}

func TestClientThatTricklesIsDropped(t *testing.T) {
	t.Parallel()
	r := start(t, play(accept()), clientTimeout(shortTimeout))
	w := r.dial(head("POST /v1/responses", contentLength(100_000)))
	eventually(t, "the proxy to close the connection", func() bool {
		_, err := io.WriteString(w, " ")
		return err != nil
	})
	equal(t, "logged error", r.logLine("msg", "request").Get("error").Str, "request_timeout")
}

func TestClientThatStopsReadingIsDropped(t *testing.T) {
	t.Parallel()
	big := event("response.output_text.delta", `"delta":"`+strings.Repeat("x", 64<<10)+`"`)
	r := start(t, play(func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			emit(big)(w, r)
		}
	}), clientTimeout(shortTimeout))
	r.dial(rawTurn(helloStreaming))
	equal(t, "outcome", r.logLine("msg", "request").Get("outcome").Str, "cancelled")
}
