package replay

import (
	"bytes"
	"encoding/json"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/responses"
)

// A Counter counts tokens as the simulator does, so that compaction's estimates
// do not judge themselves. It reads each text once, and keeps none.
type Counter struct {
	// Unseen tokens are added to each request, for what a recording leaves out.
	Unseen int
	tokens map[uint64]int // by hash
}

// NewCounter returns a counter that several meters can share.
func NewCounter() *Counter { return &Counter{tokens: map[uint64]int{}} }

// A part is an item, or the instructions and tools of a request.
type part struct {
	hash   uint64
	tokens int
}

func (c *Counter) item(it *responses.Item) part {
	hash := xxh3.HashString(it.Raw())
	if _, known := c.tokens[hash]; !known {
		item, _ := simulator.ParseItem([]byte(it.Raw())) // what is no object counts as an empty one
		c.tokens[hash] = simulator.Tokens(item)
	}
	return part{hash, c.tokens[hash]}
}

// head has the model in its hash, since models share no cache.
func (c *Counter) head(request *responses.Request) part {
	var hash uint64
	for _, field := range []string{"model", "instructions", "tools"} {
		hash = xxh3.HashStringSeed(request.Get(field).Raw(), hash)
	}
	if _, known := c.tokens[hash]; !known {
		var tools bytes.Buffer
		_ = json.Compact(&tools, []byte(request.Get("tools").Raw())) // it fails only if there are none
		c.tokens[hash] = simulator.Tokens(simulator.User(request.Get("instructions").Str() + tools.String()))
	}
	return part{hash, c.tokens[hash] + c.Unseen}
}
