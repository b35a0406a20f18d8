package compaction_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
)

const smallWindow = 6000

func lastQuestion(r *rig) string {
	items := r.requests[len(r.requests)-1].Items()
	return responses.Text(items[len(items)-1].Get("content"))
}

func answering(text string) func(context.Context, *responses.Request) (string, error) {
	return func(context.Context, *responses.Request) (string, error) { return completed(say(text).Raw()), nil }
}

// withShortNotes returns a rig whose small window has a summary with some notes, and a ledger.
func withShortNotes(t *testing.T, problems string) (*rig, func(turns int) []*responses.Item) {
	r := newRig(t)
	r.options.Window = smallWindow
	history := func(turns int) []*responses.Item { return slices.Insert(chat(turns), 1, step(0, "run", 10)...) }
	r.reply = answering("## Problems found\n" + problems + "\n## Open tasks\nMend the oven before the shop opens.\n## Rules\nUse no salt in any of the loaves.\n" +
		"## Progress\nThe goal is a hundred loaves. The first forty are baked and sold, and the next twenty are in the oven now.")
	r.advance(history(7))
	wantText(t, lastQuestion(r), true, "## Problems found")
	return r, history
}

func TestShortNotesAreAddedTo(t *testing.T) {
	r, history := withShortNotes(t, "The flour is damp.")
	r.reply = answering("## New problems\nThe yeast is old.\n## New open tasks\nNone\n## Progress\nKneaded.")
	r.advance(history(13))
	wantText(t, lastQuestion(r), true, "## New problems", "do not repeat them")
	sent := r.forwards(history(14))
	wantText(t, sent, true, "The flour is damp.", "The yeast is old.")
	for _, once := range []string{"no longer fits", "The flour is damp.", "[turnmend: commands that were run"} {
		if count := strings.Count(sent, once); count != 1 {
			t.Errorf("%q stands %d times", once, count)
		}
	}
}

func TestShortNotesAreWrittenAnew(t *testing.T) {
	for name, c := range map[string]struct {
		problems    string
		checksShape bool
	}{
		"when they are full": {long("flour", 800), true},
		"when nothing would tell a refusal from an addition": {"The flour is damp.", false},
	} {
		t.Run(name, func(t *testing.T) {
			r, history := withShortNotes(t, c.problems)
			r.options.CheckShape = c.checksShape
			r.reply = nil
			r.advance(history(13))
			wantText(t, lastQuestion(r), true, "## Problems found")
			wantText(t, r.forwards(history(14)), false, "Mend the oven")
		})
	}
}

func TestEarlierNotesOutlastAnAdditionOfTheWrongShape(t *testing.T) {
	r, history := withShortNotes(t, "The flour is damp.")
	r.reply = answering("## Problems found\nThe yeast is old.\n## Open tasks\nMend the oven before the shop opens.\n## Progress\nKneaded.")
	r.advance(history(13))
	wantText(t, lastQuestion(r), true, "## Problems found")
	sent := r.forwards(history(14))
	wantText(t, sent, true, "The flour is damp.", "The yeast is old.")
	if count := strings.Count(sent, "Mend the oven"); count != 1 {
		t.Errorf("what was copied stands %d times", count)
	}
}

func TestEachChunkAddsToShortNotes(t *testing.T) {
	r, history := withShortNotes(t, "The flour is damp.")
	r.reply = func(context.Context, *responses.Request) (string, error) {
		return completed(say(fmt.Sprintf("## New problems\nCHUNK-%d.\n## New open tasks\nNone\n## Progress\nKneaded.", r.calls())).Raw()), nil
	}
	r.fit(history(24))
	wantText(t, r.forwards(history(25)), true, "The flour is damp.", "CHUNK-2.", "CHUNK-3.", "CHUNK-4.")
	if count := strings.Count(r.requests[1].String(), "The flour is damp."); count != 1 {
		t.Errorf("the first chunk shows the notes %d times", count)
	}
	wantText(t, r.requests[1].String(), true, "Answer 6.")
}

func TestARefusalIsNoAddition(t *testing.T) {
	r, history := withShortNotes(t, "The flour is damp.")
	r.reply = answering("I cannot do that.")
	r.advance(history(13))
	if outcome := r.outcomes[len(r.outcomes)-1]; outcome == compaction.Committed {
		t.Error("it was committed")
	}
	wantText(t, r.forwards(history(14)), true, "The flour is damp.", "Answer 8.")
}

func TestNotesInTheClientsHistoryAreNotAddedTo(t *testing.T) {
	r, history := withShortNotes(t, "The flour is damp.")
	items := r.begin(history(8)).Request().Items()
	notes := items[slices.IndexFunc(items, func(it *responses.Item) bool { return strings.Contains(it.Raw(), "no longer fits") })]
	r.advance(slices.Insert(chat(7), 4, responses.NewItem(notes.Raw()))) // they do not stand for the turns before them
	wantText(t, r.requests[1].String(), true, "The flour is damp.")
	wantText(t, lastQuestion(r), false, "## New problems")
}

func TestALoopIsCutOutOfTheNotes(t *testing.T) {
	r, history := withShortNotes(t, "The flour is damp. "+strings.Repeat("It is in the sack. It is wet. ", 200))
	wantText(t, r.forwards(history(8)), true, `The flour is damp. It is in the sack. It is in the sack. It is wet. \n## Open tasks`)
}
