package diagnostics

import (
	"iter"
	"strings"
)

// BestMatch returns the name that covers a model: its own, or else the longest
// that ends in * and is a prefix of it.
func BestMatch(names iter.Seq[string], model string) (best string, found bool) {
	for name := range names {
		if name == model {
			return name, true
		}
		prefix, isPrefix := strings.CutSuffix(name, "*")
		if isPrefix && len(name) > len(best) && strings.HasPrefix(model, prefix) {
			best = name
		}
	}
	return best, best != ""
}
