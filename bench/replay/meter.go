package main

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// Prices, in plain input tokens.
const (
	readPrice   = 0.1
	writePrice  = 1.25
	outputPrice = 6
)

// A summary takes a twentieth of the window, within these bounds. The engine
// refuses one that is very short.
const (
	minSummaryTokens = 150
	maxSummaryTokens = 3000
)

// A tally is what one way of compacting came to.
type tally struct {
	cost        float64 // of input, and of summaries' output
	needed      int     // lines
	lost        int     // lines
	losingTurns int     // turns that lost a line
	cuts        int     // turns that did not extend the one before
	summaries   int
	stalls      int // turns that waited for a summary
	overflows   int // turns over the window
}

func (t *tally) add(other tally) {
	t.cost += other.cost
	t.needed += other.needed
	t.lost += other.lost
	t.losingTurns += other.losingTurns
	t.cuts += other.cuts
	t.summaries += other.summaries
	t.stalls += other.stalls
	t.overflows += other.overflows
}

// A meter bills one conversation as a provider with a prefix cache would.
type meter struct {
	tally
	conversation *conversation
	cache        map[uint64]bool
	previous     uint64 // the chain hash of the last turn's request
}

func newMeter(c *conversation) *meter {
	return &meter{conversation: c, cache: map[uint64]bool{}}
}

// parts returns the facts of a request's head, and then of each item.
func (m *meter) parts(request *responses.Request) []*facts {
	parts := []*facts{m.conversation.factsOfHead(request)}
	for _, it := range request.Items() {
		parts = append(parts, m.conversation.factsOf(it))
	}
	return parts
}

func (m *meter) size(request *responses.Request) (tokens int) {
	for _, part := range m.parts(request) {
		tokens += part.tokens
	}
	return tokens
}

// bill charges for a request and caches it. It returns the request's size, and
// a hash of each of its prefixes.
func (m *meter) bill(request *responses.Request) (tokens int, chain []uint64) {
	var hash uint64
	cached := 0
	for _, part := range m.parts(request) {
		tokens += part.tokens
		hash = (hash^part.hash)*0x9e3779b97f4a7c15 + 1
		chain = append(chain, hash)
		if m.cache[hash] {
			cached = tokens
		} else {
			m.cache[hash] = true
		}
	}
	m.cost += float64(cached)*readPrice + float64(tokens-cached)*writePrice
	return tokens, chain
}

// turn bills a turn, and counts a cut and the lines that the model could no longer see.
func (m *meter) turn(t turn, request *responses.Request) (tokens int) {
	tokens, chain := m.bill(request)
	if m.previous != 0 && !slices.Contains(chain, m.previous) {
		m.cuts++
	}
	m.previous = chain[len(chain)-1]
	m.needed += len(t.needs)
	if lost := m.conversation.lost(t, request.Items()); lost > 0 {
		m.lost += lost
		m.losingTurns++
	}
	return tokens
}

// summary bills a summary request, and returns filler of a realistic size that holds no needed line.
func (m *meter) summary(request *responses.Request, window int) string {
	m.bill(request)
	tokens := min(max(window/20, minSummaryTokens), maxSummaryTokens)
	m.summaries++
	m.cost += float64(tokens) * outputPrice
	const fiveTokens = "Work so far, noted "
	const headings = "Goal: \nDone: \nState: \nNext steps: work" // as long as two of those
	return headings + strings.Repeat(fiveTokens, tokens/5-2)
}
