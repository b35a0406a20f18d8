package chatreply

import (
	"slices"
	"strconv"

	"github.com/turnmend/turnmend/responses"
)

const (
	outputTextEvents  = "response.output_text"
	contentPartEvents = "response.content_part"
)

// A partKind is a type of part that a message can have.
type partKind struct{ name, key, events string }

var (
	outputText = &partKind{"output_text", "text", outputTextEvents}
	refusal    = &partKind{"refusal", "refusal", "response.refusal"}
)

func (k *partKind) json(words string) string {
	part := responses.NewObject().Str("type", k.name).Raw(k.key, words)
	if k == outputText {
		part.Raw("annotations", "[]").Raw("logprobs", "[]")
	}
	return part.String()
}

// A message is the reply's words, in at most one part of each kind.
type message struct {
	item
	parts []*part
}

type part struct {
	text
	kind *partKind
}

func (m *message) add(e *events, kind *partKind, words responses.Value) {
	if hasText(words) {
		e.extend(&m.partFor(e, kind).text, words.Raw())
	}
}

func (m *message) partFor(e *events, kind *partKind) *part {
	if at := slices.IndexFunc(m.parts, func(p *part) bool { return p.kind == kind }); at >= 0 {
		return m.parts[at]
	}
	if !m.isAnnounced() {
		m.item = e.newItem("msg")
		e.addItem(responses.EventItemAdded, m.item, m.json(inProgress, nil))
	}
	p := &part{kind: kind}
	p.open(kind.events, m.item, `,"content_index":`+strconv.Itoa(len(m.parts)))
	e.addAbout(&p.text, contentPartEvents, ".added", "part", kind.json(`""`))
	m.parts = append(m.parts, p)
	return p
}

// finish ends the parts, and returns the item.
func (m *message) finish(e *events, status string) string {
	content := make([]string, len(m.parts))
	for at, p := range m.parts {
		words := p.json()
		content[at] = p.kind.json(words)
		e.addAbout(&p.text, p.family, ".done", p.kind.key, words)
		e.addAbout(&p.text, contentPartEvents, ".done", "part", content[at])
	}
	return m.json(status, content)
}

func (m *message) json(status string, content []string) string {
	return responses.NewObject().Str("id", m.id).Str("type", responses.Message).Str("status", status).
		Str("role", "assistant").Raw("content", responses.Array(content...)).String()
}
