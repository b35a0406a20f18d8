package main

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/simulator/workload"
	"github.com/turnmend/turnmend/responses"
)

// Prices, in plain input tokens.
const (
	readPrice   = 0.1
	writePrice  = 1.25
	outputPrice = 6
)

var fileName = regexp.MustCompile(`\b[\w-]{3,}\.(?:go|md|ts|js|json|yaml|yml|toml|sh|py|txt|mod)\b`)

// A tally is what one way of compacting came to.
type tally struct {
	cost                                     float64 // of input, and of summaries' output
	lost, cuts, summaries, stalls, overflows int
}

type conversation struct {
	head  *responses.Request // with no input
	turns []turn
	facts map[uint64]*facts // by hash of the item's JSON
}

type turn struct {
	send, reply []*responses.Item
	needs       []string // file names that the reply's calls use, and that had been seen
}

// facts are the simulator's view of an item, so that the engine's estimates do not judge themselves.
type facts struct {
	hash   uint64
	tokens int
	text   string
}

func prepare(given workload.Conversation) (*conversation, error) {
	head, err := responses.Parse(string(given.Request(nil, true)))
	c := &conversation{head: head, facts: map[uint64]*facts{}}
	known := map[string]bool{}
	read := func(raws []json.RawMessage) (items []*responses.Item, names, used []string) {
		for _, raw := range raws {
			it := responses.NewItem(string(raw))
			found := fileName.FindAllString(c.factsOf(it).text, -1)
			items = append(items, it)
			names = append(names, found...)
			if it.IsCall() {
				used = append(used, found...)
			}
		}
		return items, names, used
	}
	for _, t := range given.Turns {
		send, seen, _ := read(t.Send)
		for _, name := range seen {
			known[name] = true
		}
		reply, said, used := read(t.Reply)
		slices.Sort(used)
		c.turns = append(c.turns, turn{send, reply, slices.DeleteFunc(slices.Compact(used), func(name string) bool { return !known[name] })})
		for _, name := range said {
			known[name] = true
		}
	}
	return c, err
}

func (c *conversation) factsOf(it *responses.Item) *facts {
	hash := xxh3.HashString(it.Raw())
	if c.facts[hash] == nil {
		item, _ := simulator.ParseItem([]byte(it.Raw())) // it was indexed, so it is JSON
		c.facts[hash] = &facts{hash, simulator.Tokens(item), item.Text()}
	}
	return c.facts[hash]
}

// A meter bills one conversation as a provider with a prefix cache would.
type meter struct {
	*conversation
	*tally
	cache    map[uint64]bool
	previous uint64 // the chain hash of the last turn's request
}

func newMeter(c *conversation, t *tally) *meter {
	return &meter{conversation: c, tally: t, cache: map[uint64]bool{}}
}

// measure returns a request's size and the chain hash after each item, the head first.
func (m *meter) measure(request *responses.Request) (tokens, cached int, chain []uint64) {
	head := responses.NewItem(string(simulator.User(request.Get("instructions").Str() + request.Get("tools").Raw()).JSON()))
	var hash uint64
	for _, it := range slices.Concat([]*responses.Item{head}, request.Items()) {
		f := m.factsOf(it)
		tokens += f.tokens
		hash = (hash^f.hash)*0x9e3779b97f4a7c15 + 1
		chain = append(chain, hash)
		if m.cache[hash] {
			cached = tokens
		}
	}
	return tokens, cached, chain
}

func (m *meter) bill(request *responses.Request) (tokens int, chain []uint64) {
	tokens, cached, chain := m.measure(request)
	m.cost += float64(cached)*readPrice + float64(tokens-cached)*writePrice
	for _, hash := range chain {
		m.cache[hash] = true
	}
	return tokens, chain
}

// turn bills a turn, and counts a cut and the names that the model could no longer see.
func (m *meter) turn(t turn, request *responses.Request) (tokens int) {
	tokens, chain := m.bill(request)
	if m.previous != 0 && !slices.Contains(chain, m.previous) {
		m.cuts++
	}
	m.previous = chain[len(chain)-1]
	for _, name := range t.needs {
		if !slices.ContainsFunc(request.Items(), func(it *responses.Item) bool { return strings.Contains(m.factsOf(it).text, name) }) {
			m.lost++
		}
	}
	return tokens
}

// summary bills a summary request, and returns a summary of a realistic size that holds no file name.
func (m *meter) summary(request *responses.Request, window int) string {
	m.bill(request)
	tokens := min(3000, window/20)
	m.summaries++
	m.cost += float64(tokens) * outputPrice
	return strings.Repeat("note", tokens*19/20)
}
