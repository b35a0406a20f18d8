// Package thought carries the reasoning of a Chat Completions reply through a
// client, in the encrypted_content of a reasoning item, so that it can go back
// in the field that it came in. The blob alone is enough: it needs no store and
// no key, since it holds only what the provider gave out for its client.
package thought

import (
	"cmp"
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// A Field is the member of an assistant message that holds reasoning.
type Field string

// The fields in which providers send reasoning.
const (
	ReasoningContent Field = "reasoning_content"
	Reasoning        Field = "reasoning"
	Details          Field = "reasoning_details" // a list of blocks
	Content          Field = "content"           // a part of the type thinking
)

// ExtraContent is the member of a message or a call that holds Gemini's signature.
const ExtraContent = "extra_content"

// A Thought is what one reply held for the model's own later use. Its strings are JSON, or empty.
type Thought struct {
	Field     Field  // empty if the reply had only signatures
	Text      string // a JSON string
	Signature string // of a thinking part
	Blocks    string // the list of Details
	Extra     string // the message's ExtraContent
	Calls     []Call // all of the reply's calls, if any of them is signed
}

// A Call is one of the tool calls that came with a thought.
type Call struct {
	ID    string // as plain text
	Extra string // its ExtraContent
}

// Member returns the key and the JSON of the reasoning on an assistant message.
// Both are empty if there is none, or if it is a [Thought.Part].
func (t Thought) Member() (key, value string) {
	switch t.Field {
	case ReasoningContent, Reasoning:
		return string(t.Field), cmp.Or(t.Text, `""`)
	case Details:
		if t.Blocks != "" {
			return string(Details), t.Blocks
		}
		return string(Details), responses.Array(responses.TextPart("reasoning.text", cmp.Or(t.Text, `""`)))
	}
	return "", ""
}

// Part returns the JSON of the part that comes first in the message's content, or "".
func (t Thought) Part() string {
	if t.Field != Content {
		return ""
	}
	text := responses.Array(responses.TextPart("text", cmp.Or(t.Text, `""`)))
	return responses.NewObject().Str("type", "thinking").Raw("thinking", text).Raw("signature", t.Signature).String()
}

// CallExtra returns the ExtraContent of one of the message's calls, or "". A
// call whose id has been changed is known by its position, from 0.
func (t Thought) CallExtra(position int, id string) string {
	isInPlace := position < len(t.Calls) && t.Calls[position].ID == id
	if at := slices.IndexFunc(t.Calls, func(c Call) bool { return c.ID == id }); at >= 0 && !isInPlace {
		position = at
	}
	if position >= len(t.Calls) {
		return ""
	}
	return t.Calls[position].Extra
}

// IsSigned reports whether the provider may check that the thought is unchanged.
func (t Thought) IsSigned() bool {
	for block := range responses.Read(t.Blocks).All() {
		if !block.Get("signature").IsEmpty() || !block.Get("data").IsEmpty() {
			return true
		}
	}
	return t.Signature != "" || t.Extra != "" || len(t.Calls) > 0
}
