package compaction

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/turnmend/turnmend/responses"
)

// portableItems returns the head as a portable request can carry it. Reasoning
// is left out, unless an item_reference later in its run may need it.
func portableItems(head []sizedItem) []sizedItem {
	var out []sizedItem
	referenceFollows := false
	for _, s := range slices.Backward(head) {
		it := s.item
		if it.IsReasoning() {
			if referenceFollows {
				out = append(out, s)
			}
			referenceFollows = false
			continue
		}
		if portable, ok := portableItem(s); ok {
			out = append(out, portable)
		}
		referenceFollows = it.ByModel() && (referenceFollows || it.Type == responses.ItemReference)
	}
	slices.Reverse(out)
	return out
}

// portableItem returns a form of an item that needs no tool's definition and no
// other item's id. It reports false if the item is to be left out.
func portableItem(s sizedItem) (sizedItem, bool) {
	it := s.item
	switch {
	case it.Type == responses.ItemReference || it.Type == responses.Compaction:
		return s, true // only the provider can read these
	case it.Kind.Name == "" || it.Kind.HoldsState:
		return sizedItem{}, false
	case it.Type == responses.ImageCall:
		return asPlainMessage(it.Without("result")), true
	case !it.Detachable():
		return asPlainMessage(it), true
	case it.Get("caller").Exists():
		return synthetic(it.Without("caller")), true
	}
	return s, true
}

// asPlainMessage returns an assistant's message that quotes an item's JSON, less its id and attachments.
func asPlainMessage(it *responses.Item) sizedItem {
	if it.Kind.Call == responses.ComputerCall {
		it = it.Without("output") // a screenshot
	}
	it = editOutput(it.Without("id"), func(text string) string { return text }, true)
	return synthetic(responses.NewMessage("assistant", "[turnmend: the record of a tool's use]\n"+it.Raw()))
}

// splitProse turns each message or call that is over a size into several
// messages or a shorter call, so that no prose is dropped unread.
func splitProse(items []sizedItem, size estimatedTokens) []sizedItem {
	var split []sizedItem
	for _, s := range items {
		if s.tokens <= size {
			split = append(split, s)
			continue
		}
		if s.item.IsCall() {
			m := masker{listed: map[string]bool{}}
			split = append(split, synthetic(m.maskArguments(s.item)))
			continue
		}
		split = append(split, splitMessage(s, size)...)
	}
	return split
}

// splitMessage returns a message's text as messages of about a size. Any other item comes back whole.
func splitMessage(s sizedItem, size estimatedTokens) []sizedItem {
	text := responses.Text(s.item.Get("content"))
	if s.item.Type != responses.Message || text == "" {
		return []sizedItem{s}
	}
	var messages []sizedItem
	for text != "" {
		end := min(len(text), max(size-itemTokens, 1).bytes())
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		messages = append(messages, synthetic(responses.NewMessage(s.item.Role, text[:end])))
		text = text[end:]
	}
	return messages
}

// chunkLength returns how many of the items go into the next chunk, which is one
// request's share of a long summary: whole steps if one fits, and at least one item.
func chunkLength(unread []sizedItem, size estimatedTokens) int {
	length := 1
	room := size - unread[0].tokens
	for length < len(unread) && unread[length].tokens <= room {
		room -= unread[length].tokens
		length++
	}
	for length < len(unread) && unread[length].item.Type == responses.ItemReference && !unread[length].item.IsReasoning() {
		length++ // it may need the reasoning before it
	}
	if length == len(unread) {
		return length
	}
	cuts := cutPoints(unread[:length+1])
	return cmp.Or(cuts[len(cuts)-1], length)
}

// selfContained returns a chunk's items. A call or an output whose partner is in
// another chunk would be rejected, so it becomes a plain message.
func selfContained(chunk []sizedItem) []*responses.Item {
	calls := map[string]bool{}
	outputs := map[string]bool{}
	for _, s := range chunk {
		calls[s.item.CallID] = calls[s.item.CallID] || s.item.IsCall()
		outputs[s.item.CallID] = outputs[s.item.CallID] || s.item.IsOutput()
	}
	items := itemsOf(chunk)
	for at, it := range items {
		if it.CallID != "" && calls[it.CallID] != outputs[it.CallID] {
			items[at] = asPlainMessage(it).item
		}
	}
	return items
}
