package main

import (
	"encoding/json"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/internal/replay"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/simulator/workload"
	"github.com/turnmend/turnmend/responses"
)

// A conversation is a workload that has been read once, to be replayed many times.
type conversation struct {
	head    *responses.Request // with no input
	turns   []turn
	quoted  lineIndex           // the quotable lines of every reply
	lines   map[uint64][]string // by hash of an item's JSON
	counter *replay.Counter
}

type turn struct {
	send, reply []*responses.Item
	needs       []string // the lines that the reply repeats from the history
}

func prepare(given workload.Conversation) (*conversation, error) {
	headJSON := given.Request(nil, true)
	head, err := responses.Parse(string(headJSON))
	if err != nil {
		return nil, err
	}
	c := &conversation{head: head, quoted: lineIndex{}, lines: map[uint64][]string{}, counter: replay.NewCounter()}
	for _, t := range given.Turns {
		lines := quotableLines(t.Reply)
		for _, line := range lines {
			c.quoted.add(line)
		}
		c.turns = append(c.turns, turn{send: newItems(t.Send), reply: newItems(t.Reply), needs: lines})
	}

	// Of the quotable lines, keep those that only the history can have supplied.
	inHead := c.quoted.find(texts(parse(headJSON), framing))
	seen := map[string]bool{}
	for i := range c.turns {
		t := &c.turns[i]
		c.markLines(seen, t.send)
		t.needs = slices.DeleteFunc(t.needs, func(line string) bool { return !seen[line] || slices.Contains(inHead, line) })
		c.markLines(seen, t.reply)
	}
	return c, nil
}

// parse decodes an object that is known to be JSON.
func parse(raw []byte) map[string]any {
	item, _ := simulator.ParseItem(raw)
	return item
}

func newItems(raws []json.RawMessage) []*responses.Item {
	items := make([]*responses.Item, len(raws))
	for i, raw := range raws {
		items[i] = responses.NewItem(string(raw))
	}
	return items
}

// quotableLines returns each quotable line of a reply once.
func quotableLines(reply []json.RawMessage) []string {
	var lines []string
	for _, raw := range reply {
		item := parse(raw)
		if item["type"] == "reasoning" {
			continue
		}
		for _, text := range texts(item, framing) {
			lines = append(lines, quotable(text)...)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// markLines adds to a set the quoted lines that the items hold.
func (c *conversation) markLines(set map[string]bool, items []*responses.Item) {
	for _, it := range items {
		for _, line := range c.linesOf(it) {
			set[line] = true
		}
	}
}

// lost counts the lines that a turn needs and the items do not hold.
func (c *conversation) lost(t turn, items []*responses.Item) int {
	if len(t.needs) == 0 {
		return 0
	}
	visible := map[string]bool{}
	c.markLines(visible, items)
	lost := 0
	for _, line := range t.needs {
		if !visible[line] {
			lost++
		}
	}
	return lost
}

// linesOf returns the lines that an item holds and some reply quotes.
func (c *conversation) linesOf(it *responses.Item) []string {
	hash := xxh3.HashString(it.Raw())
	if _, known := c.lines[hash]; !known {
		c.lines[hash] = c.quoted.find(texts(parse([]byte(it.Raw())), framing))
	}
	return c.lines[hash]
}
