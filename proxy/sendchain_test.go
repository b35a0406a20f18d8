package proxy_test

import (
	"net/http"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/responses"
)

// withAddedTool holds an item that Bedrock lacks, so its tool moves into the request's own.
func withAddedTool(extra fields) string {
	tool := fields{"type": "function", "name": "query", "parameters": fields{"type": "object"}}
	added := simulator.Item{"type": "additional_tools", "role": "developer", "tools": []fields{tool}}
	return request(extra, added, simulator.User("Go"))
}

func TestAChainGoesOnWithTheToolsThatARepairMoved(t *testing.T) {
	t.Parallel()
	provider := play(saying("a", ""), saying("b", ""))
	r := start(t, provider, profile("bedrock"))
	id := r.turn(withAddedTool(fields{"store": true})).ok().json("id")
	equal(t, "the id", id, "resp_a"+responses.OwnIDMark)
	r.turn(chained(id, "More")).ok()
	equal(t, "the parent", sentAt(provider, "previous_response_id"), "")
	equal(t, "the tools", sentAt(provider, "tools.#.name"), `["query"]`)
}

func TestNoToolIsMovedOutOfAHistoryThatStaysWithTheProvider(t *testing.T) {
	each(t, map[string]fields{
		"a background response": {"store": true, "background": true},
		"a conversation":        {"store": true, "conversation": "conv_1"},
	}, func(t *testing.T, stays fields) {
		provider := play(saying("a", ""))
		r := start(t, provider, profile("bedrock"))
		r.turn(withAddedTool(stays)).refused(http.StatusBadRequest, "context_would_be_lost")
		equal(t, "requests", len(provider.requests()), 0)
		equal(t, "the id of a request that needs no such repair", r.turn(request(stays, simulator.User("Go"))).ok().json("id"), "resp_a")
	})
}

func TestAnUnstoredBackgroundResponseIsRepaired(t *testing.T) {
	t.Parallel()
	provider := play(saying("a", ""))
	start(t, provider, profile("bedrock")).turn(withAddedTool(fields{"store": false, "background": true})).ok()
	equal(t, "the tools", sentAt(provider, "tools.#.name"), `["query"]`)
}
