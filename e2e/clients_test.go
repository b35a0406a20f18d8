//go:build e2e

package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

// window leaves room beside Codex's 10,000 tokens of instructions and tools.
const window = 32_000

func forEachClient(t *testing.T, test func(*testing.T, client)) {
	t.Parallel()
	for _, c := range []client{
		codex{}.client(),
		codex{model: "local"}.client(),
		nodeSDK("agents", "default"),
		nodeSDK("agents", "auto"),
		nodeSDK("vercel", "default"),
		nodeSDK("vercel", "store-false"),
		nodeSDK("node", "default"),
		azureSDK(),
		goSDK(),
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

func TestToolLoop(t *testing.T) {
	forEachClient(t, func(t *testing.T, c client) {
		r := newRig(t, c, script{tasks: 2, reads: 2}, simulator.Options{})
		r.complete(t)
		r.wantRejections(t, 0)
		healed := r.count(t, "requests_total", "outcome=healed")
		if healed > 2 || c.replaysParsed != (healed > 0) {
			t.Errorf("%d turns were healed; want none, or at most one for each field that the client adds", healed)
		}
		r.want(t, 6-healed, "requests_total", "kind=turn", "outcome=ok")
		tokens := 0
		for _, request := range r.provider.Requests() {
			tokens += request.Tokens
		}
		r.want(t, tokens, "tokens_total", "type=input")

		first := r.provider.Requests()[0]
		target, credential := "/v1/responses?", first.Header.Get("Authorization")
		if c.dialect == "azure" {
			target, credential = "/openai/responses?api-version=2025-04-01-preview", "Bearer "+first.Header.Get("Api-Key")
		}
		if got := first.Path + "?" + first.Query; got != target || credential != "Bearer "+apiKey {
			t.Errorf("the provider got %s with %q, want %s with the client's key", got, credential, target)
		}
	})
}

// One task alone is larger than the window, so that no client can save itself between tasks.
func TestToolOutputOutgrowsAKnownWindow(t *testing.T) {
	forEachClient(t, func(t *testing.T, c client) {
		r := newRig(t, c, script{tasks: 2, reads: 12, fileSize: 12_000}, simulator.Options{Window: window}, "--context-window", strconv.Itoa(window))
		r.complete(t)
		r.wantRejections(t, 0)
		r.wantSome(t, "compactions_total", "method=mask", "outcome=committed")
		r.wantSome(t, "removed_tokens_total")
	})
}

func TestProseOutgrowsAnUnknownWindow(t *testing.T) {
	forEachClient(t, func(t *testing.T, c client) {
		r := newRig(t, c, script{tasks: 2, reads: 12, proseSize: 12_000}, simulator.Options{Window: window})
		r.complete(t)
		r.wantSome(t, "heals_total", "reason=context_length_exceeded", "outcome=healed")
		r.wantSome(t, "compactions_total", "method=summary", "outcome=committed")
		if !slices.ContainsFunc(r.model.played(), func(t turn) bool { return strings.Contains(textOf(t.History...), summaryMark) }) {
			t.Error("the model never saw a summary")
		}
		r.want(t, 0, "requests_total", "kind=turn", "outcome=rejected")
	})
}

// The provider disowns the first reasoning item. The client sends it on every
// later turn, and only the first of those may be rejected.
func TestHeal(t *testing.T) {
	const id, blob = "rs_disowned", "gAAAAAdisowned"
	forEachClient(t, func(t *testing.T, c client) {
		r := newRig(t, c, script{tasks: 2, reads: 2, tamper: func(n int, reply *simulator.Reply) {
			if n == 0 {
				reply.Output[0] = simulator.Reasoning(id, blob)
			}
		}}, simulator.Options{})
		reason, knows := "invalid_encrypted_content", simulator.Knowledge{BadBlobs: []string{blob}}
		if c.name == "vercel-default" { // it sends no blob, so its model refuses a hint instead
			reason, knows = "unsupported_parameter", simulator.Knowledge{UnsupportedParams: []string{"prompt_cache_key"}}
		}
		r.provider.Know(knows)
		r.complete(t)
		r.wantRejections(t, 1)
		r.want(t, 1, "heals_total", "reason="+reason, "outcome=healed")
		if !slices.ContainsFunc(r.lastTurn(), func(it simulator.Item) bool { return it.Type() == "reasoning" && it.ID() != id }) {
			t.Error("the good reasoning that followed was removed too")
		}
	})
}

func cutFirstCall(abort bool) script {
	return script{tasks: 1, reads: 1, tamper: func(n int, reply *simulator.Reply) {
		reply.CutInArguments, reply.Abort = n == 0, n == 0 && abort
	}}
}

func TestStreamEndsInArguments(t *testing.T) {
	forEachClient(t, func(t *testing.T, c client) {
		wantNoHalfCall(t, newRig(t, c, cutFirstCall(false), simulator.Options{}))
	})
}

func TestConnectionBreaksInArguments(t *testing.T) {
	forEachClient(t, func(t *testing.T, c client) { wantNoHalfCall(t, newRig(t, c, cutFirstCall(true), simulator.Options{})) })
}

func wantNoHalfCall(t *testing.T, r *rig) {
	got := r.converse(t)
	r.want(t, 1, "requests_total", "outcome=broken")
	r.wantRejections(t, 0)
	if strings.HasPrefix(r.client.name, "codex") { // it retries
		r.wantComplete(t, got)
		calls := slices.DeleteFunc(slices.Clone(r.lastTurn()), func(it simulator.Item) bool { return !strings.HasSuffix(it.Type(), "_call") })
		if len(calls) != 1 {
			t.Errorf("the history has %d calls, want only the whole one:\n%s", len(calls), outline(calls))
		}
		return
	}
	if ran := r.ran(t); got.Error == "" || len(ran) > 0 {
		t.Errorf("the client answered %q with the error %q, and ran %q; want an error and no run", got.Answers, got.Error, ran)
	}
	if n := len(r.provider.Requests()); n != 1 {
		t.Errorf("the provider got %d requests, want 1", n)
	}
}

// The control for the two tests above: their cut is a real danger.
func TestWithoutTheProxyHalfACallRuns(t *testing.T) {
	t.Parallel()
	r := newRig(t, goSDK(), cutFirstCall(false), simulator.Options{})
	r.client.converse(t, r.dir, listen(t, r.provider), r.model.prompts())
	if ran := r.ran(t); len(ran) != 1 || ran[0] == fileName(0) || !strings.HasPrefix(fileName(0), ran[0]) {
		t.Errorf("the tool ran on %q, want the start of %q", ran, fileName(0))
	}
}
