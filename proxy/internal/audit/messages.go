package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// lostMessage looks for the instructions and the messages that were touched in those that the send has in their place.
func (c *comparison) lostMessage() *Loss {
	instructions := c.asked.Get("instructions")
	instructionsTouched := instructions.Raw() != c.sent.Get("instructions").Raw()
	owed := c.touchedMessages()
	if len(owed) == 0 && !instructionsTouched {
		return nil
	}
	var found pool
	if instructionsTouched {
		found.add(c.sent.Get("instructions"))
	}
	found.addItems(without(c.sent.messages, c.asked.messages))
	if instructionsTouched && !found.holds(instructions) {
		return &Loss{Kind: Instructions}
	}
	// Instructions may have moved to the front, and a pool is searched in order.
	for _, isInstruction := range [...]bool{true, false} {
		for _, it := range owed {
			if it.IsInstruction() == isInstruction && !isResult(it) && !found.holds(contentOf(it)) {
				return lossOf(Message, it)
			}
		}
	}
	return c.lostAnywhere(Message, slices.DeleteFunc(owed, func(it *responses.Item) bool { return !isResult(it) }))
}

// touchedMessages returns the client's messages that must arrive, and that the send does not have as they are.
func (c *comparison) touchedMessages() []*responses.Item {
	if slices.Equal(c.asked.messages, c.sent.messages) {
		return nil
	}
	unread := c.asked.messages
	for _, it := range c.asked.Items()[:c.summarised()] {
		if len(unread) > 0 && it == unread[0] {
			unread = unread[1:]
		}
	}
	return withoutRepeats(without(unread, c.sent.messages), c.asked.messages)
}

// withoutRepeats leaves out each item that has the id and the content of an earlier one in the history.
func withoutRepeats(items, history []*responses.Item) []*responses.Item {
	name := func(it *responses.Item) string { return cmp.Or(it.CallID, it.ID) }
	namesakes := map[string][]*responses.Item{}
	for _, it := range items {
		if name(it) != "" {
			namesakes[name(it)] = nil
		}
	}
	if len(namesakes) == 0 {
		return slices.Clone(items)
	}
	for _, it := range history {
		if group, wanted := namesakes[name(it)]; wanted {
			namesakes[name(it)] = append(group, it)
		}
	}
	var hasher responses.Hasher
	repeats := map[*responses.Item]bool{}
	for _, group := range namesakes {
		if len(group) == 1 {
			continue
		}
		seen := map[responses.Digest]bool{}
		for _, it := range group {
			digest := hasher.Item(it)
			repeats[it] = seen[digest]
			seen[digest] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(it *responses.Item) bool { return repeats[it] })
}

const unknown = -1

// summarised returns how many of the client's first items a summary in the send may have read:
// those before the first that follows it, but never the last step.
func (c *comparison) summarised() int {
	if c.covered != unknown {
		return c.covered
	}
	c.covered = 0
	sent := c.sent.Items()
	for at, it := range slices.Backward(sent) {
		isSummary := it.Role == "assistant" && !c.untouched(it) && strings.Contains(it.Raw(), noteMark)
		if isSummary {
			c.covered = min(c.placeOfFirst(sent[at+1:]), lastStep(c.asked.Items()))
			break
		}
	}
	return c.covered
}

// placeOfFirst returns the index in the client's history of the first of some items that is known
// to come from there, or else that history's length.
func (c *comparison) placeOfFirst(items []*responses.Item) int {
	asked := c.asked.Items()
	if len(items) > 0 && c.untouched(items[0]) {
		return items[0].Origin
	}
	const lookAhead = 8 // keeps the work linear
	for _, it := range items[:min(len(items), lookAhead)] {
		for at, own := range slices.Backward(asked) {
			if own == it || it.Origin >= 0 && own.Origin == it.Origin {
				return at
			}
		}
	}
	if at := slices.IndexFunc(items, c.untouched); at >= 0 {
		return items[at].Origin
	}
	return len(asked)
}
