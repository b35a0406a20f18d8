package responses

import (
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

	facts *facts // nil unless a Cache knows the item
}

// OwnIDMark is in each id that we give to a response or an item. No provider knows such an id.
const OwnIDMark = "_turnmend"

// NewItem indexes an item that we made. It panics unless raw is JSON.
func NewItem(raw string) *Item {
	item := new(Item)
	v := mustScan(raw)
	item.read(v, shapeOf(v), -1)
	return item
}

// NewMessage returns a message of plain text.
func NewMessage(role, text string) *Item {
	partType := "input_text"
	if role == "assistant" {
		partType = "output_text"
	}
	return NewItem(MessageOf(role, TextPart(partType, Quote(text))))
}

// MessageOf returns the JSON of a message, from that of its parts.
func MessageOf(role string, parts ...string) string {
	return NewObject().Str("type", Message).Str("role", role).Raw("content", Array(parts...)).String()
}

// TextPart returns the JSON of a part whose text is a JSON string already.
func TextPart(partType, quoted string) string {
	part := NewObject().Str("type", partType).Raw("text", quoted)
	if partType == "output_text" {
		part.Raw("annotations", "[]")
	}
	return part.String()
}

// A shape is an item's kind, and the members that its fields are read from. Each
// member is given by its node's distance from the item's, or 0 if it is absent.
type shape struct {
	kind                       uint8 // an index of kinds
	itemType, role, id, callID uint32
}

func shapeOf(item Value) shape {
	var s shape
	for member := range item.All() {
		switch member.Key() {
		case "type":
			s.itemType = member.at - item.at
		case "role":
			s.role = member.at - item.at
		case "id":
			s.id = member.at - item.at
		case "call_id":
			s.callID = member.at - item.at
		}
	}
	switch itemType := item.memberAt(s.itemType); {
	case !itemType.IsEmpty():
		s.kind = kindIndex[itemType.Str()]
	case item.memberAt(s.role).Str() != "":
		s.kind = kindIndex[Message]
	case item.memberAt(s.id).Str() != "":
		s.kind = kindIndex[ItemReference]
	}
	return s
}

func (v Value) memberAt(distance uint32) Value {
	if distance == 0 {
		return Value{}
	}
	return Value{v.doc, v.at + distance}
}

func (it *Item) read(v Value, s shape, origin int) {
	it.Value = v
	it.Origin = origin
	it.Kind = &kinds[s.kind]
	it.Type = it.Kind.Name
	if it.Type == "" {
		it.Type = v.memberAt(s.itemType).Str()
	}
	if s.role != 0 {
		it.Role = v.memberAt(s.role).Str()
	}
	if s.id != 0 {
		it.ID = v.memberAt(s.id).Str()
		it.HasID = true
	}
	if s.callID != 0 {
		it.CallID = v.memberAt(s.callID).Str()
	}
	if it.Type == LocalShellOutput && it.CallID == "" {
		it.CallID = it.ID
	}
}

// Rewritten returns an item with other JSON that stands for this one.
func (it *Item) Rewritten(raw string) *Item {
	item := NewItem(raw)
	item.Origin = it.Origin
	return item
}

// With returns the item with one field set to a value that is JSON already.
func (it *Item) With(key, value string) *Item {
	return it.Rewritten(Edit(it.Value).Raw(key, value).String())
}

// Without returns the item without one field.
func (it *Item) Without(key string) *Item { return it.Edited(Edit(it.Value).Delete(key)) }

// Edited returns the item as an edit of its value has left it: itself, if that changed nothing.
func (it *Item) Edited(edit *Object) *Item {
	if !edit.Changed() {
		return it
	}
	return it.Rewritten(edit.String())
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

// IsTask reports whether the item gives the model something to do: it is a user's
// or an agent's message, or a tool's output that has a name and answers no call.
func (it *Item) IsTask() bool {
	isNamedOutput := it.Kind.Call != "" && it.CallID == "" && !it.Get("name").IsEmpty()
	return it.IsUser() || it.Type == AgentMessage || isNamedOutput
}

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

// EditParts is [MapArray] for one of the item's fields. If no element changes, it returns the item itself.
func (it *Item) EditParts(field string, edit func(part Value) string) *Item {
	parts := it.Get(field)
	if raw := MapArray(parts, edit); raw != parts.Raw() {
		return it.With(field, raw)
	}
	return it
}

// IsImageByID reports whether a part is an image that only the provider's file store holds.
func IsImageByID(part Value) bool {
	return part.Get("type").Str() == "input_image" && !part.Get("file_id").IsEmpty() && part.Get("image_url").IsEmpty()
}

// IsEncryptedAgentMessage reports whether an item is a sub-agent's message that
// OpenAI has encrypted. Other senders put plain text in the same field.
func (it *Item) IsEncryptedAgentMessage() bool {
	if it.Type != AgentMessage {
		return false
	}
	for part := range it.Get("content").All() {
		if part.Get("encrypted_content").HasPrefix("gAAAA") {
			return true
		}
	}
	return false
}

// NewestStep returns where the model's last run of items starts.
func NewestStep(items []*Item) int {
	at := len(items)
	for at > 0 && !items[at-1].ByModel() {
		at--
	}
	for at > 0 && items[at-1].ByModel() {
		at--
	}
	return at
}
