package proxy_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

func TestOldToolOutputsAreMaskedWithNoModelCall(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Model: summarizing()})
	r := start(t, provider, window(smallWindow))
	r.turn(request(nil, toolLoop(20, 1000)...)).ok()
	r.logLine("msg", "compaction", "outcome", "committed")
	got := r.turn(request(nil, toolLoop(21, 1000)...)).ok().compactedBy("mask")
	sent := last(provider.Requests())
	contains(t, "oldest output", sent.Items[2].Text(), stubMark)
	lacks(t, "oldest output", sent.Items[2].Text(), "file0.go")
	equal(t, "newest output", last(sent.Items).Text(), last(toolLoop(21, 1000)).Text())
	equal(t, "usage", got.json("usage.input_tokens"), fmt.Sprint(sent.Tokens))
	equal(t, "logged method", r.logOf(got).Get("compaction").Str, "mask")
	equal(t, "removed tokens are counted", r.metric("removed_tokens_total") > 1000, true)
	equal(t, "sends", len(provider.Requests()), 2)
}

func TestSummaryIsWrittenWhileTurnsGoOn(t *testing.T) {
	t.Parallel()
	writing := newGate()
	provider := simulate(simulator.Options{Model: slowSummaries(writing)})
	r := start(t, provider, window(smallWindow))
	r.continuing(request(nil, longChat()...)).ok()
	await(t, "the summary request", writing.reached)
	history := continued(longChat(), "MEANWHILE")
	r.turn(request(nil, history...)).ok().says("Compaction", "")
	equal(t, "request meanwhile", lastBody(provider), request(nil, history...))

	writing.open()
	r.logLine("msg", "compaction", "outcome", "committed")
	history = continued(history, "AFTER")
	r.turn(request(nil, history...)).ok().compactedBy("summary")
	short := last(provider.Requests())
	contains(t, "short request", string(short.Body), "RULES", "GOAL", "QUESTION-3.", "ANSWER-19.", "MEANWHILE", "AFTER")
	lacks(t, "short request", string(short.Body), "ANSWER-3.")
	at := slices.IndexFunc(short.Items, func(it item) bool { return strings.Contains(it.Text(), summaryText) })
	equal(t, "the summary's role", short.Items[at].Str("role"), "assistant")

	r.turn(request(nil, continued(history, "LATER")...)).ok()
	equal(t, "tokens of the next turn that were cached", last(provider.Requests()).Cached, short.Tokens)
	equal(t, "summaries", len(summaries(provider)), 1)
	equal(t, "stalls", r.metric("stalls_total"), 0)
	equal(t, "tokens spent", r.metric("compaction_tokens_total", "input"), float64(summaries(provider)[0].Tokens))
}

func TestSummaryRequestHitsTheCacheAndKeepsTheClientsFields(t *testing.T) {
	each(t, map[string]string{"openai": "false", "azure": "<nil>", "codex": "false"}, func(t *testing.T, store string) {
		name := last(strings.Split(t.Name(), "/"))
		provider := simulate(simulator.Options{Dialect: name, Model: summarizing()})
		r := start(t, provider, profile(name), window(smallWindow))
		r.checkpoint(request(fields{
			"instructions": "Be brief.", "tools": tools, "tool_choice": "required", "reasoning": fields{"effort": "high"}, "prompt_cache_key": "k",
			"include": []string{"reasoning.encrypted_content"}, "max_output_tokens": 50, "text": fields{"verbosity": "low"}, "background": false,
			"safety_identifier": "u", "service_tier": "flex", "from_the_future": true,
		}, slices.Concat(longChat(), thought("a"), unanswered())...), "Authorization", "Bearer a", "Idempotency-Key", "1")

		turn, summary := provider.Requests()[1], last(provider.Requests())
		equal(t, "sends", len(provider.Requests()), 3)
		head := summary.Items[:len(summary.Items)-1]
		equal(t, "the tail is left out", len(head) < len(turn.Items), true)
		equal(t, "head", request(nil, head...), request(nil, turn.Items[:len(head)]...))
		equal(t, "cached tokens", summary.Cached, summary.Tokens-simulator.Tokens(last(summary.Items)))
		equal(t, "fields", fmt.Sprint(slices.Sorted(maps.Keys(summary.Fields.Without("store", "stream")))),
			"[from_the_future include instructions model prompt_cache_key reasoning safety_identifier service_tier text tool_choice tools]")
		equal(t, "tool_choice", summary.ToolChoice, "none")
		equal(t, "store", fmt.Sprint(summary.Fields["store"]), store)
		equal(t, "headers", summary.Header.Get("Authorization")+summary.Header.Get("Idempotency-Key"), "Bearer a")
	})
}

