package replay

import (
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// Prices, in plain input tokens.
const (
	ReadPrice   = 0.1 // of input from the cache
	WritePrice  = 1.25
	OutputPrice = 6
)

// A summary takes a twentieth of the window, within these bounds. Compaction
// refuses one that is very short.
const (
	minSummaryTokens = 150
	maxSummaryTokens = 3000
)

// A Meter bills requests as a provider would whose prefix cache never expires.
type Meter struct {
	Cost      float64 // of input, and of summaries' output
	Summaries int

	counter  *Counter
	cache    map[uint64]bool // by the hash of a prefix
	lastTurn uint64          // the hash of that whole request

	// The request that was measured last. The next mostly repeats it.
	items []*responses.Item
	parts []part // its head, and then each item
}

// NewMeter returns a meter with an empty cache.
func NewMeter(counter *Counter) *Meter {
	return &Meter{counter: counter, cache: map[uint64]bool{}, parts: make([]part, 1)}
}

// A Bill is for the input of one request.
type Bill struct {
	Tokens, Cached int
	Rewritten      bool // it does not extend the turn before
}

// measure returns the parts of a request. They are valid until the next call.
func (m *Meter) measure(request *responses.Request) []part {
	items := request.Items()
	same := 0
	for same < min(len(items), len(m.items)) && items[same] == m.items[same] {
		same++
	}
	m.items = append(m.items[:same], items[same:]...)
	clear(m.items[len(m.items):cap(m.items)]) // an item keeps its whole request in memory
	m.parts = m.parts[:1+same]
	m.parts[0] = m.counter.head(request)
	for _, it := range items[same:] {
		m.parts = append(m.parts, m.counter.item(it))
	}
	return m.parts
}

// Size returns the tokens of a request's input.
func (m *Meter) Size(request *responses.Request) (tokens int) {
	for _, p := range m.measure(request) {
		tokens += p.tokens
	}
	return tokens
}

// bill charges for a request and caches it. It also returns the request's hash.
func (m *Meter) bill(request *responses.Request) (b Bill, hash uint64) {
	b.Rewritten = m.lastTurn != 0
	for _, p := range m.measure(request) {
		b.Tokens += p.tokens
		hash = (hash^p.hash)*0x9e3779b97f4a7c15 + 1
		if hash == m.lastTurn {
			b.Rewritten = false
		}
		if m.cache[hash] {
			b.Cached = b.Tokens
		} else {
			m.cache[hash] = true
		}
	}
	m.Cost += float64(b.Cached)*ReadPrice + float64(b.Tokens-b.Cached)*WritePrice
	return b, hash
}

// Turn bills a turn's request.
func (m *Meter) Turn(request *responses.Request) Bill {
	b, hash := m.bill(request)
	m.lastTurn = hash
	return b
}

// Summary bills a summary request, and returns filler of a realistic size and shape.
func (m *Meter) Summary(request *responses.Request, window int) string {
	m.bill(request)
	tokens := min(max(window/20, minSummaryTokens), maxSummaryTokens)
	m.Summaries++
	m.Cost += float64(tokens) * OutputPrice
	const fiveTokens = "A stand-in summary "
	const headings = "Goal: \nDone: \nState: \nNext steps: work\n# New problems found\n# New open tasks\n# Progress: to work" // as long as five of those
	return headings + strings.Repeat(fiveTokens, tokens/5-5)
}
