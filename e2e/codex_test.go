//go:build e2e

package e2e

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/simulator"
)

// With this setting Codex compacts once, in the middle of the second task.
const compactEarly = "model_auto_compact_token_limit = 27000"

func twoTasks() script { return script{tasks: 2, reads: 4, fileSize: 12_000} }

func (r *rig) wantSummaryInLastTurn(t *testing.T) {
	t.Helper()
	if last := r.lastTurn(); strings.Count(textOf(last...), summaryMark) != 1 || strings.Contains(textOf(last...), fileMark(fileName(0))) {
		t.Errorf("want one summary in place of the first file, got\n%s", outline(last))
	}
}

// Offered no tools, Azure answers with a call from the history, which is no summary.
func TestCodexCompactsLocally(t *testing.T) {
	t.Parallel()
	r := newRig(t, codex{model: "local", settings: compactEarly}.client(), twoTasks(), simulator.Options{Dialect: "azure"})
	r.complete(t)
	r.wantRejections(t, 0)
	r.want(t, 1, "requests_total", "kind=summary", "outcome=ok")
	r.wantSummaryInLastTurn(t)
	for _, request := range r.saw(asksForSummary) {
		if request.ToolChoice != "none" {
			t.Errorf("the summary request has tool_choice %q, want none", request.ToolChoice)
		}
		for _, it := range request.Items {
			if it.FromModel() && it.Has("id") {
				t.Errorf("the summary request has a %s with an id", it.Type())
			}
		}
	}
}

func TestCodexCompactsByTrigger(t *testing.T) {
	t.Parallel()
	// One provider must be asked first. The other is known not to compact, and takes only function tools.
	for dialect, model := range map[string]string{"generic": "", "llamacpp": "local"} {
		t.Run(dialect, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, codex{model: model, builtIn: true, settings: compactEarly}.client(), twoTasks(), simulator.Options{Dialect: dialect}, "--no-websocket")
			r.complete(t)
			r.wantOurTrigger(t)
			asked := len(r.saw(holds("compaction_trigger")))
			if want := map[string]int{"generic": 1}[dialect]; asked != want {
				t.Errorf("the provider got %d triggers, want %d", asked, want)
			}
			r.wantRejections(t, asked)
		})
	}
}

// The summary takes longer than Codex waits for an event, so only keepalive
// events stop it from hanging up and asking again.
func TestCodexWaitsForASlowSummary(t *testing.T) {
	t.Parallel()
	s := twoTasks()
	s.summaryTakes = 17 * time.Second
	c := codex{model: "local", settings: compactEarly, provider: "name = \"OpenAI\"\nstream_idle_timeout_ms = 14000"} // by this name it sends triggers
	r := newRig(t, c.client(), s, simulator.Options{Dialect: "deepseek"})
	r.complete(t)
	r.wantOurTrigger(t)
	r.wantRejections(t, 0)
}

func (r *rig) wantOurTrigger(t *testing.T) {
	t.Helper()
	r.want(t, 1, "requests_total", "kind=compact")
	r.want(t, 1, "compactions_total", "trigger=client", "outcome=committed")
	r.wantSummaryInLastTurn(t)
	if summaries, sealed := len(r.saw(asksForSummary)), len(r.saw(holds("compaction"))); summaries != 1 || sealed != 0 {
		t.Errorf("the provider got %d summary requests and %d of our items, want 1 and 0", summaries, sealed)
	}
	// Codex resends its instructions and prompts around our item, which holds them too.
	first, last := r.model.played()[0], textOf(r.lastTurn()...)
	for _, it := range first.History {
		for _, part := range it.List("content") {
			if n := strings.Count(last, part.Str("text")); n != 1 {
				t.Errorf("%.60q is there %d times in\n%s", part.Str("text"), n, outline(r.lastTurn()))
			}
		}
	}
	if turns := r.model.played(); len(turns[len(turns)-1].Tools) != len(first.Tools) {
		t.Errorf("the last turn offers %d tools, and the first %d", len(turns[len(turns)-1].Tools), len(first.Tools))
	}
}

func TestCodexTriggerPassesToAProviderThatHasIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, codex{builtIn: true, settings: compactEarly}.client(), twoTasks(), simulator.Options{})
	r.complete(t)
	r.wantRejections(t, 0)
	r.want(t, 0, "compactions_total")
	if len(r.saw(holds("compaction_trigger"))) != 1 || len(r.saw(holds("compaction"))) == 0 {
		t.Errorf("want one trigger, and then the provider's item, got\n%s", outline(r.lastTurn()))
	}
}

func TestCodexFallsBackFromWebSocket(t *testing.T) {
	t.Parallel()
	r := newRig(t, codex{builtIn: true}.client(), script{tasks: 1, reads: 1}, simulator.Options{}, "--no-websocket")
	r.complete(t)
	r.want(t, 1, "requests_total", "outcome=refused") // one attempt, where a 404 would cost seven
	r.want(t, 2, "requests_total", "outcome=ok")
	if n := len(r.provider.Requests()); n != 2 {
		t.Errorf("the provider got %d requests, want only the 2 turns", n)
	}
}

// Our checkpoints keep usage low, so Codex sees no reason to compact while its body grows.
func TestCodexCompactsNearTheBodyLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, codex{}.client(), script{tasks: 2, reads: 7, fileSize: 12_000}, simulator.Options{Window: window},
		"--context-window", strconv.Itoa(window), "--max-body", "200KiB")
	r.complete(t)
	r.wantRejections(t, 0)
	r.want(t, 1, "requests_total", "kind=summary", "outcome=ok")
	r.want(t, 0, "requests_total", "outcome=refused")
	r.want(t, 1, "repairs_total", "rule=ask_to_compact")
}

// llama.cpp's wording means nothing to Codex, which knows an overflow by the code that we add.
func TestCodexUnderstandsAFinalOverflow(t *testing.T) {
	t.Parallel()
	for name, inStream := range map[string]bool{"status 400": false, "in the stream": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := codex{model: "local"}
			r := newRig(t, c.client(), script{tasks: 1, reads: 4, fileSize: 12_000},
				simulator.Options{Dialect: "llamacpp", Window: 19_000, RejectInStream: inStream}, "--no-compaction")
			session := c.session(t, r.dir, r.url)
			if _, failure := session.ask(prompt(0)); !strings.Contains(failure, "ran out of room") {
				t.Fatalf("the turn ended with %q, want Codex's words for an overflow", failure)
			}
			r.want(t, 1, "requests_total", "outcome=rejected") // no retry
			if failure := session.compact(); failure != "" {
				t.Fatalf("/compact failed: %s", failure)
			}
			answer, failure := session.ask("Go on.")
			r.wantComplete(t, outcome{Answers: []string{answer}, Error: failure})
		})
	}
}
