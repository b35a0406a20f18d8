package simulation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/url"

	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
)

// drawUpstream draws what an operator tells the proxy of a server.
func drawUpstream(random *rand.Rand, n nature) proxy.Upstream {
	profiles := map[family]string{honest: pick(random, "openai", "generic"), llama: "llamacpp", ollama: "ollama", gateway: "generic", chatOnly: "generic"}
	u := proxy.Upstream{Name: "main", KeepResponses: pick(random, proxy.KeepAuto, proxy.KeepAuto, proxy.KeepInMemory, proxy.KeepInStore)}
	u.Profile, _ = responses.ProfileNamed(profiles[n.family])
	if oneIn(random, 2) || n.has(cutsSilently) {
		u.Window = n.window
	}
	if n.family == chatOnly {
		u.API = pick(random, proxy.APIAuto, proxy.APIChat)
	}
	return u
}

// A host runs one proxy after another on the same store.
type host struct {
	upstream proxy.Upstream
	store    *fallibleStore
	log      *slog.Logger

	proxy    *proxy.Proxy
	listener net.Listener
}

func startHost(upstream proxy.Upstream, server string, log *slog.Logger) (*host, error) {
	var err error
	if upstream.URL, err = url.Parse(server + "/v1"); err != nil {
		return nil, err
	}
	h := &host{upstream: upstream, log: log}
	if h.store, err = openStore(); err != nil {
		return nil, err
	}
	return h, h.start()
}

func (h *host) String() string {
	return fmt.Sprintf("profile %s, window %d, keeps %s, API %q", h.upstream.Profile.Name, h.upstream.Window, h.upstream.KeepResponses, h.upstream.API)
}

func (h *host) config() proxy.Config { return proxy.Config{Upstreams: []proxy.Upstream{h.upstream}} }

func (h *host) url() string { return "http://" + h.listener.Addr().String() + "/responses" }

func (h *host) start() (err error) {
	if h.proxy, err = proxy.New(h.config(), proxy.Options{Store: h.store, Keys: h.store.Keys(), Log: h.log}); err != nil {
		return err
	}
	if h.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return err
	}
	go func(p *proxy.Proxy, listener net.Listener) { _ = p.Serve(listener) }(h.proxy, h.listener) // a failure shows as a dead end
	return nil
}

// stop breaks off whatever the proxy is doing.
func (h *host) stop() {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_ = h.proxy.Shutdown(ctx) // it reports what it broke off
	_ = h.listener.Close()    // Serve may not have begun
}

func (h *host) restart() error {
	h.stop()
	return h.start()
}

func (h *host) setReport(on bool) error {
	if h.upstream.Report == on {
		return nil
	}
	h.upstream.Report = on
	return h.proxy.Reload(h.config())
}

// recover ends a store outage and report mode.
func (h *host) recover() error {
	h.store.down.Store(false)
	return h.setReport(false)
}

func (h *host) close() error {
	err := h.recover()
	h.stop()
	return errors.Join(err, h.store.Close())
}
