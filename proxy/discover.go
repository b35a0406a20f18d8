package proxy

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/internal/discovery"
	"github.com/turnmend/turnmend/internal/window"
	"github.com/turnmend/turnmend/responses"
)

// This file is how the door learns what an upstream is, before any stage acts on that.

// shortTurn is the size in bytes of a request that fits any window.
const shortTurn = 2000

// Discovery has an upstream asked what it is, and for each model's window.
// The look-ups carry the credential of the turn that needs them.
type Discovery struct {
	// KeepProfile: the upstream's Profile says what kind of server it is, so that is not asked.
	KeepProfile bool
	// Overrides edits the built-in profile of a server that was recognised. It may be nil.
	Overrides func(responses.Profile) responses.Profile
}

// A listing is what an upstream has said of itself and of one model.
type listing struct {
	key     string // of the answer in the cache
	kind    discovery.Kind
	version string
	discovery.Limits
}

// discover returns the route as it suits the server, and what that states of the request's model.
// The request is nil for a call that is no turn.
func (p *Proxy) discover(ctx context.Context, a arrival, request *responses.Request, clientHeader, outbound http.Header) (*route, listing) {
	q := discovery.Question{NoLoad: wantsDryRun(clientHeader)}
	if request != nil {
		q.Model = modelOf(request)
		mayBeLong := request.Size() > shortTurn || request.HistoryOnServer()
		q.Long = mayBeLong && a.route.WindowOf(q.Model) == 0
	}
	if !a.route.asksAbout(q.Model) || isSigned(clientHeader) { // a signature holds for one request only
		return a.route, listing{}
	}
	if a.route.Discovery.KeepProfile {
		q.Known = discovery.Kind(a.route.Profile.Name)
	}
	base := baseOf(a.target)
	q.Key = ownerOf(a.route, a.target, clientHeader) + "\x00" + string(q.Known) + "\x00" + base.Path
	q.Client = func() discovery.Client { return discovery.NewClient(&base, outbound, a.route.client.Upstream) }
	server := p.lookUps.Server(ctx, q)
	return a.route.variantFor(server), listing{q.Key, server.Kind, server.Version, p.lookUps.Limits(ctx, q, server)}
}

// asksAbout reports whether a look-up could tell what the config does not.
func (u *Upstream) asksAbout(model string) bool {
	if u.Discovery == nil {
		return false
	}
	kind := discovery.Kind(u.Profile.Name)
	if !u.Discovery.KeepProfile || kind == discovery.Ollama { // whose version and output cap count too
		return true
	}
	return model != "" && kind.ListsLimits() && u.WindowOf(model) == 0
}

// baseOf returns the URL that a route of the Responses API lies under.
func baseOf(target *url.URL) url.URL {
	base := *target
	if at := strings.LastIndex(base.Path, "/responses"); at >= 0 {
		base.Path = base.Path[:at]
	}
	if at := strings.LastIndex(base.RawPath, "/responses"); at >= 0 {
		base.RawPath = base.RawPath[:at]
	}
	return base
}

// A variant names the form of a route for one kind of server.
type variant struct {
	kind          discovery.Kind
	runsWebSearch bool
}

// variantFor returns the route with the profile of a server. That is the route itself if nothing new is known.
func (r *route) variantFor(server discovery.Server) *route {
	key := variant{server.Kind, server.RunsWebSearch()}
	if key.kind == "" || r.Discovery.KeepProfile && !key.runsWebSearch {
		return r
	}
	if made, ok := r.variants.Load(key); ok {
		return made.(*route)
	}
	u := r.Upstream
	if found, ok := responses.ProfileNamed(string(key.kind)); ok && !u.Discovery.KeepProfile {
		// Only older versions of vLLM need this, and they say so in a rejection.
		found.Quirks = slices.DeleteFunc(found.Quirks, func(q responses.Quirk) bool { return q == responses.NeedsStringContent })
		u.Profile = found
		if u.Discovery.Overrides != nil {
			u.Profile = u.Discovery.Overrides(found)
		}
	}
	if key.runsWebSearch {
		u.Profile.RunsTools = []string{"web_search"}
	}
	made, _ := r.variants.LoadOrStore(key, newRoute(u, r.metrics, r.log))
	return made.(*route)
}

// windowModel returns what is known of the caller's model before any answer of it.
func (c *caller) windowModel() window.Model {
	model := window.Model{Key: c.scope + c.model, Configured: c.route.WindowOf(c.model), Listed: c.listing.Window}
	// A local server may go by the name of one of OpenAI's models, and one that cuts would refuse what is over.
	if c.route.Discovery != nil && !c.route.Profile.Has(responses.TruncatesSilently) {
		model.Published = discovery.Published(c.model)
	}
	return model
}

// outputCap returns where the server ends a reply to a request, or 0. Only Ollama's
// own cap is taken: a gateway's list may have a lower figure than the true one.
func (c *caller) outputCap(sent *responses.Request) int {
	if asked := sent.Get("max_output_tokens").Int(); asked > 0 || c.listing.kind != discovery.Ollama {
		return asked
	}
	return c.listing.Output
}
