package proxy

import (
	"cmp"

	"github.com/turnmend/turnmend/responses"
)

// A Price is for a million tokens. All of an operator's prices are in one currency.
type Price struct {
	Input, Cached, Output float64
	// CacheWrite is for input that the provider says it wrote to its cache. 0 means 1.25 times Input.
	CacheWrite float64
}

// usualWrite is what a write to the cache costs, in input tokens.
const usualWrite = 1.25

// UsualPrice returns the weights of a model that has no price, in input tokens.
func UsualPrice() Price { return Price{Input: 1, Cached: 0.1, CacheWrite: usualWrite, Output: 6} }

// currency returns what a usage costs.
func (p Price) currency(usage responses.Usage) float64 { return p.times(usage) / 1e6 }

// tokens returns what a usage costs in input tokens. A price that is
// missing, or whose input is free, counts as the usual one.
func (p Price) tokens(usage responses.Usage) float64 {
	if p.Input != 0 {
		return p.times(usage) / p.Input
	}
	if !usage.CountsWrites {
		usage.Written = usage.Input // all that was not read from the cache is taken to be written to it
	}
	return UsualPrice().times(usage)
}

func (p Price) times(usage responses.Usage) float64 {
	input := max(usage.Input, 0)
	cached := min(max(usage.Cached, 0), input)
	written := min(max(usage.Written, 0), input-cached)
	writePrice := cmp.Or(p.CacheWrite, usualWrite*p.Input)
	return float64(input-cached-written)*p.Input + float64(cached)*p.Cached + float64(written)*writePrice + float64(max(usage.Output, 0))*p.Output
}
