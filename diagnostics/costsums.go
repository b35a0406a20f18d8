package diagnostics

import (
	"maps"
	"slices"
)

// A CostSum is the sum for one model on one upstream, on one basis and for one kind of purchase, since the start.
type CostSum struct {
	Upstream, Model  string
	Basis            Basis
	For              Purchase
	Input            int
	Tokens, Currency float64
	// Bills counts the turns and summaries in the sum, and Priced those that had a price.
	Bills, Priced int
}

type costKey struct {
	upstream, model string
	basis           Basis
	purchase        Purchase
}

// recordCost adds c to its sum. Its names must come from a closed set.
func (a *Activity) recordCost(c CostSum) {
	key := costKey{c.Upstream, c.Model, c.Basis, c.For}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.costs == nil {
		a.costs = map[costKey]CostSum{}
	}
	sum := a.costs[key]
	c.Input += sum.Input
	c.Tokens += sum.Tokens
	c.Currency += sum.Currency
	c.Bills += sum.Bills
	c.Priced += sum.Priced
	a.costs[key] = c
}

// Costs returns the sums, in no order.
func (a *Activity) Costs() []CostSum {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Collect(maps.Values(a.costs))
}
