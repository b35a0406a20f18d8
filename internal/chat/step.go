package chat

import (
	"cmp"

	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/responses"
)

// Stand-ins, for a provider that insists on reasoning where the history has none of its own.
const (
	lostReasoning = `"[turnmend: the reasoning of this step was not kept.]"`
	noSignature   = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`
)

// A step is adjacent reasoning, assistant's text and calls, in any order. It
// becomes one message: shown its text and its calls apart, a model learns to stop after the text.
type step struct {
	items         []*responses.Item
	thought       thought.Thought
	speaks, calls bool
	foreign       int // reasoning items that are not this model's
}

func (h *history) readStep(items []*responses.Item) step {
	s := step{items: items}
	for _, it := range items {
		switch it.Type {
		case responses.Message:
			s.speaks = true
		case responses.FunctionCall:
			s.calls = true
		default:
			if own, ok := thought.Decode(it.Get("encrypted_content"), h.Owner); ok {
				s.thought = joined(s.thought, own)
			} else {
				s.foreign++
			}
		}
	}
	return s
}

// joined returns the thought of two replies with nothing between them. One that is signed must stay as it is.
func joined(earlier, later thought.Thought) thought.Thought {
	hasTexts := earlier.Field == later.Field && earlier.Text != "" && later.Text != ""
	if hasTexts && !later.IsSigned() {
		later.Text = `"` + inside(earlier.Text) + `\n\n` + inside(later.Text) + `"`
	}
	return later
}

// writeStep leaves out reasoning that led to nothing, since a message must say something.
func (h *history) writeStep(start, end int) error {
	s := h.readStep(h.items[start:end])
	if !s.speaks && !s.calls {
		h.to.LeftOut += len(s.items)
		return nil
	}
	h.to.LeftOut += s.foreign
	h.open("assistant", start)
	h.out.write(`,"content":`)
	if err := h.writeStepContent(s); err != nil {
		return err
	}
	if key, value := s.thought.Member(); key != "" {
		h.out.member(key, value)
	} else if h.needsReasoning {
		h.out.member(string(thought.ReasoningContent), s.plainReasoning())
	}
	h.out.member(thought.ExtraContent, s.thought.Extra)
	if s.calls {
		h.writeCalls(s)
	}
	h.out.write("}")
	return nil
}

func (h *history) writeStepContent(s step) error {
	var err error
	switch thinking := s.thought.Part(); {
	case thinking != "" && s.speaks:
		h.out.write("[", thinking, `,{"type":"text","text":`)
		err = h.writeSpeech(s)
		h.out.write("}]")
	case thinking != "":
		h.out.write("[", thinking, "]")
	case s.speaks:
		err = h.writeSpeech(s)
	default:
		h.out.write("null")
	}
	return err
}

// writeSpeech writes the text of a step's messages as one string.
func (h *history) writeSpeech(s step) error {
	before := `"`
	for _, it := range s.items {
		if it.Type != responses.Message {
			continue
		}
		h.out.write(before)
		before = `\n\n`
		content := it.Get("content")
		if content.IsString() {
			h.out.write(inside(content.Raw()))
		} else if !content.IsArray() && !content.IsNull() {
			return cannotSayIn(it, "content that is neither a string nor a list")
		}
		if err := h.writeWords(it, content, ""); err != nil {
			return err
		}
	}
	h.out.write(`"`)
	return nil
}

// plainReasoning returns the JSON of the reasoning that a step shows in the clear, or else of a stand-in.
func (s step) plainReasoning() string {
	for _, it := range s.items {
		if it.Type != responses.Reasoning {
			continue
		}
		if text := cmp.Or(responses.Text(it.Get("content")), responses.Text(it.Get("summary"))); text != "" {
			return responses.Quote(text)
		}
	}
	return lostReasoning
}

func (h *history) writeCalls(s step) {
	h.out.write(`,"tool_calls":[`)
	position := 0
	for _, it := range s.items {
		if it.Type != responses.FunctionCall {
			continue
		}
		h.out.comma(position)
		h.out.write(`{"id":`, h.callIDs.of(it), `,"type":"function","function":{"name":`, cmp.Or(it.Get("name").Raw(), `""`))
		h.out.write(`,"arguments":`, argumentsOf(it), "}")
		extra := s.thought.CallExtra(position, it.CallID)
		if position == 0 && h.needsSignature {
			extra = cmp.Or(extra, noSignature)
		}
		h.out.member(thought.ExtraContent, extra)
		h.out.write("}")
		position++
	}
	h.out.write("]")
}

func argumentsOf(call *responses.Item) string {
	if arguments := call.Get("arguments"); !arguments.IsEmpty() {
		return arguments.Raw()
	}
	return `"{}"`
}
