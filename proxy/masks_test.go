package proxy_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/simulator"
)

func TestAMaskWithABreakpointAndATextShownAgainPassesTheAudit(t *testing.T) {
	provider := simulate(simulator.Options{Model: summarizing()})
	r := start(t, provider, window(smallWindow))
	rules := item{"role": "developer", "content": []item{{"type": "input_text", "text": "RULES", "prompt_cache_breakpoint": item{"mode": "explicit"}}}}
	history := []item{rules, simulator.User("GOAL"), simulator.Call("first", "run", `{"cmd":"cat a"}`), simulator.Output("first", filler(2000)+"THE-END")}
	history = append(history, toolLoop(20, 2000)[1:]...)
	r.turn(request(fields{"tools": tools}, history...)).ok().compactedBy("mask")

	history = append(history, simulator.Call("again", "run", `{"cmd":"cat a"}`), simulator.Output("again", "File unchanged since last read."))
	r.turn(request(fields{"tools": tools}, history...)).ok().compactedBy("mask")
	contains(t, "the send", lastBody(provider), "File unchanged since last read.", "THE-END")
	if count := strings.Count(lastBody(provider), "prompt_cache_breakpoint"); count < 2 {
		t.Errorf("the send has %d breakpoints", count)
	}
}

func TestReasoningThatACutCostIsCounted(t *testing.T) {
	dropping := strings.TrimSuffix(completedJSON, "}") + `,"input_transformations":[
		{"type":"reasoning","id":"rs_1","action":"removed","reason":"prefix_mismatch"},
		{"type":"reasoning","id":"rs_2","action":"removed","reason":"turn_boundary"}]}`
	r := start(t, answer(http.StatusOK, dropping), window(smallWindow))
	r.turn(request(nil, simulator.User("A history that we did not cut."))).ok()
	r.turn(request(fields{"tools": tools}, toolLoop(30, 2000)...)).ok().compactedBy("mask")
	r.awaitIdle()
	equal(t, "dropped reasoning", r.metric("dropped_reasoning_total"), 1)
}

// A busyStore takes longer to claim a job than most turns wait for a mask.
type busyStore struct{ compaction.Store }

func (s busyStore) Claim(ctx context.Context, group string, keys []string, owner string, lease time.Duration) (bool, error) {
	time.Sleep(150 * time.Millisecond)
	return s.Store.Claim(ctx, group, keys, owner, lease)
}

// Sent whole, the turn's usage would make Codex summarise for itself.
func TestATurnNearTheWindowWaitsForItsMaskOnABusyStore(t *testing.T) {
	body := request(fields{"tools": tools}, toolLoop(30, 2000)...)
	tokens := len(body) / 4
	r := start(t, simulate(simulator.Options{}), window(tokens*5/4), storedIn(busyStore{openStore(t, "memory:")}))
	r.turn(body).ok().compactedBy("mask")
}
