package proxy

import (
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
	scope  string // the tenant and the upstream

	conversation lessons.Conversation
	asker        asker
	// modelWindow is what is known of the model's context window, in tokens, or 0.
	modelWindow int
	may         permissions
	// maxSilence is how long a summary request waits for the provider's next byte; 0 for the route's limit.
	maxSilence time.Duration
}

var (
	credentialHeaders = []string{"Authorization", "Api-Key", "X-Api-Key", "X-Goog-Api-Key", "Ocp-Apim-Subscription-Key", "Openai-Organization", "Openai-Project"}
	credentialParams  = []string{"key", "api-key", "api_key", "subscription-key"}
)

// identify finds the tenant, which is a credential and an end user. The store
// hashes it again under a secret of its own.
func (p *Proxy) identify(a arrival, header http.Header, request *responses.Request) *caller {
	tenant := hmac.New(sha256.New, credential(a.route.Profile.TenantHeader, a.target, header))
	for _, name := range [...]string{"safety_identifier", "user"} {
		tenant.Write([]byte(responses.Quote(request.Get(name).Str())))
	}
	model := request.Get("model").Str()
	c := &caller{
		proxy: p, route: a.route, target: a.target, asker: a.asker,
		model:        strings.Clone(model[:min(len(model), 300)]),
		scope:        string(tenant.Sum(nil)) + a.route.scope,
		conversation: lessons.ConversationOf(request),
	}
	c.nameModel()
	c.asker.tenant = p.tenantID(c.scope)
	return c
}

func (c *caller) nameModel() {
	c.asker.model = diagnostics.Printable(c.model)
	c.asker.labels.Model = c.route.names.Model(c.model)
}

// warn logs something about the caller's request.
func (c *caller) warn(message string, fields ...any) {
	c.proxy.log.With("request_id", c.asker.requestID, "upstream", c.route.Name).Warn(message, fields...)
}

// credential returns the request's keys, or the header that stands for them where tokens rotate.
func credential(tenantHeader string, target *url.URL, header http.Header) []byte {
	if tenantHeader != "" && header.Get(tenantHeader) != "" {
		return appendPair(nil, tenantHeader, header.Get(tenantHeader))
	}
	var pairs []byte
	for _, name := range credentialHeaders {
		pairs = appendPair(pairs, name, strings.Join(header[name], ","))
	}
	if target.RawQuery == "" {
		return pairs
	}
	query := target.Query()
	for _, name := range credentialParams {
		pairs = appendPair(pairs, name, query.Get(name))
	}
	return pairs
}

func appendPair(pairs []byte, name, value string) []byte {
	if value == "" {
		return pairs
	}
	return append(pairs, name+"\x00"+value+"\x00"...)
}
