//go:build e2e

package e2e

import (
	"context"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A gateway stands between a client and the proxy. It sees which transport is used, and can drop a socket.
type gateway struct {
	mu      sync.Mutex
	posts   int
	sockets []context.CancelFunc
}

// before leads a rig's client through the gateway.
func (g *gateway) before(t *testing.T, r *rig) {
	target, err := url.Parse(r.url)
	if err != nil {
		t.Fatal(err)
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	r.url = listen(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		ctx, drop := context.WithCancel(request.Context())
		defer drop()
		g.note(request, drop)
		forward.ServeHTTP(w, request.WithContext(ctx))
	}))
}

func (g *gateway) note(request *http.Request, drop context.CancelFunc) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if request.Method == http.MethodPost {
		g.posts++
	}
	if request.Header.Get("Upgrade") != "" {
		g.sockets = append(g.sockets, drop)
	}
}

func (g *gateway) dropSockets() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, drop := range g.sockets {
		drop()
	}
}

func (g *gateway) wantOnlySockets(t *testing.T, want int) {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.sockets) != want || g.posts != 0 {
		t.Errorf("the client used %d sockets and %d POSTs, want %d and none", len(g.sockets), g.posts, want)
	}
}

func TestSocketToolLoop(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		client  client
		dialect string
		sockets int
	}{
		{codex{builtIn: true}.client(), "openai", 2}, // one process a prompt
		{codex{builtIn: true, model: "local"}.client(), "llamacpp", 2},
		{nodeSDK("agents", "websocket"), "openai", 6}, // its default provider opens one a response
		{nodeSDK("agentssocket", "chained"), "llamacpp", 1},
		{nodeSDK("nodesocket", "chained"), "llamacpp", 1},
	} {
		t.Run(c.client.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, c.client, script{tasks: 2, reads: 2}, simulator.Options{Dialect: c.dialect})
			var g gateway
			g.before(t, r)
			r.complete(t)
			r.wantRejections(t, 0)
			g.wantOnlySockets(t, c.sockets)
			r.want(t, 0, "requests_total", "outcome=refused")
			if n := len(r.provider.Requests()); n != 6 {
				t.Errorf("the provider got %d requests, want the 6 turns and no warm-up", n)
			}
			if c.client.name != "agents-websocket" { // with a session, it sends its whole history
				r.wantSome(t, "repairs_total", "rule=expand")
			}
		})
	}
}

func TestSocketCarriesCodexCompaction(t *testing.T) {
	t.Parallel()
	r := newRig(t, codex{model: "local", builtIn: true, settings: compactEarly}.client(), twoTasks(), simulator.Options{Dialect: "llamacpp"})
	var g gateway
	g.before(t, r)
	r.complete(t)
	r.wantOurTrigger(t)
	r.wantRejections(t, 0)
	g.wantOnlySockets(t, 2)
}

func TestSocketIsDroppedUnderCodex(t *testing.T) {
	t.Parallel()
	var g gateway
	r := newRig(t, codex{builtIn: true}.client(), script{tasks: 1, reads: 3, tamper: func(n int, reply *simulator.Reply) {
		if n == 1 {
			g.dropSockets()
			reply.CutInArguments = true // so that the model repeats the step
		}
	}}, simulator.Options{})
	g.before(t, r)
	r.complete(t)
	r.wantRejections(t, 0)
	g.wantOnlySockets(t, 2)
}

func TestSocketTellsCodexOfABrokenStream(t *testing.T) {
	t.Parallel()
	r := newRig(t, codex{builtIn: true}.client(), cutFirstCall(false), simulator.Options{})
	var g gateway
	g.before(t, r)
	wantNoHalfCall(t, r)
	g.wantOnlySockets(t, 2)
}
