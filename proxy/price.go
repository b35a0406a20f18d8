package proxy

import "github.com/turnmend/turnmend/responses"

// A Price is for a million tokens. All of an operator's prices are in one currency.
type Price struct {
	Input, Cached, Output float64
}

// usualPrice is in input tokens. Uncached input costs more than one, since it is written to the cache.
var usualPrice = Price{Input: 1.25, Cached: 0.1, Output: 6}

// currency returns what a usage costs.
func (p Price) currency(usage responses.Usage) float64 { return p.times(usage) / 1e6 }

// tokens returns what a usage costs in input tokens. A price that is
// missing, or whose input is free, counts as the usual one.
func (p Price) tokens(usage responses.Usage) float64 {
	if p.Input == 0 {
		return usualPrice.times(usage)
	}
	return p.times(usage) / p.Input
}

func (p Price) times(usage responses.Usage) float64 {
	input := max(usage.Input, 0)
	cached := min(max(usage.Cached, 0), input)
	return float64(input-cached)*p.Input + float64(cached)*p.Cached + float64(max(usage.Output, 0))*p.Output
}
