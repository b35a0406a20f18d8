package proxy

import (
	"crypto/hmac"
	"crypto/sha256"
	"net/http"
	"net/url"
	"strings"

	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/responses"
)

// A caller is who asks, of which upstream. It shares no memory with the
// request's body, so background work can keep it. That is the only place where
// credentials are kept.
type caller struct {
	proxy  *Proxy
	route  *route
	id     string
	target *url.URL
	header http.Header // as the upstream gets it
	model  string
	scope  string // the tenant and the upstream
	// report: nothing may be edited, by the operator's choice or because the body is signed.
	report bool
}

var (
	credentialHeaders = []string{"Authorization", "Api-Key", "X-Api-Key", "X-Goog-Api-Key", "Ocp-Apim-Subscription-Key", "Openai-Organization", "Openai-Project"}
	credentialParams  = []string{"key", "api-key", "api_key", "subscription-key"}
)

// identify finds the tenant: the credential, or the header that stands for it
// where tokens rotate, and the end user. The store hashes it again under a
// secret of its own.
func (c *caller) identify(call *relay.Call, request *responses.Request) {
	var identity []byte
	add := func(name, value string) {
		if value != "" {
			identity = append(append(append(append(identity, name...), 0), value...), 0)
		}
	}
	if name := c.route.Profile.TenantHeader; name != "" {
		add(name, call.Header.Get(name))
	}
	if identity == nil {
		for _, name := range credentialHeaders {
			add(name, strings.Join(call.Header[name], ","))
		}
		if c.target.RawQuery != "" {
			query := c.target.Query()
			for _, name := range credentialParams {
				add(name, query.Get(name))
			}
		}
	}
	tenant := hmac.New(sha256.New, identity)
	for _, name := range [...]string{"safety_identifier", "user"} {
		tenant.Write([]byte(responses.Quote(request.Get(name).Str())))
	}
	model := request.Get("model").Str()
	c.model = strings.Clone(model[:min(len(model), 300)])
	c.scope = string(tenant.Sum(nil)) + c.route.scope
	c.header = call.JSONHeader()
	c.report = c.route.Report || strings.HasPrefix(call.Header.Get("Authorization"), "AWS4-")
}

// lessonScope narrows the scope to the model and the route.
func (c *caller) lessonScope() string { return c.scope + "\x00" + c.model + "\x00" + c.target.Path }
