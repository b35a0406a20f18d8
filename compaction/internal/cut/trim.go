package cut

import "slices"

// minTrimmedOutput is the least that trim leaves of an output.
const minTrimmedOutput Tokens = 100

// trim cuts the middle from the largest tool outputs until the items fit a
// size, or no output is large.
func trim(items View, size Tokens) View {
	excess := items.Total() - size
	if excess <= 0 {
		return items
	}
	var outputs []Tokens
	for _, s := range items {
		if hasOutput(s.Item) {
			outputs = append(outputs, s.Tokens)
		}
	}
	return limitOutputs(items, max(commonLimit(outputs, excess), minTrimmedOutput))
}

// commonLimit returns the size to which cutting every larger one frees the excess.
func commonLimit(sizes []Tokens, excess Tokens) Tokens {
	// Take in sizes from the largest down, and share the room equally among them,
	// until the next is within that share and needs no cut.
	slices.Sort(sizes)
	room := -excess
	var limit Tokens
	for at, size := range slices.Backward(sizes) {
		room += size
		limit = room / Tokens(len(sizes)-at)
		if at == 0 || limit >= sizes[at-1] {
			break
		}
	}
	return limit
}

// limitOutputs cuts the middle from each tool output that is over a size.
func limitOutputs(items View, limit Tokens) View {
	limited := slices.Clone(items)
	for at, s := range limited {
		if s.Tokens > limit {
			limited[at] = s.edited(shortenOutput(s.Item, limit))
		}
	}
	return limited
}
