package proxy_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/simulator"
)

// stubMark is in each output that a mask has hidden.
const stubMark = "[turnmend: output hidden"

// rejecting returns a model that rejects the turns that hold any of the texts.
func rejecting(texts ...string) simulator.Model {
	return func(ctx context.Context, r simulator.Request) simulator.Reply {
		for _, text := range texts {
			if !isSummary(r) && strings.Contains(string(r.Body), text) {
				return simulator.Reply{Error: &simulator.Rejection{Message: newWording}}
			}
		}
		return summarizing()(ctx, r)
	}
}

func TestRejectedCheckpointIsGivenUpForTheWholeHistory(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Window: smallWindow, Model: summarizing()})
	r := start(t, provider, window(smallWindow))
	r.checkpoint(request(nil, longChat()...))
	provider.SetModel(rejecting(summaryText))

	history := continued(longChat(), "More.")
	equal(t, "sends", sends(provider, func() { r.logOf(r.turn(request(nil, history...)).ok().says("Compaction", "")) }), 2)
	equal(t, "second send", lastBody(provider), request(nil, history...))
	equal(t, "sends of the next turn", sends(provider, func() { r.turn(request(nil, continued(history, "Again.")...)).ok() }), 1)

	unrelated := longChat()
	unrelated[1] = simulator.User("ANOTHER GOAL")
	provider.SetModel(summarizing())
	r.checkpoint(request(nil, unrelated...))
	r.turn(request(nil, continued(unrelated, "More.")...)).ok().compactedBy("summary")
}

func TestRejectedMaskIsGivenUpForASummary(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Window: smallWindow, Model: rejecting(stubMark)})
	r := start(t, provider, window(smallWindow))
	r.logOf(r.turn(task("long", 40)).ok().compactedBy("summary"))
	contains(t, "first send", string(provider.Requests()[0].Body), stubMark)
	equal(t, "sends of the next turn", sends(provider, func() { r.turn(task("long", 41)).ok().compactedBy("summary") }), 1)

	provider.SetModel(summarizing())
	r.turn(task("unrelated", 40)).ok().compactedBy("mask")
}

func TestClientGetsAnOverflowIfNoCheckpointIsAccepted(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Window: smallWindow, Model: rejecting(stubMark, summaryText)})
	r := start(t, provider, window(smallWindow))
	got := r.turn(task("long", 40)).is(http.StatusBadRequest).says("Rejection", "context_length_exceeded")
	isOverflow(t, gjson.Get(got.body, "error"), newWording)
	equal(t, "turns sent", len(provider.Requests())-len(summaries(provider)), 2)
}

func TestRejectionOfAParameterCostsNoCheckpoint(t *testing.T) {
	t.Parallel()
	provider := play(answer(http.StatusBadRequest, `{"error":{"type":"invalid_request_error","param":"model","message":"`+newWording+`"}}`), accept())
	r := start(t, provider, window(smallWindow))
	equal(t, "message", r.turn(task("long", 40)).is(http.StatusBadRequest).json("error.message"), newWording)
	equal(t, "sends", len(provider.requests()), 1)
	r.turn(task("long", 40)).ok().compactedBy("mask")
}

// llama-server answers 500 when its chat template refuses a history.
func TestSummaryIsJoinedForATemplateWhoseRolesMustAlternate(t *testing.T) {
	t.Parallel()
	refusal := &simulator.Rejection{
		Status: http.StatusInternalServerError, Type: "server_error",
		Message: "Error: Jinja Exception: Conversation roles must alternate user/assistant/user/assistant/...",
	}
	provider := simulate(simulator.Options{Dialect: "llamacpp", Window: smallWindow, Model: func(_ context.Context, r simulator.Request) simulator.Reply {
		for at := 1; at < len(r.Items); at++ {
			if r.Items[at].Str("role") == r.Items[at-1].Str("role") {
				return simulator.Reply{Error: refusal}
			}
		}
		return simulator.Reply{Output: []item{simulator.Say(summaryText)}}
	}})
	r := start(t, provider, profile("llamacpp"), window(smallWindow))
	got := r.turn(request(nil, hugeChat()...)).ok().compactedBy("summary")
	contains(t, "repairs", got.Header.Get("X-Turnmend-Repairs"), "join_messages")
	contains(t, "request", lastBody(provider), "GOAL", summaryText, "QUESTION-59.")
	r.logOf(got)
	equal(t, "sends of the next turn", sends(provider, func() { r.turn(request(nil, continued(hugeChat(), "More.")...)).ok() }), 1)
}
