package proxy

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/responses"
)

// A caller is who asks, of which upstream. It shares no memory with the
// request's body, so background work can keep it. Credentials are kept nowhere else.
type caller struct {
	proxy  *Proxy
	route  *route
	target *url.URL
	header http.Header // as the upstream gets it
	model  string
	who    identity
	scope  string // the tenant and the upstream

	conversation lessons.Conversation
	asker        asker
	listing      listing
	// modelWindow is what is known of the model's context window, in tokens, or 0.
	modelWindow int
	may         permissions
	// maxSilence is how long a summary request waits for the provider's next byte; 0 for the route's limit.
	maxSilence time.Duration
}

// identify returns a request's caller. The upstream gets the headers in outbound.
func (p *Proxy) identify(ctx context.Context, a arrival, header, outbound http.Header, request *responses.Request) *caller {
	who := p.identityOf(ctx, a, header, outbound)
	c := &caller{
		proxy: p, route: a.route, target: a.target, header: outbound, asker: a.asker, who: who,
		model:        modelOf(request),
		scope:        a.route.scopeOf(who.tenant, request),
		conversation: lessons.ConversationOf(request),
	}
	c.nameModel()
	c.asker.tenant = p.tenantID(c.scope)
	return c
}

// scopeOf names a tenant, which is a credential and an end user, and the upstream.
// The store hashes it again under a secret of its own.
func (r *route) scopeOf(credentials []byte, request *responses.Request) string {
	tenant := hmac.New(sha256.New, credentials)
	for _, name := range [...]string{"safety_identifier", "user"} {
		tenant.Write([]byte(responses.Quote(request.Get(name).Str())))
	}
	return string(tenant.Sum(nil)) + r.scope
}

// modelOf returns a name that is short, and shares no memory with the request.
func modelOf(request *responses.Request) string {
	model := request.Get("model").Str()
	return strings.Clone(model[:min(len(model), 300)])
}

func (c *caller) nameModel() {
	c.asker.model = diagnostics.Printable(c.model)
	c.asker.labels.Model = c.route.names.Model(c.model)
}

// warn logs something about the caller's request.
func (c *caller) warn(message string, fields ...any) {
	c.proxy.log.With("request_id", c.asker.requestID, "upstream", c.route.Name).Warn(message, fields...)
}
