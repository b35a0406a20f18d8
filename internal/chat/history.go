package chat

import (
	"github.com/turnmend/turnmend/responses"
)

// afterTool is what the assistant says between a tool's message and a user's, where it must say something.
const afterTool = `"[turnmend: the tools' results have arrived.]"`

// A history writes a request's items as messages.
type history struct {
	*translation
	items    []*responses.Item
	lastRole string
	// For an item that starts a step, the step's first output. For an output, the step's next. 0 if there is none.
	nextOutput []int
	answers    []bool // the item is an output that goes with its step

	callIDs                                         idForm
	noUserAfterTool, needsReasoning, needsSignature bool
}

func (t *translation) writeHistory() error {
	h := history{
		translation: t, items: t.from.Items(), callIDs: idFormOf(t.Dialect), noUserAfterTool: t.Has(responses.NoUserAfterTool),
		needsReasoning: t.Has(responses.NeedsChatReasoning), needsSignature: t.Has(responses.NeedsCallSignature),
	}
	t.to.items = make([]int, 0, len(h.items)+1)
	switch instructions := t.from.Get("instructions"); {
	case instructions.IsEmpty():
	case instructions.IsString():
		h.open("system", noItem)
		h.out.write(`,"content":`, instructions.Raw(), "}")
	default:
		return cannotSay("`instructions` that are not a string")
	}
	if input := t.from.Get("input"); !input.IsNull() && !input.IsString() && !input.IsArray() {
		return cannotSay("an `input` that is neither a string nor a list")
	}
	h.linkOutputs()
	for at := 0; at < len(h.items); {
		end, err := h.writeFrom(at)
		if err != nil {
			return err
		}
		at = end
	}
	return nil
}

// inStep reports whether an item is a part of an assistant's message.
func inStep(it *responses.Item) bool {
	return it.Type == responses.FunctionCall || it.Type == responses.Reasoning || it.Type == responses.Message && it.Role == "assistant"
}

// linkOutputs finds each step's outputs, wherever they stand.
func (h *history) linkOutputs() {
	h.nextOutput = make([]int, len(h.items))
	h.answers = make([]bool, len(h.items))
	lastOfStep := make([]int, len(h.items))
	waiting := map[string]int{} // from a call's id to its step's start
	start := 0
	for at, it := range h.items {
		if !inStep(it) {
			start = at + 1
		}
		if it.Type == responses.FunctionCall {
			waiting[it.CallID] = start
		}
		if it.Type != responses.FunctionCallOutput {
			continue
		}
		if step, ok := waiting[it.CallID]; ok {
			delete(waiting, it.CallID)
			h.nextOutput[max(step, lastOfStep[step])] = at
			lastOfStep[step] = at
			h.answers[at] = true
		}
	}
}

// writeFrom writes the item or the step at an index, and returns the index after it.
func (h *history) writeFrom(at int) (end int, err error) {
	switch it := h.items[at]; {
	case inStep(it):
		return h.writeStepAndOutputs(at)
	case h.answers[at]:
	case it.Type == responses.FunctionCallOutput:
		err = h.writeOutput(at)
	case it.IsUser():
		err = h.writeMessage("user", at)
	case it.IsInstruction():
		err = h.writeMessage("system", at)
	case it.Type == responses.Message:
		err = cannotSayIn(it, "a message with the role "+shown(it.Role))
	case it.Type == responses.Compaction:
		err = cannotSayIn(it, "another provider's compaction item")
	default:
		err = cannotSayIn(it, "an item of the type "+shown(it.Type))
	}
	return at + 1, err
}

func (h *history) writeStepAndOutputs(start int) (end int, err error) {
	end = start + 1
	for end < len(h.items) && inStep(h.items[end]) {
		end++
	}
	err = h.writeStep(start, end)
	for at := h.nextOutput[start]; at != 0 && err == nil; at = h.nextOutput[at] {
		err = h.writeOutput(at)
	}
	return end, err
}

// open begins the message for the item at an index.
func (h *history) open(role string, at int) {
	if role == "user" && h.lastRole == "tool" && h.noUserAfterTool {
		h.open("assistant", noItem)
		h.out.write(`,"content":`, afterTool, "}")
	}
	h.out.comma(len(h.to.items))
	h.out.write(`{"role":"`, role, `"`)
	h.to.items = append(h.to.items, at)
	h.lastRole = role
}

func (h *history) writeMessage(role string, at int) error {
	h.open(role, at)
	return h.closeWithContent(h.items[at], h.items[at].Get("content"))
}

func (h *history) writeOutput(at int) error {
	h.open("tool", at)
	h.out.member("tool_call_id", h.callIDs.of(h.items[at]))
	return h.closeWithContent(h.items[at], h.items[at].Get("output"))
}
