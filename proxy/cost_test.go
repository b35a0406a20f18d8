package proxy_test

import (
	"math"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

const (
	costWindow = 64_000
	costTurns  = 60 // sent whole, the last would just fit
)

// spend runs a tool loop, and returns its bill in input-token equivalents, from the provider's side.
func spend(t *testing.T, options ...option) (r *rig, bill float64) {
	provider := simulate(simulator.Options{Model: summarizing()})
	r = start(t, provider, append(options, window(costWindow))...)
	for steps := range costTurns {
		r.logOf(r.turn(request(nil, toolLoop(steps, 3800)...)).ok())
	}
	r.awaitIdle()
	for _, sent := range provider.Requests() {
		bill += 0.1*float64(sent.Cached) + 1.25*float64(sent.Tokens-sent.Cached)
	}
	return r, bill + 6*r.metric("compaction_tokens_total", "output")
}

func near(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if math.Abs(got-want) > share*math.Abs(want) {
		t.Errorf("%s: got %.4f, want %.4f within %.0f%%", what, got, want, 100*share)
	}
}

func TestCostsAgreeWithTheSameTurnsInTheOtherMode(t *testing.T) {
	t.Parallel()
	enforcing, compactedBill := spend(t)
	reporting, wholeBill := spend(t, reportMode())
	if compactedBill > 0.9*wholeBill {
		t.Fatalf("compaction saved too little to judge by: %.0f against %.0f", compactedBill, wholeBill)
	}
	near(t, "paid", enforcing.metric("cost_tokens_total", "paid"), compactedBill, 0.001)
	near(t, "uncompacted", enforcing.metric("cost_tokens_total", "uncompacted"), wholeBill, 0.05)
	equal(t, "forecast in enforce mode", enforcing.metric("cost_tokens_total", "forecast"), 0)

	near(t, "paid in report mode", reporting.metric("cost_tokens_total", "paid"), wholeBill, 0.001)
	near(t, "uncompacted in report mode", reporting.metric("cost_tokens_total", "uncompacted"), wholeBill, 0.001)
	near(t, "forecast", reporting.metric("cost_tokens_total", "forecast"), compactedBill, 0.25)
	t.Logf("whole %.0f, compacted %.0f, forecast %.0f", wholeBill, compactedBill, reporting.metric("cost_tokens_total", "forecast"))
}

func TestSummaryIsPaidForAtItsOwnModelsPrice(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Model: summarizing()})
	r := start(t, provider, window(smallWindow), upstream(func(u *proxy.Upstream) {
		u.SummaryModel = "small"
		u.Prices = map[string]proxy.Price{"sm*": {Input: 2, Cached: 3, CacheWrite: 3, Output: 10}}
	}))
	r.checkpoint(request(nil, longChat()...))
	r.awaitIdle()
	want := 3*r.metric("compaction_tokens_total", "input") + 10*r.metric("compaction_tokens_total", "output")
	near(t, "the summary", r.metric("cost_currency_total", "small", "paid"), want/1e6, 0.001)
	equal(t, "the summary, uncompacted", r.metric("cost_currency_total", "uncompacted"), 0)
	equal(t, "turns, which have no price", r.metric("cost_currency_total", "other"), 0)
	equal(t, "turns that went whole", r.metric("cost_tokens_total", "other", "paid"), r.metric("cost_tokens_total", "other", "uncompacted"))
}
