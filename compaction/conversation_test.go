package compaction_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/compaction"
	windows "github.com/turnmend/turnmend/internal/window"
	"github.com/turnmend/turnmend/responses"
)

// unrelated returns a history with another first message.
func unrelated(history []*responses.Item) []*responses.Item {
	return slices.Concat([]*responses.Item{user("Another topic.")}, history[1:])
}

func TestARatioBelongsToOneConversation(t *testing.T) {
	r := newRig(t)
	estimate := r.begin(chat(10)).Result().Before
	other := r.begin(unrelated(chat(10))).Result().Before
	r.begin(chat(10)).Sent().Accepted(2 * estimate)
	if got := r.begin(chat(10)).Result().Before; got != 2*estimate {
		t.Errorf("the conversation is taken for %d tokens, want %d", got, 2*estimate)
	}
	if got := r.begin(unrelated(chat(10))).Result().Before; got != other {
		t.Errorf("another is taken for %d tokens, want %d", got, other)
	}
}

func TestACountThatIncludesAFileGivesNoRatioOrSize(t *testing.T) {
	r := newRig(t)
	history := append(chat(5), responses.NewItem(`{"role":"user","content":[{"type":"input_file","file_id":"file_1"}]}`))
	estimate := r.begin(history).Result().Before
	count := r.begin(history).Sent().Accepted(3 * estimate)
	if got := r.begin(history).Result().Before; got != estimate || count.Verdict != windows.NoEvidence {
		t.Errorf("%d tokens became %d, and the verdict is %d", estimate, got, count.Verdict)
	}
}

func TestALowerWindowBelongsToOneConversationForADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		turn := r.begin(chat(12))
		if learnt, err := turn.Overflowed(t.Context(), 6000, 0); err != nil || learnt.Tokens != 6000 {
			t.Fatalf("learnt %v, %v", learnt, err)
		}
		turn.Sent().Accepted(0)
		r.wantMethod(unrelated(chat(13)), "")
		time.Sleep(23 * time.Hour)
		r.wantMethod(chat(13), compaction.Summary)
		if r.begin(chat(13)).WholeFits() {
			t.Error("the lower window was forgotten early")
		}
		time.Sleep(2 * time.Hour)
		r.wantMethod(chat(13), "")
	})
}

func TestTheSameFirstMessageUnderOtherInstructionsIsAnotherConversation(t *testing.T) {
	r := newRig(t)
	r.begin(chat(0)).Sent().Accepted(0)
	long := responses.NewMessage("developer", strings.Repeat("rule", 5000))
	r.begin(slices.Concat([]*responses.Item{long}, chat(0))).Sent().Overflowed(4000, 0)
	if turn := r.begin(chat(7)); !turn.Fits() || !turn.Continues() {
		t.Errorf("it fits: %v; it continues: %v", turn.Fits(), turn.Continues())
	}
}

func TestCountsThatStopGrowingShowTruncation(t *testing.T) {
	for name, c := range map[string]struct {
		limit int
		want  []int
	}{
		"a server that reads 4096 tokens": {4096, []int{9, 10, 11, 12, 13, 14, 15}},
		"a server that reads it all":      {window, nil},
	} {
		r := newRig(t)
		var reported []int
		for turns := 1; turns < 16; turns++ {
			if r.begin(chat(turns)).Sent().Accepted(min(600*turns, c.limit)).Verdict == windows.Cut {
				reported = append(reported, turns)
			}
		}
		if !slices.Equal(reported, c.want) {
			t.Errorf("%s: reported at turns %v, want %v", name, reported, c.want)
		}
		if size := r.begin(chat(16)).Result().Before; size < 9000 {
			t.Errorf("%s: 9,600 tokens are taken for %d", name, size)
		}
	}
}

func TestAHistoryContinuesOnlyIfItRepeatsARequestAndGoesOn(t *testing.T) {
	reminded := func(turns int, text string) []*responses.Item { return append(chat(turns), user(text)) }
	for name, c := range map[string]struct {
		first, second []*responses.Item
		want          bool
	}{
		"the next turn":            {chat(5), chat(6), true},
		"a retry":                  {chat(5), chat(5), false},
		"another user's message":   {chat(5), reminded(5, "And this."), false},
		"a sliding window":         {chat(5), chat(6)[2:], false},
		"a new first message":      {chat(5), unrelated(chat(6)), false},
		"a passing reminder":       {reminded(5, "It is noon."), reminded(6, "It is one."), true},
		"a rewritten last message": {append(chat(5)[:10], user("Question 5, at noon.")), chat(6), true},
	} {
		r := newRig(t)
		first := r.begin(c.first)
		first.Sent().Accepted(0)
		if got := r.begin(c.second).Continues(); got != c.want || first.Continues() {
			t.Errorf("%s: got %v and then %v", name, first.Continues(), got)
		}
	}
}

func TestAClientWithAPassingReminderKeepsItsRatioAndCheckpoint(t *testing.T) {
	r := newRig(t)
	first := append(chat(10), user("It is noon."))
	r.begin(first).Sent().Accepted(12_000)
	r.advance(first)
	r.wantMethod(append(chat(11), user("It is one.")), compaction.Summary)
}
