package kept

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// TemplateTokens is allowed for what a server's chat template adds to a request.
const TemplateTokens = 512

// TokensWithoutParent returns the count that a reply must be over, to show that
// the provider has read the parent which an expanded request still names. It is
// false if no count could show that.
func (l *Lookup) TokensWithoutParent(expanded *responses.Request) (int, bool) {
	if expanded.Get("background").IsTrue() {
		return 0, false
	}
	// The provider has followed this chain before. Its count may shrink a little, as when old reasoning goes.
	if l.ParentWasCounted() {
		return l.chain[0].Counted * 9 / 10, true
	}
	// No token is shorter than a byte.
	return expanded.Size() + TemplateTokens, holdsOnlyText(expanded)
}

// ParentWasCounted reports whether an earlier reply's count has shown that the provider follows this chain.
func (l *Lookup) ParentWasCounted() bool { return l.chain.whole() && l.chain[0].Counted > 0 }

// holdsOnlyText is false if a model may read more than the request's bytes.
func holdsOnlyText(request *responses.Request) bool {
	for tool := range request.Get("tools").All() {
		if !slices.Contains([]string{"function", "custom", "namespace"}, tool.Get("type").Str()) {
			return false
		}
	}
	return request.Get("prompt").IsEmpty() && !slices.ContainsFunc(request.Items(), standsForMore)
}

func standsForMore(it *responses.Item) bool {
	if it.Type == responses.ItemReference || it.Type == responses.Compaction || it.Get("output").IsObject() {
		return true
	}
	for _, field := range [...]string{"content", "output"} {
		for part := range it.Get(field).All() {
			if !part.Get("text").Exists() {
				return true
			}
		}
	}
	return false
}
