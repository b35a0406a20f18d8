package proxy_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

// drain begins a shutdown, and returns its result once the proxy is not ready.
func (r *rig) drain(ctx context.Context) <-chan error {
	r.t.Helper()
	equal(r.t, "ready", r.proxy.Ready(), true)
	drained := make(chan error, 1)
	go func() { drained <- r.proxy.Shutdown(ctx) }()
	eventually(r.t, "the drain to begin", func() bool { return !r.proxy.Ready() })
	return drained
}

func TestDrainLetsOpenStreamsFinish(t *testing.T) {
	t.Parallel()
	working := newGate()
	r := start(t, play(accept(), inTurn(emit(created, delta), working.step, emit(completed))))
	idle := r.dial(rawTurn(hello))
	idle.reply().ok()
	response := r.stream(helloStreaming)

	drained := r.drain(t.Context())
	_, err := idle.in.ReadByte()
	equal(t, "an idle connection's end", err, io.EOF)
	equal(t, "drain ended with a stream open", len(drained), 0)
	working.open()
	r.finish(response, nil).whole()
	equal(t, "result", await(t, "the drain's end", drained), nil)
}

func TestDrainThatRunsOutBreaksOffWhatIsOpen(t *testing.T) {
	t.Parallel()
	working := newGate()
	r := start(t, play(inTurn(emit(created, delta), hang), working.step))
	response, waiting := r.stream(helloStreaming), r.later(hello)
	await(t, "the second request", working.reached)

	ctx, runOut := context.WithCancel(t.Context())
	drained := r.drain(ctx)
	runOut()
	r.finish(response, nil).broken()
	await(t, "a reply", waiting).refused(http.StatusServiceUnavailable, "shutting_down")
	if await(t, "the drain's end", drained) == nil {
		t.Error("Shutdown did not say that it broke exchanges off")
	}
}

// engineIsClosing reports whether any goroutine is in the engine's Close. A test
// that asks must not be parallel, or it could see another test's engine.
func engineIsClosing() bool {
	var stacks strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1) // a Builder does not fail
	return strings.Contains(stacks.String(), "compaction.(*Engine).Close")
}

func TestDrainWaitsForASummaryThatIsPaidFor(t *testing.T) {
	writing := newGate()
	r := start(t, simulate(simulator.Options{Model: slowSummaries(writing)}), window(smallWindow))
	r.continuing(request(nil, longChat()...)).ok()
	await(t, "the summary request", writing.reached)
	drained := r.drain(t.Context())
	eventually(t, "the drain to reach the summary", engineIsClosing)
	writing.open()
	equal(t, "result", await(t, "the drain's end", drained), nil)
	equal(t, "checkpoints", r.metric("compactions_total", "committed"), 1)
}

func TestDrainStartsNoSummary(t *testing.T) {
	t.Parallel()
	other, due := newGate(), newGate()
	provider := play(accept(), inTurn(other.step, accept()), inTurn(due.step, accept()), accept())
	r := start(t, provider, window(smallWindow))
	r.logOf(r.turn(request(nil, chat(19, 1000)...)).ok()) // so that the history is seen to continue
	otherReply := r.later(hello)
	await(t, "the first request", other.reached)
	dueReply := r.later(request(nil, longChat()...))
	await(t, "the second request", due.reached)

	drained := r.drain(t.Context())
	due.open()
	r.logOf(await(t, "a reply", dueReply).ok()) // a turn starts its summary before it is logged
	other.open()
	await(t, "a reply", otherReply).ok()
	equal(t, "result", await(t, "the drain's end", drained), nil)
	equal(t, "sends", len(provider.requests()), 3)
	// A summary that was started, and stopped before it was sent, would be logged.
	lacks(t, "log", r.logText(), `"msg":"compaction"`)
}

func TestServeAfterShutdownReturns(t *testing.T) {
	t.Parallel()
	config := proxy.Config{Upstreams: []proxy.Upstream{{Name: "main", URL: must(url.Parse(serve(t, accept())))}}}
	p := must(proxy.New(config, proxy.Options{Store: openStore(t, "memory:")}))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	equal(t, "result", p.Shutdown(t.Context()), nil)
	served := make(chan error, 1)
	go func() { served <- p.Serve(listener) }()
	_ = await(t, "Serve to return", served)
}

func TestReloadLeavesOpenStreamsAlone(t *testing.T) {
	t.Parallel()
	working, next := newGate(), play(accept())
	nextURL := must(url.Parse(serve(t, next)))
	r := start(t, play(inTurn(emit(created, delta), working.step, emit(completed))))
	response := r.stream(helloStreaming)

	equal(t, "reload", r.proxy.Reload(proxy.Config{MaxBody: 100, Upstreams: []proxy.Upstream{{Name: "main", URL: nextURL}}}), nil)
	if r.proxy.Reload(proxy.Config{}) == nil {
		t.Error("a config with no upstream was taken")
	}
	r.turn(hello).ok()
	r.turn(padded(101)).is(http.StatusRequestEntityTooLarge)
	equal(t, "sends to the new upstream", len(next.requests()), 1)
	working.open()
	r.finish(response, nil).whole()
}
