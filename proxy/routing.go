package proxy

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"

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
}

func newRouting(config Config, monitor *diagnostics.Monitor, log *slog.Logger) *routing {
	r := &routing{maxBody: cmp.Or(config.MaxBody, DefaultMaxBody), noWebSocket: config.NoWebSocket, hosts: config.AllowedHosts}
	for _, u := range config.Upstreams {
		u.Prefix = strings.TrimRight(u.Prefix, "/")
		builtIn, _ := responses.ProfileNamed(u.Profile.Name)
		r.routes = append(r.routes, &route{
			operatorsTenant: u.Profile.TenantHeader != builtIn.TenantHeader,
			Upstream:        u, metrics: monitor.Upstream(u.Name), names: u.names(), scope: u.Name + "\x00" + u.URL.Host + u.URL.Path,
			client: provider.Client{Wordings: u.Wordings, Upstream: transport.NewUpstream(u.URL, u.RootCAs, transport.Timeouts{
				Connect: cmp.Or(u.ConnectTimeout, DefaultConnectTimeout),
				Header:  cmp.Or(u.HeaderTimeout, DefaultHeaderTimeout),
				Idle:    cmp.Or(u.IdleTimeout, DefaultIdleTimeout),
			}, transport.Reuse{
				Never: u.Profile.Name == "llamacpp", // llama-server closes a connection after each stream
				Log:   log.With("upstream", u.Name),
			})},
		})
	}
	slices.SortFunc(r.routes, func(a, b *route) int { return len(b.Prefix) - len(a.Prefix) })
	return r
}

func (r *routing) close() {
	if r != nil {
		for _, route := range r.routes {
			route.client.Close()
		}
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
