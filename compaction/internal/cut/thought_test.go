package cut

import (
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/responses"
)

func TestChatReasoningIsCountedOnceAndMaskedUnlessSigned(t *testing.T) {
	owner := thought.OwnerOf("api.example", "m")
	words := responses.Quote(strings.Repeat("word ", 400))
	itemOf := func(t thought.Thought) *responses.Item {
		summary := responses.Array(responses.TextPart("summary_text", words))
		return responses.NewItem(`{"type":"reasoning","summary":` + summary + `,"encrypted_content":` + thought.Encode(t, owner) + `}`)
	}
	plain := itemOf(thought.Thought{Field: thought.Reasoning, Text: words})
	want := EstimateItem(plain.Without("encrypted_content"))
	if both, bare := EstimateItem(plain), EstimateItem(plain.Without("summary")); both != want || bare != want {
		t.Errorf("its words are %d tokens, but it counts as %d, and its blob as %d", want, both, bare)
	}

	masked := withoutReasoning(View{Synthetic(plain)}, true)[0].Item
	got, _ := thought.Decode(masked.Get("encrypted_content"), owner)
	if got.Field != thought.Reasoning || strings.Contains(masked.Raw(), "word") {
		t.Errorf("it was masked as %s", masked.Raw())
	}
	signed := itemOf(thought.Thought{Field: thought.Content, Text: words, Signature: `"S"`})
	if kept := withoutReasoning(View{Synthetic(signed)}, true)[0].Item; kept != signed {
		t.Errorf("signed reasoning became %s", kept.Raw())
	}
}
