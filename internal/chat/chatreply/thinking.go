package chatreply

import (
	"cmp"
	"strings"

	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/responses"
)

const summaryPartEvents = "response.reasoning_summary_part"

// thinking is the reply's one reasoning item. Its text is shown as a summary, which more clients read than content.
type thinking struct {
	item
	field      thought.Field
	shown      text
	signature  string // of a thinking part
	extra      string // the message's extra_content
	blocks     []*block
	latest     map[blockKey]*block
	signedSize int // bytes of all but the text
}

// take reads the members of a delta that hold reasoning. Some providers send the same words in two.
func (t *thinking) take(e *events, delta responses.Value, isWhole bool) {
	isShown := t.add(e, thought.ReasoningContent, delta.Get(string(thought.ReasoningContent))) ||
		t.add(e, thought.Reasoning, delta.Get(string(thought.Reasoning)))
	for piece := range delta.Get(string(thought.Details)).All() {
		if !piece.IsObject() || len(t.blocks) > maxCalls {
			continue
		}
		t.announce(e)
		t.signedSize += len(piece.Raw())
		t.blockFor(piece, isWhole).take(piece)
		if !isShown {
			t.add(e, thought.Details, piece.Get(wordsKeyOf(piece)))
		}
	}
	t.sign(e, &t.extra, delta.Get(thought.ExtraContent))
}

// takePart reads a part of the content whose type is thinking.
func (t *thinking) takePart(e *events, part responses.Value) {
	words := part.Get("thinking")
	t.add(e, thought.Content, words)
	for inner := range words.All() {
		t.add(e, thought.Content, inner.Get("text"))
	}
	if signature := part.Get("signature"); !signature.IsEmpty() {
		t.field = thought.Content
		t.sign(e, &t.signature, signature)
	}
}

// add reports whether there were words.
func (t *thinking) add(e *events, field thought.Field, words responses.Value) bool {
	if !hasText(words) {
		return false
	}
	t.announce(e)
	t.field = cmp.Or(t.field, field)
	if t.shown.family == "" {
		t.shown.open("response.reasoning_summary_text", t.item, `,"summary_index":0`)
		e.addAbout(&t.shown, summaryPartEvents, ".added", "part", responses.TextPart("summary_text", `""`))
	}
	e.extend(&t.shown, words.Raw())
	return true
}

// sign keeps a signature, if there is one. That alone is worth an item.
func (t *thinking) sign(e *events, kept *string, signature responses.Value) {
	if !signature.IsEmpty() {
		t.announce(e)
		t.signedSize += len(signature.Raw()) - len(*kept)
		*kept = strings.Clone(signature.Raw())
	}
}

func (t *thinking) announce(e *events) {
	if !t.isAnnounced() {
		t.item = e.newItem("rs")
		e.addItem(responses.EventItemAdded, t.item, t.object().String())
	}
}

// finish ends the summary, and returns the item with its blob.
func (t *thinking) finish(e *events, calls []thought.Call, owner thought.Owner) string {
	whole := thought.Thought{Field: t.field, Text: t.shown.json(), Signature: t.signature, Extra: t.extra, Calls: calls}
	if len(t.blocks) > 0 {
		blocks := make([]string, len(t.blocks))
		for at, b := range t.blocks {
			blocks[at] = b.json()
		}
		whole.Field = thought.Details
		whole.Blocks = responses.Array(blocks...)
	}
	object := t.object()
	if t.shown.family != "" {
		part := responses.TextPart("summary_text", whole.Text)
		e.addAbout(&t.shown, t.shown.family, ".done", "text", whole.Text)
		e.addAbout(&t.shown, summaryPartEvents, ".done", "part", part)
		object.Raw("summary", responses.Array(part))
	}
	return object.Raw("encrypted_content", thought.Encode(whole, owner)).String()
}

func (t *thinking) object() *responses.Object {
	return responses.NewObject().Str("id", t.id).Str("type", responses.Reasoning).Raw("summary", "[]")
}
