package responses

import (
	"slices"
	"strings"
)

// An Item is one element of a request's input. Treat its fields as read-only.
type Item struct {
	Value
	Kind   *Kind
	Type   string // as given, or implied by a role or a bare id
	Role   string
	ID     string
	CallID string // what pairs a call with its output
	HasID  bool   // there is an id member, whatever its value
	Origin int    // its index in the client's request; -1 for an item that we made
}

// OwnIDMark is in each id that we give to a response or an item. No provider knows such an id.
const OwnIDMark = "_turnmend"

// NewItem indexes an item that we made. It panics unless raw is JSON.
func NewItem(raw string) *Item {
	item := new(Item)
	item.read(mustScan(raw), -1)
	return item
}

// NewMessage returns a message of plain text.
func NewMessage(role, text string) *Item {
	part := `{"type":"input_text","text":` + Quote(text) + `}`
	if role == "assistant" {
		part = `{"type":"output_text","text":` + Quote(text) + `,"annotations":[]}`
	}
	return NewItem(`{"type":"message","role":` + Quote(role) + `,"content":[` + part + `]}`)
}

func (it *Item) read(v Value, origin int) {
	it.Value = v
	it.Origin = origin
	typed := false
	for member := range v.All() {
		switch member.Key() {
		case "type":
			it.Type = member.Str()
			typed = !member.IsEmpty()
		case "role":
			it.Role = member.Str()
		case "id":
			it.ID = member.Str()
			it.HasID = true
		case "call_id":
			it.CallID = member.Str()
		}
	}
	switch {
	case !typed && it.Role != "":
		it.Type = Message
	case !typed && it.ID != "":
		it.Type = ItemReference
	case it.Type == LocalShellOutput && it.CallID == "":
		it.CallID = it.ID
	}
	it.Kind = kindOf(it.Type)
	if it.Kind.Name != "" {
		it.Type = it.Kind.Name // it is compared often, and this copy is in the processor's cache
	}
}

// Rewritten returns an item with other JSON that stands for this one.
func (it *Item) Rewritten(raw string) *Item {
	item := NewItem(raw)
	item.Origin = it.Origin
	return item
}

// With returns the item with one field set to a value that is JSON already.
func (it *Item) With(key, value string) *Item { return it.Rewritten(Set(it.Raw(), key, value)) }

// Without returns the item without one field.
func (it *Item) Without(key string) *Item {
	if !it.Get(key).Exists() {
		return it
	}
	return it.Rewritten(Delete(it.Raw(), key))
}

// Detachable reports whether the item means the same with no id.
func (it *Item) Detachable() bool {
	return it.Kind.Detachable && !it.isServerSearch()
}

// isServerSearch reports whether the item is half of a tool search that the provider ran.
func (it *Item) isServerSearch() bool {
	return (it.Type == ToolSearchCall || it.Kind.Call == ToolSearchCall) &&
		(it.CallID == "" || it.Get("execution").Str() == "server")
}

// IsCall reports whether the item is a call that the client answers.
func (it *Item) IsCall() bool { return it.Kind.Output != "" && it.CallID != "" && !it.isServerSearch() }

// IsOutput reports whether the item is the client's answer to a call.
func (it *Item) IsOutput() bool { return it.Kind.Call != "" && it.CallID != "" && !it.isServerSearch() }

// IsReasoning reports whether the item is reasoning, or a reference to some.
func (it *Item) IsReasoning() bool {
	return it.Type == Reasoning || it.Type == ItemReference && strings.HasPrefix(it.ID, "rs_")
}

// IsInstruction reports whether the item is a system or developer message.
func (it *Item) IsInstruction() bool {
	return it.Type == Message && (it.Role == "system" || it.Role == "developer")
}

// IsUser reports whether the item is a user's message.
func (it *Item) IsUser() bool { return it.Type == Message && it.Role == "user" }

// ByModel reports whether the model made the item. Clients refer to the
// model's items, so a reference counts. An unknown type counts if it is named
// like a call.
func (it *Item) ByModel() bool {
	switch {
	case it.Type == Message:
		return it.Role == "assistant"
	case it.Kind.Name == "":
		return strings.HasSuffix(it.Type, "_call")
	}
	return it.Kind.ByModel || it.Type == ItemReference || it.isServerSearch()
}

// Blob returns the encrypted content of a reasoning or compaction item.
func (it *Item) Blob() string { return it.Get("encrypted_content").Str() }

// Text returns the words of a message's content or a tool's output, which may
// be a string or a list of parts.
func Text(content Value) string {
	if !content.IsArray() {
		return content.Str()
	}
	var texts []string
	for part := range content.All() {
		for _, key := range [...]string{"text", "refusal", "stdout", "stderr", "logs"} {
			if text := part.Get(key).Str(); text != "" {
				texts = append(texts, text)
			}
		}
	}
	return strings.Join(texts, "\n")
}

// EditParts returns the item with each element of an array field passed
// through edit, which returns the element's new JSON. If none changes, it
// returns the item itself.
func (it *Item) EditParts(field string, edit func(part Value) string) *Item {
	parts := it.Get(field)
	if !parts.IsArray() {
		return it
	}
	var few [4]string
	raws := few[:0]
	changed := false
	for part := range parts.All() {
		raw := edit(part)
		raws = append(raws, raw)
		changed = changed || raw != part.Raw()
	}
	if !changed {
		return it
	}
	return it.With(field, Array(slices.Clone(raws)...))
}
