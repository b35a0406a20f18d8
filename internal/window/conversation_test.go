package window_test

import (
	"testing"

	"github.com/turnmend/turnmend/internal/window"
)

func text(size window.Estimated) window.Request { return window.Request{Size: size, Text: size} }

// verdicts gives the first letter of each, for a text that grows by 600 tokens a turn.
func verdicts(c *window.Conversation, counts ...int) string {
	var letters []byte
	for turn, count := range counts {
		letters = append(letters, "nwsc"[c.Accepted(text(window.Estimated(3000+600*turn)), count, 0).Verdict])
	}
	return string(letters)
}

func TestCountsAreJudgedByHowTheyGrow(t *testing.T) {
	for name, c := range map[string]struct {
		counts []int
		want   string
	}{
		"true counts":                 {[]int{3000, 3600, 4200, 4800, 5400}, "wwwww"},
		"a server that cuts":          {[]int{3000, 3600, 4200, 4190, 4200}, "wwwnc"},
		"and drops uneven messages":   {[]int{3000, 3600, 4200, 3300, 3900, 4000}, "wwwnnc"},
		"no counts":                   {[]int{0, 0, 0, 0}, "nnnn"},
		"a constant":                  {[]int{2000, 2000, 2000, 2000, 2000}, "wnsnn"},
		"cached tokens are left out":  {[]int{3000, 3600, 4200, 620, 610, 600, 615}, "wwwwwww"},
		"a cached prompt is left out": {[]int{3000, 3600, 4200, 3300, 3900, 4500, 5100}, "wwwnnww"},
	} {
		t.Run(name, func(t *testing.T) { same(t, verdicts(new(window.Conversation), c.counts...), c.want) })
	}
}

func TestACutLeavesTheWindowThatTheCountsStoppedAt(t *testing.T) {
	var c window.Conversation
	verdicts(&c, 3000, 3600, 4200)
	same(t, c.MayBeCut(text(4800), 0), false)
	c.Accepted(text(4800), 4190, 0)
	same(t, c.MayBeCut(text(5400), 0), true)
	c.Accepted(text(5400), 4200, 0)
	same(t, c.Overflowed(text(5400), window.Refusal{}), window.Window{Tokens: 4200, Source: window.Accepted})
}

func TestOneCountOfAServerThatCutsCanTell(t *testing.T) {
	for name, c := range map[string]struct {
		size, largest window.Estimated
		count         int
		want          window.Verdict
		held          bool
	}{
		"far below":                      {2000, 900, 2100, window.Whole, false},
		"at the window":                  {7500, 500, 8100, window.Cut, true},
		"dense text, a message short":    {6500, 1100, 6750, window.Cut, true},
		"one large message went":         {7000, 6900, 8, window.Cut, true},
		"near, with room for any":        {7000, 100, 7500, window.Whole, true},
		"a window larger than was said":  {7500, 500, 9000, window.Whole, true},
		"a tokenizer that is economical": {5000, 2000, 3600, window.Whole, false},
	} {
		t.Run(name, func(t *testing.T) {
			var conversation window.Conversation
			r := window.Request{Size: c.size, Text: c.size, High: c.size * 13 / 10, LargestOld: c.largest, CutsSilently: true}
			same(t, conversation.MayBeCut(r, 8192), c.held)
			same(t, conversation.Accepted(r, c.count, 8192).Verdict, c.want)
		})
	}
}

func TestAReplyIsHeldByTheCountsOfATokenizerThatIsDenserThanTheHighEstimate(t *testing.T) {
	request := func(size window.Estimated) window.Request {
		return window.Request{Size: size, Text: size, High: size * 12 / 10, LargestOld: 130, CutsSilently: true}
	}
	var c window.Conversation
	c.Accepted(request(600), 2400, 4096)
	same(t, c.MayBeCut(request(730), 4096), false)
	c.Accepted(request(860), 3440, 4096)
	same(t, c.MayBeCut(request(990), 4096), true)
}

func TestAGuessFallsFasterWhenItFailsAndIsNeverShown(t *testing.T) {
	var c window.Conversation
	same(t, c.Overflowed(text(10_000), window.Refusal{}), window.Window{})
	same(t, c.Limit(0), 9000)
	c.Overflowed(text(10_000), window.Refusal{})
	same(t, c.Limit(0), 9000) // the same request again shows nothing new
	c.Overflowed(text(9000), window.Refusal{})
	same(t, c.Limit(0), 4500)
	same(t, c.Limit(4000), 4000)
	same(t, c.Own(), window.Window{})
}

func TestAStatedLimitRisesWithALargerCount(t *testing.T) {
	var c window.Conversation
	same(t, c.Overflowed(text(5000), window.Refusal{Limit: 8000}), stated(8000))
	if predicted := c.Estimator().Predict(5000); predicted <= c.Limit(0) {
		t.Errorf("the request that overflowed is taken for %d tokens", predicted)
	}
	c.Accepted(text(6000), 8500, 0)
	same(t, c.Own().Tokens, 8500)
}

func TestACountThatRepeatsTheWindowIsACut(t *testing.T) {
	for count, want := range map[int]window.Verdict{8192: window.Cut, 1000: window.Whole} {
		var c window.Conversation
		var got window.Count
		for _, size := range []window.Estimated{5600, 5550} {
			got = c.Accepted(window.Request{Size: size, Text: size, High: 4 * size, LargestOld: 4000, CutsSilently: true}, count, 8192)
		}
		if got.Verdict != want {
			t.Errorf("the second count of %d: got verdict %d, want %d", count, got.Verdict, want)
		}
	}
}

func TestASecondOverflowWithNoCountGoesByTheHighEstimate(t *testing.T) {
	var c window.Conversation
	digits := window.Request{Size: 5000, Text: 5000, High: 20_000, CutsSilently: true}
	for _, want := range []window.Counted{8401, 20_000} {
		c.Overflowed(digits, window.Refusal{Limit: 8000})
		if got := c.Estimator().Predict(digits.Size); got != want {
			t.Errorf("the request is taken for %d tokens, want %d", got, want)
		}
	}
}
