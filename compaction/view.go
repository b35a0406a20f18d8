package compaction

import "github.com/turnmend/turnmend/responses"

// A sizedItem is an item of a view, with its size. A view is what is forwarded
// in place of a history: a checkpoint's items, then the client's newer ones.
type sizedItem struct {
	entry
	tokens  estimatedTokens
	content content
}

func sized(it *responses.Item, index int) sizedItem {
	tokens, content := measureItem(it)
	return sizedItem{entry{it, index}, tokens, content}
}

// synthetic sizes an item that we wrote or edited.
func synthetic(it *responses.Item) sizedItem { return sized(it, syntheticIndex) }

// edited returns s if it already holds the item, and else the item as a synthetic one.
func (s sizedItem) edited(it *responses.Item) sizedItem {
	if it == s.item {
		return s
	}
	return synthetic(it)
}

// wholeView returns the view of a history with no checkpoint.
func wholeView(items []*responses.Item) []sizedItem {
	view := make([]sizedItem, len(items))
	for at, it := range items {
		view[at] = sized(it, at)
	}
	return view
}

// checkpointView returns the view in which a checkpoint stands for the first length
// items of a whole view. The first uncut items were written before it came into use.
func checkpointView(whole []sizedItem, c *checkpoint, length, uncut int) []sizedItem {
	view := make([]sizedItem, 0, len(c.entries)+len(whole)-length)
	for _, e := range c.entries {
		if e.isSynthetic() {
			view = append(view, synthetic(e.item))
		} else {
			view = append(view, whole[e.index])
		}
	}
	view = append(view, whole[length:]...)
	dropVoidSignatures(view, uncut)
	return view
}

// dropVoidSignatures removes Anthropic's signatures from the reasoning that was
// written before a cut and follows it. Each is bound to all that came before it.
func dropVoidSignatures(view []sizedItem, uncut int) {
	afterCut := false
	for at, s := range view {
		if s.index >= uncut {
			return
		}
		afterCut = afterCut || s.index != at
		if afterCut && s.item.Type == responses.Reasoning {
			view[at].item = s.item.Without("signature")
		}
	}
}

func total(view []sizedItem) (sum estimatedTokens) {
	for _, s := range view {
		sum += s.tokens
	}
	return sum
}

func itemsOf(view []sizedItem) []*responses.Item {
	items := make([]*responses.Item, len(view))
	for at, s := range view {
		items[at] = s.item
	}
	return items
}
