package main

import (
	"errors"
	"fmt"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/replay"
)

const tableHead = `| Conversations | Window | Did not fit | Cost, × client-side | × client-side, cached | Cost with no compaction | Needed lines | Lost lines | Turns that lose one | Cuts | Summaries | Stalls |
|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|`

const tableNotes = `
Counts in brackets are the client-side summariser's. "Cached" is the same client with its summary request read from the cache.
A conversation with a turn that the engine could not make fit is left out of the rest of its row.`

// A row compares the engine with the baselines, on one corpus at one window.
type row struct {
	corpus corpus
	window int
	unfit  int // conversations, which are in none of the tallies

	engine, client, cachedClient, never tally
}

func compare(c corpus, window int, settings compaction.Settings) (row, error) {
	r := row{corpus: c, window: window}
	for _, conversation := range c.conversations {
		result, err := throughEngine(conversation, window, settings)
		if errors.Is(err, replay.ErrUnfit) {
			r.unfit++
			continue
		}
		if err != nil {
			return row{}, err
		}
		r.engine.add(result)
		r.client.add(clientSide(conversation, window, uncachedSummary))
		r.cachedClient.add(clientSide(conversation, window, cachedSummary))
		r.never.add(clientSide(conversation, window, noCompaction))
	}
	return r, nil
}

func (r row) String() string {
	start := fmt.Sprintf("| %s | %gk | %d of %d |", r.corpus.name, float64(r.window)/1000, r.unfit, len(r.corpus.conversations))
	if r.client.cost == 0 {
		return start + " | | | | | | | | |"
	}
	ours := r.engine
	theirs := r.client
	costs := fmt.Sprintf(" %.3f | %.3f | %.2f (%d turns overflow) |",
		ours.cost/theirs.cost, ours.cost/r.cachedClient.cost, r.never.cost/theirs.cost, r.never.overflows)
	counts := fmt.Sprintf(" %d | %d (%d) | %d (%d) | %d (%d) | %d (%d) | %d (%d) |",
		ours.needed, ours.lost, theirs.lost, ours.losingTurns, theirs.losingTurns,
		ours.cuts, theirs.cuts, ours.summaries, theirs.summaries, ours.stalls, theirs.stalls)
	return start + costs + counts
}
