package chatreply

import (
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// maxMembers bounds the members of a block that is joined from pieces.
const maxMembers = 64

// A block is an element of reasoning_details, joined from a stream's pieces.
type block struct {
	members  map[string]string // as JSON; the last that says something
	order    []string
	wordsKey string // empty if it has no words
	words    []byte // escaped
	isSigned bool
}

// A blockKey is what the pieces of one block share. A summary and its encrypted form may have one index.
type blockKey struct {
	index     int
	blockType string
}

func wordsKeyOf(piece responses.Value) string {
	if piece.Get("summary").IsString() {
		return "summary"
	}
	return "text"
}

// blockFor returns the block that a piece goes on with, or a new one.
func (t *thinking) blockFor(piece responses.Value, isWhole bool) *block {
	key := blockKey{piece.Get("index").Int(), strings.Clone(piece.Get("type").Str())}
	b := t.latest[key]
	saysMore := hasText(piece.Get(wordsKeyOf(piece))) || hasText(piece.Get("data"))
	goesOn := b != nil && !isWhole && (!b.isSigned || !saysMore)
	if goesOn {
		return b
	}
	if t.latest == nil {
		t.latest = map[blockKey]*block{}
	}
	b = &block{members: map[string]string{}}
	t.latest[key] = b
	t.blocks = append(t.blocks, b)
	return b
}

func (b *block) take(piece responses.Value) {
	for member := range piece.All() {
		key := member.Key()
		had, isKnown := b.members[key]
		if !isKnown && len(b.order) >= maxMembers {
			continue
		}
		if !isKnown {
			b.order = append(b.order, strings.Clone(key))
		}
		if !isKnown || !member.IsEmpty() && member.Raw() != had {
			b.members[strings.Clone(key)] = strings.Clone(member.Raw())
		}
	}
	if key := wordsKeyOf(piece); hasText(piece.Get(key)) {
		raw := piece.Get(key).Raw()
		b.wordsKey = key
		b.words = append(b.words, raw[1:len(raw)-1]...)
	}
	b.isSigned = b.isSigned || hasText(piece.Get("signature")) || hasText(piece.Get("data"))
}

func (b *block) json() string {
	object := responses.NewObject()
	for _, key := range b.order {
		object.Raw(key, b.members[key])
	}
	if b.wordsKey != "" {
		object.Raw(b.wordsKey, `"`+string(b.words)+`"`)
	}
	return object.String()
}
