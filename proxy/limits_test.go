package proxy_test

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/responses"
)

// padded returns a valid request of exactly a size.
func padded(size int) string { return hello + strings.Repeat(" ", size-len(hello)) }

func nested(depth int) string {
	return `{"model":"m","x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

func TestMalformedBodyNeverReachesTheProvider(t *testing.T) {
	t.Parallel()
	provider := play(accept())
	r := start(t, provider)
	for cause, body := range map[string]string{
		"empty":                 "",
		"ends after":            hello[:20],
		"line 1":                hello + "x",
		"not a JSON object":     "[]",
		"UTF-16":                "\xff\xfe{\x00}\x00",
		"repeated at the top":   `{"input":"a","\u0069nput":"b"}`,
		"repeated in input[1]":  `{"input":[{},{"role":"user","role":"system"}]}`,
		"more than 256 levels":  nested(257),
		"nested more than 256 ": strings.Repeat("[", 1<<20),
	} {
		contains(t, "message", r.turn(body).refused(http.StatusBadRequest, "invalid_json").json("error.message"), cause)
	}
	r.turn(hello, "Content-Encoding", "br").refused(http.StatusBadRequest, "unsupported_encoding")
	equal(t, "sends", len(provider.requests()), 0)
	r.turn(nested(256)).ok()
}

func TestBodyLimitIsExact(t *testing.T) {
	const limit = 256 << 10
	each(t, map[string]func(string) string{
		"declared": func(body string) string { return rawTurn(body) },
		"chunked": func(body string) string {
			return head("POST /v1/responses", "Transfer-Encoding: chunked") + chunked(body)
		},
		"gzip": func(body string) string { return rawTurn(compress("gzip", body), "Content-Encoding: gzip") },
		"zstd": func(body string) string { return rawTurn(compress("zstd", body), "Content-Encoding: zstd") },
	}, func(t *testing.T, frame func(string) string) {
		provider := play(accept())
		r := start(t, provider, maxBody(limit))
		r.dial(frame(padded(limit))).reply().ok()
		for _, size := range []int{limit + 1, 16 * limit} { // the client sends it all before it reads
			got := r.dial(frame(padded(size))).reply().refused(http.StatusRequestEntityTooLarge, "request_too_large")
			contains(t, "message", got.body, "256 KiB")
		}
		equal(t, "sends", len(provider.requests()), 1)
	})
}

func TestOversizedBodyIsRefusedBeforeItIsSent(t *testing.T) {
	t.Parallel()
	w := start(t, play(accept())).dial(head("POST /v1/responses", "Expect: 100-continue", contentLength(64<<20+1)))
	w.reply().refused(http.StatusRequestEntityTooLarge, "request_too_large")
}

func TestBodiesOverTheBudgetGet503(t *testing.T) {
	t.Parallel()
	working := newGate()
	r := start(t, play(inTurn(working.step, accept())), maxBody(1<<20), func(r *rig) { r.config.BodyBudget = 4 << 20 })
	var admitted []<-chan reply
	for range 3 {
		admitted = append(admitted, r.later(padded(1<<20)))
		await(t, "the request upstream", working.reached)
	}
	got := r.turn(padded(1<<20)).refused(http.StatusServiceUnavailable, "too_many_bodies")
	equal(t, "Retry-After is set", got.Header.Get("Retry-After") != "", true)
	working.open()
	for _, got := range admitted {
		await(t, "a reply", got).ok()
	}
	r.awaitIdle()
	r.turn(padded(1 << 20)).ok()
}

func TestOpenStreamHoldsNoBody(t *testing.T) {
	t.Parallel()
	r := start(t, play(inTurn(emit(created, delta), hang)))
	r.expectEvents(bufio.NewReader(r.stream(helloStreaming).Body), "created", "function_call_arguments.delta")
	eventually(t, "the body's release", func() bool { return r.metric("body_bytes_in_flight") == 0 })
	equal(t, "requests in flight", r.metric("requests_in_flight"), 1)
}

func TestHeadersMayFill64KiB(t *testing.T) {
	t.Parallel()
	provider := play(accept())
	r := start(t, provider)
	r.turn(hello, "X-Big", strings.Repeat("x", 63<<10)).ok()
	equal(t, "header upstream", len(provider.last().Header.Get("X-Big")), 63<<10)
	r.turn(hello, "X-Big", strings.Repeat("x", 64<<10)).refused(http.StatusRequestHeaderFieldsTooLarge, "headers_too_large")
}

func TestEventOverTheLimitBreaksTheStream(t *testing.T) {
	t.Parallel()
	r := start(t, play(emit(created, delta, `data: {"delta":"`, strings.Repeat("x", responses.MaxEventSize), "\"}\n\n", completed)))
	got := r.turn(helloStreaming).broken()
	equal(t, "logged error", r.logOf(got).Get("error").Str, "event_too_large")
}
