package compaction

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// minTrimmedOutput is the least that trim leaves of an output.
const minTrimmedOutput estimatedTokens = 100

// trim cuts the middle from the largest tool outputs until the items fit a
// size, or no output is large.
func trim(items []sizedItem, size estimatedTokens) []sizedItem {
	var outputs []estimatedTokens
	for _, s := range items {
		if trimmable(s) {
			outputs = append(outputs, s.tokens)
		}
	}
	room := size - total(items)
	if room >= 0 {
		return items
	}
	// Take in outputs from the largest down, and share the room equally among them,
	// until the next output is within that share and needs no cut.
	slices.Sort(outputs)
	var limit estimatedTokens
	for at, output := range slices.Backward(outputs) {
		room += output
		sharers := len(outputs) - at
		limit = room / estimatedTokens(sharers)
		if at == 0 || limit >= outputs[at-1] {
			break
		}
	}
	return limitOutputs(items, max(limit, minTrimmedOutput))
}

func trimmable(s sizedItem) bool { return s.item.Kind.Call != "" && !s.item.Kind.HoldsState }

// limitOutputs cuts the middle from each tool output that is over a size.
func limitOutputs(items []sizedItem, limit estimatedTokens) []sizedItem {
	limited := slices.Clone(items)
	for at, s := range limited {
		if !trimmable(s) || s.tokens <= limit {
			continue
		}
		share := float64(limit-itemTokens) / float64(s.tokens)
		cut := func(text string) string {
			return responses.CutMiddle(text, max(int(float64(len(text))*share), minMaskedOutput))
		}
		if it := editOutput(s.item, cut, false); it != s.item {
			limited[at] = synthetic(it)
		}
	}
	return limited
}
