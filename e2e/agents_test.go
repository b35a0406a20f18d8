//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A session compacts once it holds ten items, so after the first of these tasks.
// The SDK does not do so a second time, with or without the proxy.
func sessionTasks() script { return script{tasks: 2, reads: 4, fileSize: 12_000} }

func isCompact(r simulator.Request) bool { return strings.HasSuffix(r.Path, "/responses/compact") }

func TestAgentsSessionCompactsAtTheProvider(t *testing.T) {
	t.Parallel()
	r := newRig(t, nodeSDK("agents", "auto"), sessionTasks(), simulator.Options{})
	r.complete(t)
	r.wantRejections(t, 0)
	r.want(t, 1, "requests_total", "kind=compact", "outcome=ok")
	r.want(t, 0, "compactions_total")
	if got := r.saw(isCompact); len(got) != 1 || !got[0].Fields.Has("previous_response_id") {
		t.Errorf("the provider got %d compaction requests, want 1 by previous_response_id", len(got))
	}
}

func TestAgentsSessionCompactsAtTheProxy(t *testing.T) {
	t.Parallel()
	r := newRig(t, nodeSDK("agents", "input"), sessionTasks(), simulator.Options{Dialect: "generic"})
	r.complete(t)
	r.want(t, 1, "requests_total", "kind=compact")
	r.want(t, 1, "compactions_total", "trigger=client", "outcome=committed")
	r.wantSummaryInLastTurn(t)
	if asked, sealed := len(r.saw(isCompact)), len(r.saw(holds("compaction"))); asked != 1 || sealed != 0 {
		t.Errorf("the provider got %d compaction requests and %d of our items, want 1 and 0", asked, sealed)
	}
}

// The SDK names its history by previous_response_id, and this provider keeps none.
func TestAgentsSessionCompactsAKeptHistory(t *testing.T) {
	t.Parallel()
	r := newRig(t, nodeSDK("agents", "auto"), sessionTasks(), simulator.Options{Dialect: "llamacpp"})
	r.complete(t)
	r.wantRejections(t, 0)
	r.want(t, 1, "compactions_total", "trigger=client", "outcome=committed")
	r.wantSummaryInLastTurn(t)
}

// This pins what docs/clients.md lists as not working.
func TestAgentsWebSocketHasNoFallBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, nodeSDK("agents", "websocket"), script{tasks: 1}, simulator.Options{}, "--no-websocket")
	if got := r.converse(t); got.Error == "" || len(r.provider.Requests()) > 0 {
		t.Errorf("got %+v and %d requests at the provider, want an error and none", got, len(r.provider.Requests()))
	}
	r.wantSome(t, "requests_total", "outcome=refused")
}
