package main

import (
	"github.com/turnmend/turnmend/internal/replay"
	"github.com/turnmend/turnmend/responses"
)

// A tally is what one way of compacting came to.
type tally struct {
	cost        float64 // of input, and of summaries' output
	needed      int     // lines
	lost        int     // lines
	losingTurns int     // turns that lost a line
	cuts        int     // turns that did not extend the one before
	summaries   int
	stalls      int // turns that waited for a summary
	overflows   int // turns over the window
}

func (t *tally) add(other tally) {
	t.cost += other.cost
	t.needed += other.needed
	t.lost += other.lost
	t.losingTurns += other.losingTurns
	t.cuts += other.cuts
	t.summaries += other.summaries
	t.stalls += other.stalls
	t.overflows += other.overflows
}

// addTurn counts a cut, and the lines that the model could no longer see.
func (t *tally) addTurn(c *conversation, given turn, sent *responses.Request, bill replay.Bill) {
	if bill.Rewritten {
		t.cuts++
	}
	t.needed += len(given.needs)
	if lost := c.lost(given, sent.Items()); lost > 0 {
		t.lost += lost
		t.losingTurns++
	}
}

func (t *tally) addMeter(m *replay.Meter) {
	t.cost += m.Cost
	t.summaries += m.Summaries
}
