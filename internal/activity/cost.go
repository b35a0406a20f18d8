package activity

import (
	"maps"
	"slices"
)

// A Cost is the sum for one model on one upstream, on one basis, since the start.
type Cost struct {
	Upstream, Model, Basis string
	Tokens, Currency       float64
	// Bills counts the turns and summaries in the sum, and Priced those that had a price.
	Bills, Priced int
}

type costKey struct{ upstream, model, basis string }

// RecordCost adds c to its sum. Its names must come from a closed set.
func (l *Log) RecordCost(c Cost) {
	key := costKey{c.Upstream, c.Model, c.Basis}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.costs == nil {
		l.costs = map[costKey]Cost{}
	}
	sum := l.costs[key]
	c.Tokens += sum.Tokens
	c.Currency += sum.Currency
	c.Bills += sum.Bills
	c.Priced += sum.Priced
	l.costs[key] = c
}

// Costs returns the sums, in no order.
func (l *Log) Costs() []Cost {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.costs))
}
