package proxy

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/hosts"
	"github.com/turnmend/turnmend/proxy/internal/provider"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// A routing is one Config in force. A turn keeps the one that it began with.
type routing struct {
	routes      []*route // longest prefix first
	maxBody     int
	noWebSocket bool
	hosts       hosts.Allowed
}

type route struct {
	Upstream
	client  provider.Client
	metrics *diagnostics.Upstream
	scope   string // tells this upstream's checkpoints and lessons from others'
	// operatorsTenant: the tenant header is the operator's choice, and not the profile's own.
	operatorsTenant bool
	names           diagnostics.Names
	caches          promptCaches
	log             *slog.Logger
	chat            chatFallback
	variants        sync.Map // from variant to *route: this one, with the profile of a server that was recognised
}

func newRouting(config Config, monitor *diagnostics.Monitor, log *slog.Logger) *routing {
	r := &routing{maxBody: cmp.Or(config.MaxBody, DefaultMaxBody), noWebSocket: config.NoWebSocket, hosts: config.AllowedHosts}
	for _, u := range config.Upstreams {
		u.Prefix = strings.TrimRight(u.Prefix, "/")
		r.routes = append(r.routes, newRoute(u, monitor.Upstream(u.Name), log))
	}
	slices.SortFunc(r.routes, func(a, b *route) int { return len(b.Prefix) - len(a.Prefix) })
	return r
}

func newRoute(u Upstream, metrics *diagnostics.Upstream, log *slog.Logger) *route {
	u.Profile = u.profileInForce()
	builtIn, _ := responses.ProfileNamed(u.Profile.Name)
	timeouts := transport.Timeouts{
		Connect: cmp.Or(u.ConnectTimeout, DefaultConnectTimeout),
		Header:  cmp.Or(u.HeaderTimeout, DefaultHeaderTimeout),
		Idle:    cmp.Or(u.IdleTimeout, DefaultIdleTimeout),
	}
	reuse := transport.Reuse{
		Never: u.Profile.Name == "llamacpp", // llama-server closes a connection after each stream
		Log:   log.With("upstream", u.Name),
	}
	r := &route{
		Upstream: u, metrics: metrics, log: log, names: u.names(), scope: u.Name + "\x00" + u.URL.Host + u.URL.Path,
		operatorsTenant: u.Profile.TenantHeader != builtIn.TenantHeader,
		client:          provider.Client{Wordings: u.Wordings, Upstream: transport.NewUpstream(u.URL, u.RootCAs, timeouts, reuse)},
	}
	r.prepareChatFallback()
	return r
}

func (r *routing) close() {
	if r != nil {
		for _, route := range r.routes {
			route.close()
		}
	}
}

func (r *route) close() {
	r.client.Close()
	for _, variant := range r.variants.Range {
		variant.(*route).close()
	}
}

// find returns the route for a request's target, and the target without the route's prefix.
func (r *routing) find(target string) (*route, string) {
	for _, route := range r.routes {
		if route.Prefix == "" {
			return route, target
		}
		if rest, ok := transport.CutPrefix(target, route.Prefix); ok {
			return route, "/" + strings.TrimPrefix(rest, "/")
		}
	}
	return nil, ""
}
