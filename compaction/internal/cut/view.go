// Package cut decides how a history is made shorter: what is hidden, trimmed,
// kept beside a summary and listed in its ledger. It does no I/O, and the same
// input always gives the same result.
//
// A [View] is a history with the size of each item. A [Plan] makes a shorter
// view from one, and [Chunks] portion one out for a model to summarise.
package cut

import "github.com/turnmend/turnmend/responses"

// A View is what is forwarded in place of a history: a checkpoint's items,
// then the client's newer ones.
type View []Entry

// An Entry is an item of a view, with its size.
type Entry struct {
	Item    *responses.Item
	Index   int // in the client's history; negative for a synthetic item
	Tokens  Tokens
	Content Content
}

const syntheticIndex = -1

// NewView returns the view of a history with no checkpoint.
func NewView(items []*responses.Item) View {
	view := make(View, len(items))
	for at, it := range items {
		view[at] = sized(it, at)
	}
	return view
}

// Total returns the view's size.
func (view View) Total() (sum Tokens) {
	for _, s := range view {
		sum += s.Tokens
	}
	return sum
}

// Items returns the view's items.
func (view View) Items() []*responses.Item {
	items := make([]*responses.Item, len(view))
	for at, s := range view {
		items[at] = s.Item
	}
	return items
}

func sized(it *responses.Item, index int) Entry {
	tokens, content := measureItem(it)
	return Entry{it, index, tokens, content}
}

// Synthetic returns the entry of an item that we wrote or edited.
func Synthetic(it *responses.Item) Entry { return sized(it, syntheticIndex) }

// IsSynthetic reports whether we wrote or edited the item.
func (s Entry) IsSynthetic() bool { return s.Index == syntheticIndex }

// edited returns s if it already holds the item, and else the item as a synthetic one.
func (s Entry) edited(it *responses.Item) Entry {
	if it == s.Item {
		return s
	}
	return Synthetic(it)
}
