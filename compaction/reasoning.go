package compaction

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// Old reasoning is dropped. But some providers need the reasoning of the current
// turn back, which is all that follows the user's last message. The item itself
// shows which kind of provider wrote it.

const standInReasoning = `{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":"[turnmend: earlier reasoning is hidden]"}]}`

// currentTurnStart returns the index after the view's last user message.
func currentTurnStart(view []sizedItem) int {
	for at, s := range slices.Backward(view) {
		if s.item.IsUser() {
			return at + 1
		}
	}
	return 0
}

// mustComeBackWhole reports whether reasoning holds a signature that the
// provider checks on each call, as Gemini's does behind a gateway. OpenAI's
// blobs start with gAAAA and are optional, and Ollama's is the plain text.
func mustComeBackWhole(reasoning *responses.Item) bool {
	blob := reasoning.Get("encrypted_content")
	if reasoning.Type != responses.Reasoning || !blob.IsString() || blob.IsEmpty() || blob.HasPrefix("gAAAA") {
		return false
	}
	return blob.Str() != responses.Text(reasoning.Get("summary"))
}

// needsStandIn reports whether reasoning is plain text, as DeepSeek's is. It
// wants some before each call and message, and any will do.
func needsStandIn(reasoning *responses.Item) bool {
	return reasoning.Type == responses.Reasoning && !reasoning.Get("content").IsEmpty() &&
		reasoning.Get("encrypted_content").IsEmpty() && reasoning.Get("signature").IsEmpty()
}

// keepsReasoning reports whether a step's items stay only together with its
// reasoning: one has an id that cannot be removed, or the provider checks it.
func keepsReasoning(step []sizedItem, inCurrentTurn bool) bool {
	return slices.ContainsFunc(step, func(s sizedItem) bool {
		it := s.item
		return it.ByModel() && it.ID != "" && !it.Detachable() || inCurrentTurn && mustComeBackWhole(it)
	})
}

// withoutReasoning returns a step without its reasoning, and without the ids
// that a provider accepts only together with it.
func withoutReasoning(step []sizedItem, inCurrentTurn bool) []sizedItem {
	if keepsReasoning(step, inCurrentTurn) {
		return step
	}
	out := make([]sizedItem, 0, len(step))
	for _, s := range step {
		it := s.item
		switch {
		case it.Type != responses.Reasoning && it.ByModel() && it.Detachable():
			out = append(out, s.edited(it.Without("id")))
		case it.Type != responses.Reasoning:
			out = append(out, s)
		case inCurrentTurn && needsStandIn(it):
			out = append(out, synthetic(responses.NewItem(standInReasoning)))
		}
	}
	return out
}
