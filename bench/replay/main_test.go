package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/simulator/workload"
)

func generated(t *testing.T, style workload.Style, turns int) corpus {
	t.Helper()
	c, err := sources{seeds: 1, turns: turns}.generate(style)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// The replay is deterministic, so this guards the defaults without timing anything.
func TestDefaultsCostAndLoseLessThanClientSideSummariesAndNeverStall(t *testing.T) {
	r, err := compare(generated(t, workload.ToolHeavy, 120), 64_000, compaction.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	if r.never.overflows == 0 || r.client.stalls == 0 {
		t.Fatalf("the conversation did not fit, or is too short to tell: %s", r)
	}
	if r.engine.cost >= r.client.cost || r.engine.stalls > 0 || r.engine.cuts > 120/8 {
		t.Errorf("the engine came to %+v, and the client to %+v", r.engine, r.client)
	}
	if r.client.lost == 0 || r.engine.lost > r.client.lost {
		t.Errorf("the engine lost %d needed lines, and the client %d", r.engine.lost, r.client.lost)
	}
}

func TestEveryStyleLosesLinesToASummaryAndNoneWithout(t *testing.T) {
	for _, style := range workload.Styles() {
		c := generated(t, style, 100).conversations[0]
		uncached := clientSide(c, 16_000, uncachedSummary)
		cached := clientSide(c, 16_000, cachedSummary)
		never := clientSide(c, 16_000, noCompaction)
		if uncached.lost == 0 || never.lost > 0 {
			t.Errorf("%s: %d lines lost with summaries, and %d without", style, uncached.lost, never.lost)
		}
		if cached.cost >= uncached.cost || cached.lost != uncached.lost {
			t.Errorf("%s: the cache should change the cost alone: %+v with it, %+v without", style, cached, uncached)
		}
	}
}

func TestNeededLinesAreThoseThatAReplyRepeatsFromTheHistory(t *testing.T) {
	output := simulator.Object{"type": "function_call_output", "call_id": "c", "output": `{"text":"` +
		`12:\tthe context, after a number\nthe line that the patch removes\nthe line that the patch adds\n` +
		`too short\na line of the instructions too\nonly the start of this line is repeated"}`}
	patch := simulator.Object{"type": "custom_tool_call", "input": `*** Begin Patch
 the context,   after a number
-the line that the patch removes
+the line that the patch adds
 too short
 a line of the instructions too
 only the start of this line
 a line that nothing has shown`}
	c, err := prepare(workload.Conversation{
		Instructions: "a line of the instructions too",
		Turns:        []workload.Turn{{Send: []json.RawMessage{output.JSON()}, Reply: []json.RawMessage{patch.JSON()}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	first := c.turns[0]
	if want := []string{"thecontext,afteranumber", "thelinethatthepatchremoves"}; !slices.Equal(first.needs, want) {
		t.Errorf("needs %q, want %q", first.needs, want)
	}
	if with, without := c.lost(first, first.send), c.lost(first, nil); with != 0 || without != 2 {
		t.Errorf("lost %d with the output and %d without, want 0 and 2", with, without)
	}
}

func table(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	if err := run(append([]string{"-recorded", "", "-seeds", "1", "-turns", "10"}, args...), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTableHasARowForEachStyleAndWindow(t *testing.T) {
	out := table(t, "-windows", "64000,128000")
	if rows, want := strings.Count(out, "| generated, "), 2*len(workload.Styles()); rows != want {
		t.Errorf("got %d rows, want %d:\n%s", rows, want, out)
	}
}

func TestAConversationThatCannotFitIsCounted(t *testing.T) {
	out := table(t, "-workloads", "support", "-windows", "1000,128000")
	if !strings.Contains(out, "support | 1k | 1 of 1 |") || !strings.Contains(out, "support | 128k | 0 of 1 |") || strings.Contains(out, "tool-heavy") {
		t.Errorf("got:\n%s", out)
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for words, args := range map[string][]string{
		"is not a workload": {"-workloads", "poetry"},
		"is not a window":   {"-windows", "128k"},
		"no conversations":  {"-workloads", "recorded", "-recorded", ""},
	} {
		if err := run(args, new(strings.Builder)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q gave %v", args, err)
		}
	}
}
