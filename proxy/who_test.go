package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

func namingServices() option {
	return upstream(func(u *proxy.Upstream) {
		u.ClientHeader = "X-Service"
		u.Clients = []string{"support", "search"}
		u.Windows = map[string]int{"large*": 1_000_000}
	})
}

func (r *rig) seriesCount() (count int) {
	for _, family := range must(r.options.Monitor.Gatherer().Gather()) {
		count += len(family.GetMetric())
	}
	return count
}

func TestFailingServiceIsNamedEverywhere(t *testing.T) {
	t.Parallel()
	r := start(t, play(accept(), reject("Le guichet est ferme.")), namingServices())
	body := request(fields{"model": "large-2"}, simulator.User("Hi"))
	r.turn(body, "X-Service", "search").ok()
	line := r.logOf(r.turn(body, "X-Service", "support").is(400))
	r.awaitIdle()

	equal(t, "logged", line.Get("client").Str+" "+line.Get("model").Str, "support large-2")
	equal(t, "search's answers", r.metric("client_requests_total", "search", "large*", "ok"), 1)
	equal(t, "search's rejections", r.metric("client_requests_total", "search", "rejected"), 0)
	equal(t, "support's rejections", r.metric("client_requests_total", "support", "large*", "rejected"), 1)
	equal(t, "support's reasons", r.metric("client_rejections_total", "support", "large*", "unknown"), 1)
	equal(t, "diagnostic", r.options.Monitor.Recent(diagnostics.Filter{})[0].Client, "support")
}

func TestClientIsNotFailedByWhatItCanDoWithout(t *testing.T) {
	t.Parallel()
	r := start(t, play(accept(), answer(404, "{}")), reportMode())
	r.turn(request(nil, simulator.User("Hi"))).ok()
	r.logOf(r.get("/v1/models").is(404))
	r.logOf(r.get("/v1/responses", "Connection", "Upgrade", "Upgrade", "websocket").is(426))
	r.awaitIdle()
	equal(t, "requests", r.metric("requests_total"), 3)
	equal(t, "the client's turns", r.metric("client_requests_total"), 1)
}

func TestUnlistedNamesAddNoSeries(t *testing.T) {
	t.Parallel()
	r := start(t, simulate(simulator.Options{}), namingServices())
	send := func(n int) reply {
		name := fmt.Sprint(n, strings.Repeat("x", 2000))
		return r.turn(request(fields{"model": name + "\n"}, simulator.User("Hi")), "X-Service", name).ok()
	}
	r.logOf(send(0))
	before := r.seriesCount()
	for n := range 20 {
		r.logOf(send(n))
	}
	equal(t, "series", r.seriesCount(), before)
	equal(t, "requests of others", r.metric("client_requests_total", "other", "ok"), 21)
	lacks(t, "log", r.logText(), strings.Repeat("x", 257))
}

func TestTenantIsAKeyedHashThatReplicasShare(t *testing.T) {
	t.Parallel()
	shared := keys(keyring.Generate())
	one := start(t, accept(), shared)
	tenant := func(r *rig, key string) string {
		return r.logOf(r.turn(request(nil, simulator.User("Hi")), "Authorization", key).ok()).Get("tenant").Str
	}
	first := tenant(one, "Bearer a")
	equal(t, "length", len(first), 12)
	equal(t, "on a replica", tenant(start(t, accept(), shared), "Bearer a"), first)
	equal(t, "another credential's differs", tenant(one, "Bearer b") != first, true)
	equal(t, "under another key it differs", tenant(start(t, accept()), "Bearer a") != first, true)
}

func TestLogShowsTheFirstEditsAndNoInventedKey(t *testing.T) {
	t.Parallel()
	r := start(t, simulate(simulator.Options{}), upstream(func(u *proxy.Upstream) {
		u.Profile.DropParams = []string{"temperature", "metadata.PRIVATE"}
	}))
	history := []item{simulator.User("Go")}
	for n := range 50 {
		history = append(history, simulator.Call(fmt.Sprint("c", n), "read", "{}"), simulator.User("And?"))
	}
	got := r.turn(request(fields{"temperature": 1, "metadata": fields{"PRIVATE": "x", "b": "y"}}, history...)).ok()
	edits := r.logOf(got).Get("edits")
	equal(t, "edits", len(edits.Array()), 20)
	contains(t, "edits", edits.Raw, `{"rule":"drop_param","param":"temperature"}`, `"param":"metadata.*"`, `{"rule":"missing_output","item":1}`)
	lacks(t, "log", r.logText(), "PRIVATE")
}

func TestLogShowsAConversationsOwnWindowAndNoOtherGetsIt(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Dialect: "vllm", Window: smallWindow, Model: summarizing()})
	r := start(t, provider, window(10*smallWindow))
	logged := func(items ...item) string {
		got := r.turn(request(nil, items...)).ok()
		line := r.logLine("kind", "turn", "request_id", got.Header.Get("X-Turnmend-Request-Id"))
		return line.Get("window").Raw + " " + line.Get("window_source").Str
	}
	equal(t, "the turn that overflowed", logged(hugeChat()...), fmt.Sprint(smallWindow, " stated"))
	equal(t, "its next turn", logged(continued(hugeChat(), "And?")...), fmt.Sprint(smallWindow, " stated"))
	equal(t, "another conversation", logged(simulator.User("Hi")), fmt.Sprint(10*smallWindow, " configured"))
}

func TestOwnErrorLeavesADiagnostic(t *testing.T) {
	t.Parallel()
	r := start(t, play(abort), namingServices())
	got := r.turn(request(nil, simulator.User("Hi")), "X-Service", "support").is(502)
	r.logOf(got)
	found := r.options.Monitor.Recent(diagnostics.Filter{RequestID: got.Header.Get("X-Turnmend-Request-Id")})
	if len(found) != 1 {
		t.Fatalf("got %d diagnostics, want 1", len(found))
	}
	d := found[0]
	equal(t, "diagnostic", fmt.Sprint(d.Status, " ", d.Outcome, " ", d.Code, " ", d.Client), "502 upstream_failed "+got.json("error.code")+" support")
	equal(t, "rejections", r.metric("rejections_total"), 0)
}
