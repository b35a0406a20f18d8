package main

import (
	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/replay"
	"github.com/turnmend/turnmend/responses"
)

// throughEngine replays a conversation. It stops with replay.ErrUnfit at a turn that stays over the window.
func throughEngine(c *conversation, window int, settings compaction.Settings) (tally, error) {
	meter := replay.NewMeter(c.counter)
	engine, err := replay.New(meter, settings, responses.Profile{})
	if err != nil {
		return tally{}, err
	}
	defer engine.Close()

	var result tally
	var history []*responses.Item
	for _, t := range c.turns {
		history = append(history, t.send...)
		sent, err := engine.Turn(c.head.WithItems(history), window)
		if err != nil {
			return tally{}, err
		}
		result.addTurn(c, t, sent.Request, sent.Bill)
		result.stalls += sent.Stalls
		history = append(history, t.reply...)
	}
	result.addMeter(meter)
	return result, nil
}
