package proxy_test

import (
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

const llamaOverflow = "request (9000 tokens) exceeds the available context size (8000 tokens), try increasing it"

func noCompaction() option { return upstream(func(u *proxy.Upstream) { u.NoCompaction = true }) }

// isOverflow requires both of the things by which clients know one.
func isOverflow(t *testing.T, failure gjson.Result, words ...string) {
	t.Helper()
	equal(t, "code", failure.Get("code").Str, "context_length_exceeded")
	contains(t, "message", failure.Get("message").Str, append(words, "exceeds the context window")...)
}

func TestFinalOverflowHasTheCodeAndTheWords(t *testing.T) {
	each(t, map[string]string{
		"numbered": `{"error":{"code":400,"message":"` + llamaOverflow + `","type":"exceed_context_size_error"}}`,
		"string":   `{"code":"invalid-argument","error":"` + llamaOverflow + `"}`,
		"detail":   `{"detail":"` + llamaOverflow + `"}`,
		"text":     llamaOverflow,
	}, func(t *testing.T, body string) {
		r := start(t, play(answer(http.StatusBadRequest, body)), noCompaction())
		got := r.turn(hello)
		isOverflow(t, gjson.Get(got.is(http.StatusBadRequest).says("Rejection", "context_length_exceeded").body, "error"), llamaOverflow)
		equal(t, "repairs of the reply", r.logOf(got).Get("reply_repairs").Str, "overflow_wording=1")
	})
}

func TestOverflowThatHasBothIsUnchanged(t *testing.T) {
	t.Parallel()
	const body = `{"error": {"message": "Your input exceeds the context window of this model.", "param": "input", "code": "context_length_exceeded"}}`
	equal(t, "body", start(t, play(answer(http.StatusBadRequest, body)), noCompaction()).turn(hello).body, body)
}

func TestOverflowInAStreamEndsInResponseFailed(t *testing.T) {
	each(t, map[string]string{
		"failed":      failed(invalid(llamaOverflow)),
		"error alone": event("error", `"error":`+invalid(llamaOverflow)),
	}, func(t *testing.T, ending string) {
		got := start(t, play(emit(created, ending)), noCompaction()).turn(helloStreaming).is(http.StatusOK)
		isOverflow(t, got.response().Get("error"), llamaOverflow)
		equal(t, "error at the end", got.err, nil)
	})
}

func TestFirstOverflowIsHealedAndItsConversationKeepsTheWindow(t *testing.T) {
	each(t, map[string]simulator.Options{
		"window not stated": {Dialect: "openai"},
		"window stated":     {Dialect: "xai"},
		"in a stream":       {Dialect: "openai", RejectInStream: true},
	}, func(t *testing.T, o simulator.Options) {
		o.Window, o.Model = smallWindow, summarizing()
		provider, top := simulate(o), fields{"stream": o.RejectInStream}
		r := start(t, provider)
		equal(t, "sends while it fits", sends(provider, func() { r.turn(request(top, toolLoop(28, 1000)...)).ok().says("Compaction", "") }), 1)
		r.turn(request(top, toolLoop(32, 1000)...)).ok().says("Healed", "context_length_exceeded").compactedBy("mask")

		equal(t, "sends of its next turn", sends(provider, func() { r.turn(request(top, toolLoop(33, 1000)...)).ok().compactedBy("mask") }), 1)

		another := append([]item{simulator.User("Another conversation.")}, toolLoop(40, 1000)...)
		r.turn(request(top, another...)).ok().says("Healed", "context_length_exceeded").compactedBy("mask")
		r.turn(request(top.With("model", "other"), toolLoop(28, 990)...)).ok().says("Compaction", "")
	})
}

func TestLateOverflowTeachesTheWindow(t *testing.T) {
	t.Parallel()
	counting := newGate()
	r := start(t, play(inTurn(emit(created), counting.step, emit(failed(invalid(llamaOverflow)))), accept()))
	body := request(fields{"stream": true}, toolLoop(36, 1000)...)
	response := r.stream(body)
	counting.open()
	isOverflow(t, r.finish(response, nil).response().Get("error"))
	r.turn(body).ok().compactedBy("mask")
}

func TestOverflowThatCannotBeCompactedReachesTheClientWhole(t *testing.T) {
	words := simulator.User(filler(50_000))
	each(t, map[string]string{
		"one message":       request(nil, words),
		"history on server": request(fields{"conversation": "conv_1"}, hugeChat()...),
	}, func(t *testing.T, body string) {
		provider := simulate(simulator.Options{Window: smallWindow})
		got := start(t, provider, window(smallWindow)).turn(body).is(http.StatusBadRequest)
		isOverflow(t, gjson.Get(got.body, "error"))
		equal(t, "request", lastBody(provider), body)
		equal(t, "sends", len(provider.Requests()), 1)
	})
}

func TestEstimateAloneRefusesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, simulate(simulator.Options{Model: onSummary(simulator.Always())}), window(smallWindow))
	r.turn(request(nil, hugeChat()...)).ok().says("Compaction", "")
}

func TestNearTheBodyLimitTheClientIsToldToCompact(t *testing.T) {
	t.Parallel()
	const limit = 100_000
	r := start(t, simulate(simulator.Options{Dialect: "generic", Model: summarizing()}), window(smallWindow), maxBody(limit))
	r.checkpoint(request(nil, longChat()...))
	nearly := func(body string) string { return body + padded(limit*95/100 - len(body))[len(hello):] }
	grown := nearly(request(nil, continued(longChat(), "More.")...))

	isOverflow(t, gjson.Get(r.turn(grown).is(http.StatusBadRequest).body, "error"))
	r.turn(grown, "X-Turnmend-Purpose", "summary").ok()
	r.post(compactPath, grown).is(http.StatusOK)
	r.turn(nearly(hello)).ok()

	// Codex stops at an overflow, and compacts when it is told of a large total.
	grown = nearly(request(fields{"stream": true}, continued(longChat(), "More.")...))
	usage := r.turn(grown, "X-Codex-Turn-Metadata", "{}").ok().says("Repairs", "ask_to_compact=1").response().Get("usage")
	equal(t, "the total is over any window", usage.Get("total_tokens").Int() > 10_000_000, true)
	equal(t, "the input is counted honestly", usage.Get("input_tokens").Int() < smallWindow, true)
}
