package compaction_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/turnmend/turnmend/responses"
)

// fileStep is a call whose output holds a file.
func fileStep(n int) []*responses.Item {
	items := step(n, "fetch", 0)
	items[2] = items[2].With("output", fmt.Sprintf(`[{"type":"input_text","text":"CAPTION-%d."},{"type":"input_file","file_id":"FILE-%[1]d."}]`, n))
	return items
}

func TestAnOverflowFarUnderTheWindowIsBlamedOnTheNewestFile(t *testing.T) {
	r := newRig(t)
	before := append(toolLoop(3), fileStep(10)...)
	r.begin(before).Sent().Accepted(9000)
	history := slices.Concat(before, fileStep(11))
	turn := r.begin(history)
	if learnt, err := turn.Overflowed(t.Context(), 0, 0); err != nil || learnt.Tokens != 0 || r.calls() != 0 {
		t.Fatalf("learnt %v, %v, after %d calls", learnt, err, r.calls())
	}
	turn.Sent().Accepted(9100)
	next := r.begin(slices.Concat(history, step(12, "run", 6000)))
	for _, forwarded := range []string{turn.Request().String(), next.Request().String()} {
		wantText(t, forwarded, true, "OUTPUT-0.", "FILE-10.", "CAPTION-11.", "a file stood here")
		wantText(t, forwarded, false, "FILE-11.")
	}
	if !next.WholeFits() {
		t.Error("the file lowered the window")
	}
}

func TestBlamingAFileKeepsTheWindowThatTheConversationHad(t *testing.T) {
	r := newRig(t)
	r.begin(toolLoop(1)).Sent().Overflowed(10_000, 0)
	r.begin(toolLoop(1)).Sent().Accepted(0)
	history := append(toolLoop(1), fileStep(10)...)
	turn := r.begin(history)
	if learnt, err := turn.Overflowed(t.Context(), 0, 0); err != nil || learnt.Tokens != 0 {
		t.Fatalf("learnt %v, %v", learnt, err)
	}
	turn.Sent().Accepted(0)
	if r.begin(slices.Concat(history, step(11, "run", 12_000))).Fits() {
		t.Error("12,000 tokens are thought to fit a window of 10,000")
	}
}

func TestOnlyASmallStepOfTextShowsTheWindow(t *testing.T) {
	for name, c := range map[string]struct {
		history []*responses.Item
		want    int
	}{
		"a small step":    {chat(61), 36_000},
		"a large step":    {chat(70), 0},
		"a file":          {append(chat(60), fileStep(1)...), 0},
		"another history": {unrelated(chat(61)), 0},
	} {
		r := newRig(t)
		r.options.Window = 0
		r.begin(chat(60)).Sent().Accepted(36_000)
		if got := r.begin(c.history).Sent().Overflowed(0, 0).Tokens; got != c.want {
			t.Errorf("%s: learnt %d, want %d", name, got, c.want)
		}
	}
}
