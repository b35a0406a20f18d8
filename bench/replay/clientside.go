package main

import (
	"slices"

	"github.com/turnmend/turnmend/internal/replay"
	"github.com/turnmend/turnmend/responses"
)

// A baseline is what a client does about its window without a proxy.
type baseline int

const (
	uncachedSummary baseline = iota // leaves the tools out of its summary request, as Codex does, and so misses the cache
	cachedSummary                   // keeps them, and reads the history from the cache
	noCompaction                    // is billed as if the window were endless
)

// clientSide replays today's practice: at 90% of the window, stop, summarise,
// and keep the user's and developer's messages.
func clientSide(c *conversation, window int, client baseline) tally {
	m := replay.NewMeter(c.counter)
	summaryHead := c.head
	if client == uncachedSummary {
		summaryHead = c.head.Without("tools")
	}
	var result tally
	var history []*responses.Item
	for _, t := range c.turns {
		history = append(history, t.send...)
		if client != noCompaction && m.Size(c.head.WithItems(history)) > window*9/10 {
			summary := responses.NewMessage("assistant", m.Summary(summaryHead.WithItems(history), window))
			history = slices.DeleteFunc(history, func(it *responses.Item) bool { return !it.IsUser() && !it.IsInstruction() })
			history = append(history, summary)
			result.stalls++
		}
		request := c.head.WithItems(history)
		bill := m.Turn(request)
		result.addTurn(c, t, request, bill)
		if bill.Tokens > window {
			result.overflows++
		}
		history = append(history, t.reply...)
	}
	result.addMeter(m)
	return result
}
