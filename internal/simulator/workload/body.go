package workload

import (
	"encoding/json"
	"slices"
)

// Options choose the kind of Body.
type Options struct {
	// Repair makes the first run, and every tenth after it, lose its reasoning
	// item, so that the other items' ids must be detached.
	Repair bool
	Stream bool
}

// Body returns a ToolHeavy request of about size bytes, with about 530 items a
// megabyte. It ends with a user's message, and holds at least one run, so it is
// never much under 3 KB.
func Body(seed uint64, size int, o Options) []byte {
	g := newGenerator(seed, ToolHeavy)
	c, input := g.open(min(8000, size/16))
	room := size - len(c.Request(input, o.Stream))
	const slack = 3000 // room for the smallest steps
	for runs := 0; runs == 0 || room > slack; {
		shown := g.files
		reply, next := g.step(true)
		if o.Repair && runs%10 == 0 {
			reply = reply[1:]
		}
		items := slices.Concat(reply, next)
		if length(items) > max(room, slack) {
			g.files = shown
			continue
		}
		input = append(input, items...)
		room -= length(items)
		runs++
	}
	const framing = 150
	return c.Request(append(input, client("user", g.prose(max(1, room-framing)))), o.Stream)
}

func length(items []json.RawMessage) (n int) {
	for _, item := range items {
		n += len(item) + len(",")
	}
	return n
}
