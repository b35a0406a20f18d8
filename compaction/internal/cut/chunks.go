package cut

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/turnmend/turnmend/responses"
)

const minChunkSize Tokens = 128

// Chunks portion a head out to requests that any provider takes: they need no
// tool's definition, and no item of another request.
type Chunks struct {
	unread View
	size   Tokens
}

// NewChunks starts at the beginning of a head, with chunks of at most a size.
func NewChunks(head View, size Tokens) *Chunks {
	size = max(size, minChunkSize)
	return &Chunks{fitForChunks(portableItems(head), size), size}
}

// More reports whether a chunk is left.
func (c *Chunks) More() bool { return len(c.unread) > 0 }

// Current returns the first chunk that is left, and how much of the head it holds.
func (c *Chunks) Current() ([]*responses.Item, Tokens) {
	chunk := c.current()
	return selfContained(chunk), chunk.Total()
}

// Advance moves past the current chunk.
func (c *Chunks) Advance() { c.unread = c.unread[len(c.current()):] }

// Halve makes the current chunk and all later ones smaller, and reports whether it could.
func (c *Chunks) Halve() bool {
	if c.size <= minChunkSize {
		return false
	}
	c.size = max(min(c.size, c.current().Total())/2, minChunkSize)
	c.unread = fitForChunks(c.unread, c.size)
	return true
}

func (c *Chunks) current() View { return c.unread[:chunkLength(c.unread, c.size)] }

// portableItems returns the head as a portable request can carry it. Reasoning
// is left out, unless an item_reference later in its run may need it.
func portableItems(head View) View {
	var out View
	referenceFollows := false
	for _, s := range slices.Backward(head) {
		it := s.Item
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
func portableItem(s Entry) (Entry, bool) {
	it := s.Item
	switch {
	case it.Type == responses.ItemReference || it.Type == responses.Compaction:
		return s, true // only the provider can read these
	case it.Type == responses.AgentMessage:
		return s, true
	case holdsState(it):
		return Entry{}, false
	case !it.Detachable():
		return asPlainMessage(it), true
	case it.Get("caller").Exists():
		return Synthetic(it.Without("caller")), true
	}
	return s, true
}

// asPlainMessage returns an assistant's message that quotes an item's JSON, less its id and attachments.
func asPlainMessage(it *responses.Item) Entry {
	return Synthetic(responses.NewMessage("assistant", toolRecord+recordOf(it)))
}

const toolRecord = "[turnmend: the record of a tool's use]\n"

func recordOf(it *responses.Item) string {
	it = it.Without("id")
	switch {
	case it.Type == responses.ImageCall:
		return it.Without("result").Raw()
	case it.Kind.Call == responses.ComputerCall:
		return it.Without("output").Raw() // a screenshot
	case isUnknownOutput(it) && it.Get("output").IsObject():
		return it.With("output", withoutAttachments(it.Get("output"))).Raw()
	}
	return it.EditParts("output", func(part responses.Value) string {
		var m measure
		m.add(part)
		if m.content != 0 {
			return responses.Quote(anAttachment)
		}
		return part.Raw()
	}).Raw()
}

const anAttachment = "[an attachment]"

// withoutAttachments returns an object with a note for each member that holds an attachment.
func withoutAttachments(object responses.Value) string {
	edit := responses.NewObject()
	for member := range object.All() {
		var m measure
		m.addMember(object, member)
		if m.content != 0 {
			edit.Str(member.Key(), anAttachment)
		} else {
			edit.Raw(member.Key(), member.Raw())
		}
	}
	return edit.String()
}

// fitForChunks makes every item fit a chunk with room to spare. Long outputs are
// cut in the middle. Messages and calls are split, so that none is dropped unread.
func fitForChunks(items View, size Tokens) View {
	if items.Total() <= size {
		return items
	}
	var fitted View
	for _, s := range limitOutputs(items, max(size/8, minTrimmedOutput)) {
		fitted = append(fitted, split(s, size/2)...)
	}
	return fitted
}

// split returns an item that is over a size as several messages.
func split(s Entry, size Tokens) View {
	it := s.Item
	opaque := it.Type == responses.Compaction || it.Type == responses.ItemReference || it.IsReasoning()
	if s.Tokens <= size || opaque {
		return View{s}
	}
	role := "assistant"
	var text string
	switch {
	case it.IsTask():
		role = "user"
		text = taskText(it)
	case it.Type == responses.Message:
		role = cmp.Or(it.Role, "user")
		text = responses.Text(it.Get("content"))
	default:
		text = toolRecord + recordOf(it)
	}
	if text == "" {
		return View{s}
	}
	var messages View
	for text != "" {
		end := min(len(text), max(size-itemTokens, 1).bytes())
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		messages = append(messages, Synthetic(responses.NewMessage(role, text[:end])))
		text = text[end:]
	}
	return messages
}

// chunkLength returns how many of the items go into the next chunk, which is one
// request's share of a long summary: whole steps if one fits, and at least one item.
func chunkLength(unread View, size Tokens) int {
	length := 1
	room := size - unread[0].Tokens
	for length < len(unread) && unread[length].Tokens <= room {
		room -= unread[length].Tokens
		length++
	}
	for length < len(unread) && mayNeedReasoning(unread[length].Item) {
		length++
	}
	if length == len(unread) {
		return length
	}
	cuts := cutPoints(unread[:length+1])
	return cmp.Or(cuts[len(cuts)-1], length)
}

// mayNeedReasoning reports whether an item is a reference that may be valid only after the reasoning before it.
func mayNeedReasoning(it *responses.Item) bool {
	return it.Type == responses.ItemReference && !it.IsReasoning()
}

// selfContained returns a chunk's items. A call or an output whose partner is in
// another chunk would be rejected, so it becomes a plain message.
func selfContained(chunk View) []*responses.Item {
	calls := map[string]bool{}
	outputs := map[string]bool{}
	for _, s := range chunk {
		calls[s.Item.CallID] = calls[s.Item.CallID] || s.Item.IsCall()
		outputs[s.Item.CallID] = outputs[s.Item.CallID] || s.Item.IsOutput()
	}
	items := chunk.Items()
	for at, it := range items {
		if it.CallID != "" && calls[it.CallID] != outputs[it.CallID] {
			items[at] = asPlainMessage(it).Item
		}
	}
	return items
}
