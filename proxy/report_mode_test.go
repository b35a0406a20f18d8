package proxy_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/responses"
)

func TestReportModePassesWhatItCannotRead(t *testing.T) {
	type sent struct {
		body, encoding string
		chunked        bool
	}
	long := `{"input":"` + strings.Repeat("long ", 60_000) + `"}`
	each(t, map[string]sent{
		"bad JSON":            {body: `{"input":NaN}`},
		"a repeated key":      {body: `{"input":"a","input":"b"}`},
		"an unknown encoding": {body: "\x0b\x00\x80{}\x03", encoding: "br"},
		"a broken encoding":   {body: "\x1f\x8b\x08 cut", encoding: "gzip"},
		"too large":           {body: long},
		"too large, chunked":  {body: long, chunked: true},
	}, func(t *testing.T, c sent) {
		provider := play(accept())
		r := start(t, provider, reportMode(), maxBody(100_000))
		var body io.Reader = strings.NewReader(c.body)
		if c.chunked {
			body = io.MultiReader(body)
		}
		r.finish(r.open(http.MethodPost, "/v1/responses", body, "Content-Encoding", c.encoding)).ok()
		equal(t, "body", provider.last().body, c.body)
		equal(t, "encoding", provider.last().Header.Get("Content-Encoding"), c.encoding)
		equal(t, "count", r.metric("repairs_total", "refuse_unreadable", "reported"), 1)
	})
}

func TestReportModeSendsNoSealedItemOrDryRunUnread(t *testing.T) {
	t.Parallel()
	history := []*responses.Item{responses.NewMessage("user", "Plan the trip.")}
	sealed := must(compaction.NewSealer(keyring.Generate())).Seal(history, history)
	provider := play(accept())
	r := start(t, provider, reportMode(), maxBody(10_000))
	r.turn(`{"top_p":NaN,"input":[`+sealed+`]}`).refused(400, "invalid_json")
	r.turn(`{"instructions":"`+strings.Repeat("x", 50_000)+`","input":[`+sealed+`]}`).refused(413, "request_too_large")
	r.turn(`{"top_p":NaN}`, "X-Turnmend-Dry-Run", "1").refused(400, "invalid_json")
	equal(t, "whole requests", len(provider.requests()), 0)
}

func TestReportModeRelaysRepliesAsTheyCame(t *testing.T) {
	type relayed struct {
		status int
		body   string
		cut    bool
	}
	overflow := invalid("prompt is too long: 300000 tokens > 200000 maximum")
	each(t, map[string]relayed{
		"an overflow":             {status: 400, body: `{"error":` + overflow + `}`},
		"an overflow in a stream": {status: 200, body: created + event("error", `"error":`+overflow)},
		"an early DONE":           {status: 200, body: created + delta + "data: [DONE]\n\n"},
		"no last blank line":      {status: 200, body: created + strings.TrimSpace(completed)},
		"half an event":           {status: 200, body: created + delta[:40]},
		"a cut stream":            {status: 200, body: created + delta + delta[:40], cut: true},
		"a cut first event":       {status: 200, body: created[:40], cut: true},
		"cut JSON":                {status: 200, body: completedJSON[:40], cut: true},
		"a cut error":             {status: 500, body: `{"error":`, cut: true},
	}, func(t *testing.T, c relayed) {
		r := start(t, play(func(w http.ResponseWriter, request *http.Request) {
			answer(c.status, c.body)(w, request)
			_ = http.NewResponseController(w).Flush()
			if c.cut {
				abort(w, request)
			}
		}), reportMode())
		got := r.turn(helloStreaming).is(c.status)
		equal(t, "body", got.body, c.body)
		equal(t, "aborted", got.err != nil, c.cut)
	})
}

func TestReportModePassesABodyOverTheBudget(t *testing.T) {
	t.Parallel()
	working := newGate()
	slow := inTurn(working.step, accept())
	provider := play(slow, slow, slow, accept())
	r := start(t, provider, reportMode(), maxBody(1<<20), func(r *rig) { r.config.BodyBudget = 4 << 20 })
	var admitted []<-chan reply
	for range 3 {
		admitted = append(admitted, r.later(padded(1<<20)))
		await(t, "the request upstream", working.reached)
	}
	equal(t, "count within the budget", r.metric("repairs_total", "refuse_unreadable"), 0)

	body := request(nil, continued(unanswered(), filler(1<<20-1000))...)
	equal(t, "reply", r.turn(body).ok().body, completedJSON)
	equal(t, "body", provider.last().body, body)
	equal(t, "count", r.metric("repairs_total", "refuse_unreadable", "reported"), 1)
	working.open()
	for _, got := range admitted {
		await(t, "a reply", got).ok()
	}
}