func TestPortableSummaryFollowsOneThatFailed(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Model: onSummary(func(_ context.Context, r simulator.Request) simulator.Reply {
		if len(r.Tools) > 0 {
			return simulator.Reply{Output: []item{simulator.Call("", "run", "{}")}}
		}
		return simulator.Reply{Output: []item{simulator.Say(summaryText)}}
	})})
	r := start(t, provider, window(smallWindow))
	r.checkpoint(request(fields{"tools": tools}, slices.Insert(longChat(), 2, thought("a")...)...))
	portable := string(summaries(provider)[1].Body)
	contains(t, "portable request", portable, "SAID-a")
	lacks(t, "portable request", portable, "BLOB-a", "msg_a", `"tools"`)
}

func TestWhichRequestsGetACheckpoint(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Model: summarizing()})
	r := start(t, provider, window(smallWindow))
	r.checkpoint(request(nil, longChat()...))
	history := continued(longChat(), "More.")
	body := request(nil, history...)

	counted := r.post("/v1/responses/input_tokens", body).is(http.StatusOK).compactedBy("summary")
	equal(t, "tokens counted", counted.json("input_tokens"), r.turn(body).ok().json("usage.input_tokens"))
	r.turn(body, "X-Turnmend-Purpose", "summary").ok().compactedBy("summary")

	respelled := slices.Clone(history)
	respelled[0], respelled[2] = simulator.Message("developer", "NEW RULES"), history[2].With("status", "completed").With("id", "msg_1")
	r.turn(request(fields{"instructions": "Other."}, respelled...)).ok().compactedBy("summary")
	contains(t, "request", lastBody(provider), "NEW RULES")

	provider.SetModel(onSummary(simulator.Always())) // no new checkpoint can stand in for the first
	fork := slices.Clone(history)
	fork[len(longChat())-1] = simulator.User("No, the other way.")
	r.turn(request(nil, fork...)).ok().compactedBy("summary")
	contains(t, "a fork after the head", lastBody(provider), "No, the other way.")
	fork[3] = simulator.User("No, the other way.")
	r.turn(request(nil, fork...)).ok().says("Compaction", "")
	r.turn(body, "Authorization", "Bearer other").ok().says("Compaction", "")
	r.turn(request(fields{"user": "other"}, history...)).ok().says("Compaction", "")
	r.turn(request(fields{"conversation": "conv_1"}, history...)).ok().says("Compaction", "")

	r.config.Upstreams[0].Report = true
	equal(t, "reload", r.proxy.Reload(r.config), nil)
	r.turn(body).ok().compactedBy("summary")
}

func TestHistoryThatNeedsNoCheckpointGoesWhole(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Model: summarizing()})
	r := start(t, provider, upstream(func(u *proxy.Upstream) { u.Window, u.Windows = 100_000, map[string]int{"gpt-sim": smallWindow} }))
	r.checkpoint(request(nil, longChat()...))
	body := request(fields{"model": "large"}, continued(longChat(), "More.")...)
	r.turn(body).ok()
	equal(t, "request", lastBody(provider), body)
}

func TestClientThatSlidesItsWindowPaysForNoSummary(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Model: summarizing()})
	r := start(t, provider, window(smallWindow))
	for turn := range 4 {
		r.logOf(r.turn(request(nil, hugeChat()[3+2*turn:44+2*turn]...)).ok())
	}
	equal(t, "shutdown", r.proxy.Shutdown(t.Context()), nil) // it waits for any work that was started
	equal(t, "compactions", r.metric("compactions_total"), 0)
}

