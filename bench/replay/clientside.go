package main

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// clientSide replays today's practice: at 90% of a limit, stop, summarise with
// no tools and so with no cache, and keep the user's and developer's messages.
// With a limit of 0 it never compacts, and is billed as if the window were endless.
func clientSide(c *conversation, window, limit int, result *tally) {
	m := newMeter(c, result)
	var history []*responses.Item
	for _, t := range c.turns {
		history = append(history, t.send...)
		if size, _, _ := m.measure(c.head.WithItems(history)); limit > 0 && size > limit*9/10 {
			summary := responses.NewMessage("assistant", m.summary(c.head.Without("tools").WithItems(history), window))
			history = append(slices.DeleteFunc(history, func(it *responses.Item) bool { return !it.IsUser() && !it.IsInstruction() }), summary)
			result.stalls++
		}
		if m.turn(t, c.head.WithItems(history)) > window {
			result.overflows++
		}
		history = append(history, t.reply...)
	}
}
