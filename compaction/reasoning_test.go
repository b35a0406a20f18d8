package compaction_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
)

// Reasoning as each kind of provider writes it. Each takes the step's number.
const (
	plainReasoning   = `{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":"THOUGHT-%d."}]}`
	checkedReasoning = `{"type":"reasoning","summary":[],"encrypted_content":"THOUGHT-%d."}`
	signedReasoning  = `{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":"Hm."}],"signature":"SIGNED-%d."}`
)

func loopWith(reasoning string, steps int) []*responses.Item {
	items := toolLoop(steps)
	for n := range steps {
		items[1+3*n] = responses.NewItem(fmt.Sprintf(reasoning, n))
	}
	return items
}

// summarised returns a turn whose mask was rejected, and which has a summary in its place.
func (r *rig) summarised(history []*responses.Item) *compaction.Turn {
	r.t.Helper()
	turn := r.fit(history)
	if err := turn.GiveUp(context.Background()); err != nil || turn.Result().Method != compaction.Summary {
		r.t.Fatalf("got %v, %+v", err, turn.Result())
	}
	return turn
}

func TestEachItemOfTheCurrentTurnKeepsReasoningOrGetsAStandIn(t *testing.T) {
	history := loopWith(plainReasoning, 40)
	for name, turn := range map[string]*compaction.Turn{"mask": newRig(t).fit(history), "summary": newRig(t).summarised(history)} {
		items := turn.Request().Items()
		for at, it := range items {
			if (it.IsCall() || it.Role == "assistant") && !items[at-1].IsReasoning() {
				t.Errorf("%s: item %d has no reasoning before it", name, at)
			}
		}
		wantText(t, turn.Request().String(), true, "earlier reasoning is hidden", "THOUGHT-39.")
		wantText(t, turn.Request().String(), false, "THOUGHT-0.")
	}
}

func TestReasoningThatTheProviderChecksStaysWhole(t *testing.T) {
	forwarded := newRig(t).fit(loopWith(checkedReasoning, 40)).Request().String()
	if count := strings.Count(forwarded, "THOUGHT-"); count != 40 {
		t.Errorf("%d of 40 came back", count)
	}
	wantText(t, forwarded, false, "END-0.")
}

func TestReasoningOfAnEarlierTurnIsDropped(t *testing.T) {
	for _, reasoning := range []string{plainReasoning, checkedReasoning} {
		forwarded := newRig(t).fit(append(loopWith(reasoning, 40), user("Next."))).Request().String()
		wantText(t, forwarded, false, "THOUGHT-0.", "earlier reasoning is hidden")
	}
}

func TestACutVoidsTheSignaturesThatWereWrittenBeforeIt(t *testing.T) {
	r := newRig(t)
	r.fit(loopWith(signedReasoning, 40)).Sent().Accepted(0)
	forwarded := r.forwards(loopWith(signedReasoning, 41))
	wantText(t, forwarded, true, "END-39.", "SIGNED-40.")
	wantText(t, forwarded, false, "SIGNED-39.")
}

func TestSignaturesWrittenWhileACutWasBeingMadeAreVoidToo(t *testing.T) {
	r := newRig(t)
	whole := r.begin(loopWith(signedReasoning, 20))
	whole.Sent().Accepted(0)
	<-whole.Advance() // the model writes step 20 from the whole history
	first := r.begin(loopWith(signedReasoning, 21))
	first.Sent().Accepted(0)
	wantText(t, first.Request().String(), false, "SIGNED-")
	wantText(t, r.forwards(loopWith(signedReasoning, 22)), false, "SIGNED-20.")
	wantText(t, r.forwards(loopWith(signedReasoning, 22)), true, "SIGNED-21.")
}