func TestTurnThatWouldNotFitWaitsForASummaryInPieces(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Window: smallWindow, Model: summarizing()})
	r := start(t, provider, window(smallWindow), upstream(func(u *proxy.Upstream) { u.SummaryModel = "small" }))
	r.turn(request(nil, hugeChat()...)).ok().compactedBy("summary").says("Healed", "")
	var read strings.Builder
	for _, sent := range provider.Requests() {
		read.Write(sent.Body)
		equal(t, "written by the summary model", sent.Model == "small", isSummary(sent))
	}
	for step := range 60 {
		contains(t, "what models read", read.String(), fmt.Sprintf("ANSWER-%d.", step))
	}
	equal(t, "stalls", r.metric("stalls_total"), 1)
}

func TestWindowIsChosenByModel(t *testing.T) {
	t.Parallel()
	r := start(t, simulate(simulator.Options{}), upstream(func(u *proxy.Upstream) {
		u.Window, u.Windows = 100_000, map[string]int{"small*": smallWindow, "small-long*": 100_000, "small-long-mini": smallWindow}
	}))
	for model, compacted := range map[string]bool{"other": false, "small-1": true, "small-long-1": false, "small-long-mini": true} {
		got := r.turn(request(fields{"model": model, "user": model}, toolLoop(36, 1000)...)).ok()
		equal(t, model+" is compacted", got.Header.Get("X-Turnmend-Compaction") != "", compacted)
	}
}

func TestReplyThatIsNoSummaryIsNeverUsed(t *testing.T) {
	each(t, map[string]simulator.Reply{
		"empty":      {Output: []item{simulator.Say("I'm sorry, but I can't help with that.")}},
		"incomplete": {Output: []item{simulator.Say(summaryText)}, Incomplete: true},
		"tool_call":  {Output: []item{simulator.Say(summaryText), simulator.Call("", "run", "{}")}},
		"rejected":   {Error: &simulator.Rejection{Message: newWording}},
	}, func(t *testing.T, bad simulator.Reply) {
		outcome := last(strings.Split(t.Name(), "/"))
		provider := simulate(simulator.Options{Window: smallWindow, Model: onSummary(always(bad))})
		r := start(t, provider, window(smallWindow))
		r.continuing(request(nil, longChat()...)).ok()
		eventually(t, "both forms to fail", func() bool { return r.metric("compactions_total", outcome) == 2 })
		eventually(t, "a diagnostic that says why", func() bool {
			return slices.ContainsFunc(r.options.Monitor.Recent(diagnostics.Filter{}), func(d diagnostics.Diagnostic) bool { return d.CompactionFailure == outcome })
		})

		r.turn(request(nil, continued(longChat(), "More.")...)).ok().says("Compaction", "")
		equal(t, "summary requests while backing off", len(summaries(provider)), 2)
		got := r.turn(request(nil, hugeChat()...)).is(http.StatusBadRequest)
		isOverflow(t, gjson.Get(got.body, "error"), "could not compact")
	})
}

func TestTurnThatNeedsAnUnavailableSummaryGets503(t *testing.T) {
	each(t, map[string]simulator.Reply{
		"rate limit": {Error: &simulator.Rejection{Status: http.StatusTooManyRequests, Message: "Rate limit reached."}},
		"cut stream": {Output: []item{simulator.Say(summaryText)}, CutAfter: 5},
	}, func(t *testing.T, bad simulator.Reply) {
		r := start(t, simulate(simulator.Options{Window: smallWindow, Model: onSummary(always(bad))}), window(smallWindow))
		got := r.turn(request(nil, hugeChat()...)).refused(http.StatusServiceUnavailable, "compaction_unreachable")
		equal(t, "Retry-After is set", got.Header.Get("Retry-After") != "", true)
	})
}

func TestStoreOutageFailsOnlyTurnsThatCannotFit(t *testing.T) {
	t.Parallel()
	provider, dead := simulate(simulator.Options{Window: smallWindow, Model: summarizing()}), openStore(t, "memory:")
	provider.Know(simulator.Knowledge{UnsupportedParams: []string{"temperature"}})
	equal(t, "closing the store", dead.Close(), nil)
	r := start(t, provider, window(smallWindow), storedIn(dead))
	r.turn(withHint).ok().says("Healed", "unsupported_parameter")
	r.continuing(request(nil, longChat()...)).ok()
	r.logLine("msg", "compaction", "outcome", "store_error")
	r.turn(request(nil, hugeChat()...)).refused(http.StatusServiceUnavailable, "compaction_store_error")
	equal(t, "summaries paid for with no claim", len(summaries(provider)), 0)
}
