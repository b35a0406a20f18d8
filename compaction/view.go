package compaction

import "github.com/turnmend/turnmend/responses"

// A sizedItem is an item of a view, with its size. A view is what is forwarded
// in place of a history: a checkpoint's items, then the client's newer ones.
type sizedItem struct {
	entry
	tokens estimatedTokens
}

// synthetic sizes an item that we wrote or edited.
func synthetic(it *responses.Item) sizedItem {
	return sizedItem{entry{it, syntheticIndex}, estimateItem(it)}
}

// wholeView returns the view of a history with no checkpoint.
func wholeView(items []*responses.Item) []sizedItem {
	view := make([]sizedItem, len(items))
	for at, it := range items {
		view[at] = sizedItem{entry{it, at}, estimateItem(it)}
	}
	return view
}

// checkpointView returns the view in which a checkpoint stands for the first
// length items. It reuses the sizes in an earlier view of the same items.
func checkpointView(items []*responses.Item, c *checkpoint, length int, earlier []sizedItem) []sizedItem {
	clientItem := func(index int) sizedItem {
		// Indexes rise in both views, so one pass over the earlier one is enough.
		for len(earlier) > 0 && earlier[0].index < index {
			earlier = earlier[1:]
		}
		if len(earlier) > 0 && earlier[0].index == index {
			return earlier[0]
		}
		return sizedItem{entry{items[index], index}, estimateItem(items[index])}
	}
	view := make([]sizedItem, 0, len(c.entries)+len(items)-length)
	for _, e := range c.entries {
		if e.isSynthetic() {
			view = append(view, synthetic(e.item))
		} else {
			view = append(view, clientItem(e.index))
		}
	}
	for index := length; index < len(items); index++ {
		view = append(view, clientItem(index))
	}
	return view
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
