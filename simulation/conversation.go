package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// A style is how a client refers to what went before.
type style string

const (
	wholeHistory style = "whole history"
	chain        style = "chain"
	reference    style = "reference"
	socket       style = "socket"
)

// A conversation is one client's side of things.
type conversation struct {
	name     string
	tenant   int
	style    style
	settings request // with no input
	random   *rand.Rand
	marks    *marker
	window   int

	now, before position
	inline      int // the items before this one are sent in full, since a reference missed
	line        line
}

// A position is a conversation just after a reply.
type position struct {
	history []item
	reply   []item // the end of history
	parent  string
	lapses  int // the world's, when the proxy could keep that reply
}

// A turn is what a client adds to its conversation, and asks of that one reply.
type turn struct {
	items   []item
	forced  bool   // it demands a call
	awkward []tool // on offer too
}

func drawConversation(random *rand.Rand, name string, tenants, window int, marks *marker) *conversation {
	c := &conversation{
		name: name, tenant: random.IntN(tenants), style: pick(random, wholeHistory, chain, reference, socket),
		random: rand.New(rand.NewPCG(random.Uint64(), 0)), marks: marks, window: window,
	}
	c.settings = request{
		Model: "m", Instructions: "You run a depot. " + marks.next(fromInstructions),
		Reasoning: reasoning{pick(random, "", "low", "high")},
		Stream:    !oneIn(random, 3) || c.style == socket,
		Store:     pick(random, nil, new(true)),
	}
	needsStore := c.style == chain || c.style == reference
	if oneIn(random, 2) && !needsStore {
		c.settings.Store = new(false)
	}
	for _, toolType := range []string{toolFunction, toolCustom, toolNamespace, toolPatch} {
		if oneIn(random, 2) {
			c.settings.Tools = append(c.settings.Tools, newTool(toolType, marks))
		}
	}
	return c
}

func (c *conversation) String() string {
	return fmt.Sprintf("%s (tenant %d, %s, stream %t, store %t)", c.name, c.tenant, c.style, c.settings.Stream, c.settings.stores())
}

// compose draws the next turn. Now and then the user takes the last one back, which forks the history.
func (c *conversation) compose() turn {
	if oneIn(c.random, 15) {
		c.now = c.before
	}
	t := turn{items: c.answerCalls()}
	if interrupted := oneIn(c.random, 10); interrupted || t.items == nil {
		t.items = c.speak()
	}
	if len(c.settings.Tools) > 0 {
		t.forced = oneIn(c.random, 20)
		if oneIn(c.random, 30) {
			parse := newFunction("parse", awkward+c.marks.next(fromTool))
			t.awkward = []tool{{Type: toolNamespace, Name: "labels", Description: "Tools for labels.", Members: []tool{parse}}}
		}
	}
	return t
}

// text is at most a fifth of the window, so that every turn can be made to fit.
func (c *conversation) text(from source) string {
	return padded(c.random, c.marks.next(from), c.window/pick(c.random, 200, 200, 20, 10, 5))
}

func (c *conversation) answerCalls() (outputs []item) {
	for _, call := range c.now.reply {
		if !call.isCall() {
			continue
		}
		output := item{Type: call.Type + outputSuffix, CallID: call.CallID, Output: flatText(c.text(fromOutput))}
		if call.Type == typePatchCall {
			output.Status = "completed"
		}
		outputs = append(outputs, output)
	}
	return outputs
}

func (c *conversation) speak() (items []item) {
	if len(c.now.history) == 0 {
		items = append(items, message("user", "Every conversation starts with these words."))
	}
	if oneIn(c.random, 8) {
		items = append(items, message("developer", "Heavy parcels go low. "+c.marks.next(fromDeveloper)))
	}
	switch c.random.IntN(12) {
	case 0:
		items = append(items, item{Type: typeAgentMessage, Author: "/root", Recipient: "/root/porter", Content: message("user", c.text(fromTask)).Content})
	case 1:
		items = append(items, item{Type: typeFunctionCall + outputSuffix, Name: "dispatch", Output: flatText(c.text(fromTask))})
	default:
		items = append(items, message("user", c.text(fromUser)))
	}
	switch c.random.IntN(20) {
	case 0, 1:
		items = append(items, item{Type: typeUpdate, Reasoning: reasoning{pick(c.random, "low", "medium", "high")}})
	case 2:
		added := newFunction(fmt.Sprint("extra", *c.marks), "Does another job. "+c.marks.next(fromTool))
		items = append(items, item{Type: typeUpdate, Tools: toolChange{Add: []addedTool{{added}}}})
	}
	return items
}

// meant returns a turn as a request that names nothing.
func (c *conversation) meant(t turn) request {
	r := c.settings
	r.Input = slices.Concat(c.now.history, t.items)
	r.Tools = slices.Concat(r.Tools, t.awkward)
	if t.forced {
		r.ToolChoice = "required"
	}
	return r
}

// spelt returns a turn in the client's style.
func (c *conversation) spelt(t turn) request {
	r := c.meant(t)
	switch c.style {
	case chain, socket:
		if c.now.parent != "" {
			r.Parent, r.Input = c.now.parent, t.items
		}
	case reference:
		for at := c.inline; at < len(r.Input); at++ {
			if it := r.Input[at]; it.ID != "" && !it.isCall() {
				r.Input[at] = item{Type: typeReference, ID: it.ID}
			}
		}
	}
	return r
}

// forget makes the next request carry the whole history. It reports whether the last one did not.
func (c *conversation) forget() bool {
	chained := (c.style == chain || c.style == socket) && c.now.parent != ""
	referred := c.style == reference && c.inline < len(c.now.history)
	c.now.parent, c.inline = "", len(c.now.history)
	return chained || referred
}

func (c *conversation) accept(t turn, got received) {
	c.before = c.now
	c.now = position{history: slices.Concat(c.now.history, t.items, got.items), reply: got.items, parent: got.response.ID}
}
