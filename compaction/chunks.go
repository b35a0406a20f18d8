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
	case it.Type == responses.AgentMessage:
		return s, true
	case it.Kind.Name == "" || it.Kind.HoldsState:
		return sizedItem{}, false
	case !it.Detachable():
		return asPlainMessage(it), true
	case it.Get("caller").Exists():
		return synthetic(it.Without("caller")), true
	}
	return s, true
}

// asPlainMessage returns an assistant's message that quotes an item's JSON, less its id and attachments.
func asPlainMessage(it *responses.Item) sizedItem {
	return synthetic(responses.NewMessage("assistant", toolRecord+recordOf(it)))
}

const toolRecord = "[turnmend: the record of a tool's use]\n"

func recordOf(it *responses.Item) string {
	it = it.Without("id")
	switch {
	case it.Type == responses.ImageCall:
		return it.Without("result").Raw()
	case it.Kind.Call == responses.ComputerCall:
		return it.Without("output").Raw() // a screenshot
	}
	return it.EditParts("output", func(part responses.Value) string {
		var m measure
		m.add(part)
		if m.content != 0 {
			return `"[an attachment]"`
		}
		return part.Raw()
	}).Raw()
}

// fitForChunks makes every item fit a chunk with room to spare. Long outputs are
// cut in the middle. Messages and calls are split, so that none is dropped unread.
func fitForChunks(items []sizedItem, size estimatedTokens) []sizedItem {
	if total(items) <= size {
		return items
	}
	var fitted []sizedItem
	for _, s := range limitOutputs(items, max(size/8, minTrimmedOutput)) {
		fitted = append(fitted, split(s, size/2)...)
	}
	return fitted
}

// split returns an item that is over a size as several messages.
func split(s sizedItem, size estimatedTokens) []sizedItem {
	it := s.item
	if s.tokens <= size || it.Type == responses.Compaction || it.Type == responses.ItemReference || it.IsReasoning() {
		return []sizedItem{s}
	}
	role := "assistant"
	var text string
	switch it.Type {
	case responses.Message, responses.AgentMessage:
		role = cmp.Or(it.Role, "user")
		text = responses.Text(it.Get("content"))
	default:
		text = toolRecord + recordOf(it)
	}
	if text == "" {
		return []sizedItem{s}
	}
	var messages []sizedItem
	for text != "" {
		end := min(len(text), max(size-itemTokens, 1).bytes())
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		messages = append(messages, synthetic(responses.NewMessage(role, text[:end])))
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
