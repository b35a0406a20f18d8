package proxy_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestUpstreamCallEndsWhenTheClientLeaves(t *testing.T) {
	type moment struct {
		request string
		before  []string // what the upstream has sent
		seen    bool     // and the client has had
	}
	each(t, map[string]moment{
		"before the headers": {request: rawTurn(hello)},
		"during the hold":    {request: rawTurn(helloStreaming), before: []string{created}},
		"in a silent stream": {request: rawTurn(helloStreaming), before: []string{created, delta}, seen: true},
		"on another route":   {request: head("GET /v1/models")},
		"in a download":      {request: head("GET /v1/files/1"), before: []string{"half"}, seen: true},
		"in a compaction":    {request: rawTurn(request(fields{"stream": true}, append(chat(3, 100), trigger)...))},
	}, func(t *testing.T, m moment) {
		working := newGate()
		provider := play(inTurn(emit(m.before...), working.step))
		r := start(t, provider)
		w := r.dial(m.request)
		await(t, "the upstream call", working.reached)
		if m.seen {
			must(http.ReadResponse(w.in, nil))
		}
		_ = w.Close()
		await(t, "the upstream call to end", working.left)
		equal(t, "outcome", r.logLine("msg", "request").Get("outcome").Str, "cancelled")
		equal(t, "sends", len(provider.requests()), 1)
	})
}

func TestHalfARequestNeverCountsAsWhole(t *testing.T) {
	each(t, map[string]string{
		"inspected": head("POST /v1/responses", contentLength(len(hello)+1)) + hello,
		"passed":    head("POST /v1/files", contentLength(100)) + "half",
		"chunked":   head("POST /v1/files", "Transfer-Encoding: chunked") + "4\r\nhalf\r\n",
	}, func(t *testing.T, half string) {
		provider := play(accept())
		r := start(t, provider)
		_ = r.dial(half).Close()
		if outcome := r.logLine("msg", "request").Get("outcome").Str; outcome != "cancelled" && outcome != "refused" {
			t.Errorf("the outcome is %s, but the fault is the client's", outcome)
		}
		equal(t, "whole requests upstream", len(provider.requests()), 0)
	})
}

// Many clients hang up on the error event, before the connection is aborted.
func TestLeavingABrokenStreamDoesNotHideTheBreak(t *testing.T) {
	t.Parallel()
	const turns = 200
	r := start(t, play(emit(created, delta)))
	for range turns {
		w := r.dial(rawTurn(helloStreaming))
		for line := ""; !strings.HasPrefix(line, "event: error"); {
			line = must(w.in.ReadString('\n'))
		}
		_ = w.Close()
	}
	eventually(t, "every turn to be counted", func() bool { return r.metric("requests_total") == turns })
	equal(t, "broken streams", r.metric("requests_total", "broken"), turns)
}
