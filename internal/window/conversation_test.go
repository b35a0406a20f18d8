package window_test

import (
	"testing"

	"github.com/turnmend/turnmend/internal/window"
)

func text(size window.Estimated) window.Request { return window.Request{Size: size, Text: size} }

func TestCountsAreJudgedByHowTheyGrow(t *testing.T) {
	var c window.Conversation
	verdict := func(r window.Request, count int) window.Verdict { return c.Accepted(r, count).Verdict }
	same(t, verdict(text(4000), 0), window.NoEvidence)
	same(t, verdict(window.Request{Size: 4000, Unseen: true}, 50_000), window.NoEvidence)
	same(t, verdict(text(4000), 4096), window.Whole)
	same(t, verdict(text(4500), 4096), window.Whole)
	same(t, verdict(text(8000), 4096), window.Cut)
	same(t, verdict(text(9000), 4096), window.StillCut)
	same(t, c.Estimator().Predict(8000), 8192) // by the last count that was whole
	same(t, verdict(window.Request{Size: 2000, Text: 2000, Checkpoint: "short"}, 2000), window.Whole)
}

func TestAGuessFallsFasterWhenItFailsAndIsNeverShown(t *testing.T) {
	var c window.Conversation
	same(t, c.Overflowed(text(10_000), window.Refusal{}), window.Window{})
	same(t, c.Limit(0), 9000)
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
	c.Accepted(text(6000), 8500)
	same(t, c.Own().Tokens, 8500)
}
