package compaction

import "slices"

// minTrimmedOutput is the least that trim leaves of an output.
const minTrimmedOutput estimatedTokens = 100

// trim cuts the middle from the largest tool outputs until the items fit a
// size, or no output is large.
func trim(items []sizedItem, size estimatedTokens) []sizedItem {
	excess := total(items) - size
	if excess <= 0 {
		return items
	}
	var outputs []estimatedTokens
	for _, s := range items {
		if hasOutput(s.item) {
			outputs = append(outputs, s.tokens)
		}
	}
	return limitOutputs(items, max(commonLimit(outputs, excess), minTrimmedOutput))
}

// commonLimit returns the size to which cutting every larger one frees the excess.
func commonLimit(sizes []estimatedTokens, excess estimatedTokens) estimatedTokens {
	// Take in sizes from the largest down, and share the room equally among them,
	// until the next is within that share and needs no cut.
	slices.Sort(sizes)
	room := -excess
	var limit estimatedTokens
	for at, size := range slices.Backward(sizes) {
		room += size
		limit = room / estimatedTokens(len(sizes)-at)
		if at == 0 || limit >= sizes[at-1] {
			break
		}
	}
	return limit
}

// limitOutputs cuts the middle from each tool output that is over a size.
func limitOutputs(items []sizedItem, limit estimatedTokens) []sizedItem {
	limited := slices.Clone(items)
	for at, s := range limited {
		if s.tokens > limit {
			limited[at] = s.edited(shortenOutput(s.item, limit))
		}
	}
	return limited
}
