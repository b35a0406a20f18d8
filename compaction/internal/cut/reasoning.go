package cut

import (
	"slices"

	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/responses"
)

// Old reasoning is dropped. But some providers need the reasoning of the current
// turn back, which is all that follows the user's last message. The item itself
// shows which kind of provider wrote it.

const (
	hiddenReasoning  = "[turnmend: earlier reasoning is hidden]"
	standInReasoning = `{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":"` + hiddenReasoning + `"}]}`
)

// standInFor returns the stand-in in the form of the reasoning that it replaces.
func standInFor(reasoning *responses.Item) *responses.Item {
	if blob, ok := thought.Masked(reasoning.Get("encrypted_content"), hiddenReasoning); ok {
		return responses.NewItem(`{"type":"reasoning","summary":[],"encrypted_content":` + blob + `}`)
	}
	return responses.NewItem(standInReasoning)
}

// currentTurnStart returns the index after the view's last user message.
func currentTurnStart(view View) int {
	for at, s := range slices.Backward(view) {
		if s.Item.IsUser() {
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
	if thought.IsBlob(blob) {
		_, canMask := thought.Masked(blob, hiddenReasoning)
		return !canMask
	}
	hasBlob := blob.IsString() && !blob.IsEmpty()
	if reasoning.Type != responses.Reasoning || !hasBlob || blob.HasPrefix("gAAAA") {
		return false
	}
	return blob.Str() != responses.Text(reasoning.Get("summary"))
}

// needsStandIn reports whether reasoning is plain text, as DeepSeek's is. It
// wants some before each call and message, and any will do.
func needsStandIn(reasoning *responses.Item) bool {
	if _, ok := thought.Masked(reasoning.Get("encrypted_content"), hiddenReasoning); ok {
		return true
	}
	hasText := reasoning.Type == responses.Reasoning && !reasoning.Get("content").IsEmpty()
	return hasText && reasoning.Get("encrypted_content").IsEmpty() && reasoning.Get("signature").IsEmpty()
}

// keepsReasoning reports whether a step's items stay only together with its
// reasoning: one has an id that cannot be removed, or the provider checks it.
func keepsReasoning(step View, inCurrentTurn bool) bool {
	return slices.ContainsFunc(step, func(s Entry) bool {
		it := s.Item
		needsID := it.ByModel() && it.ID != "" && !it.Detachable()
		isChecked := inCurrentTurn && mustComeBackWhole(it)
		return needsID || isChecked
	})
}

// withoutReasoning returns a step without its reasoning, and without the ids
// that a provider accepts only together with it.
func withoutReasoning(step View, inCurrentTurn bool) View {
	if keepsReasoning(step, inCurrentTurn) {
		return step
	}
	out := make(View, 0, len(step))
	for _, s := range step {
		it := s.Item
		switch {
		case it.Type != responses.Reasoning && it.ByModel() && it.Detachable():
			out = append(out, s.edited(it.Without("id")))
		case it.Type != responses.Reasoning:
			out = append(out, s)
		case inCurrentTurn && needsStandIn(it):
			out = append(out, Synthetic(standInFor(it)))
		}
	}
	return out
}

// DropVoidSignatures removes Anthropic's signatures from the reasoning that was
// written before a cut and follows it. Each is bound to all that came before it.
// The client's first uncut items were written before the cut.
func (view View) DropVoidSignatures(uncut int) {
	afterCut := false
	for at, s := range view {
		if s.Index >= uncut {
			return
		}
		afterCut = afterCut || s.Index != at
		if afterCut && s.Item.Type == responses.Reasoning {
			view[at].Item = s.Item.Without("signature")
		}
	}
}
