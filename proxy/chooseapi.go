package proxy

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// An API says how turns are sent to an upstream.
type API string

// The zero API is APIAuto.
const (
	APIAuto      API = "auto" // Responses, unless the profile or the upstream says that it lacks them
	APIResponses API = "responses"
	APIChat      API = "chat" // Chat Completions
)

// profileInForce returns the profile for the API that the upstream is known to speak.
func (u *Upstream) profileInForce() responses.Profile {
	profile := u.Profile
	if u.API == APIResponses || u.Report {
		profile.Quirks = slices.DeleteFunc(slices.Clone(profile.Quirks), func(q responses.Quirk) bool { return q == responses.SpeaksChat })
	} else if u.API == APIChat || profile.Has(responses.SpeaksChat) {
		profile = profile.ForChat()
	}
	return profile
}

func (u *Upstream) speaksChat() bool { return u.Profile.Has(responses.SpeaksChat) }

// thoughtOwner names the model whose reasoning a Chat request may hold.
func (c *caller) thoughtOwner() thought.Owner {
	if !c.route.speaksChat() {
		return ""
	}
	return thought.OwnerOf(c.target.Host, c.model)
}

// A chatFallback is a route's way to the Chat Completions of its upstream.
type chatFallback struct {
	route func() *route
	// needed is set once the upstream has lacked /responses. Until then, no turn pays for looking that lesson up.
	needed atomic.Bool
}

func (r *route) prepareChatFallback() {
	r.chat.route = sync.OnceValue(func() *route {
		u := r.Upstream
		u.Profile = u.Profile.ForChat()
		return &route{Upstream: u, client: r.client, metrics: r.metrics, scope: r.scope, operatorsTenant: r.operatorsTenant, names: r.names, log: r.log}
	})
}

// An apiTry is what came of a turn's try at /responses.
type apiTry struct {
	lacksResponses bool
	sends          int
}

// takes reports whether a rejection ends the try, so that the turn goes again as Chat Completions.
func (a *apiTry) takes(rejected *rejection.Rejection, sends int) bool {
	if a == nil || !lacksResponses(rejected) {
		return false
	}
	rejected.BlameRoute()
	*a = apiTry{lacksResponses: true, sends: sends}
	return true
}

func lacksResponses(rejected *rejection.Rejection) bool {
	return rejected != nil && (rejected.UpstreamLacksResponses() || rejected.ModelLacksResponses())
}

// chooseAPI takes a turn through the later stages for Chat Completions, if the
// upstream has shown that it lacks /responses, or shows so now.
func chooseAPI(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	if !t.mayFallBackToChat() {
		return next(ctx, t)
	}
	if t.route.chat.needed.Load() && t.learntChat(ctx) {
		return next(ctx, t.viaChat())
	}
	// Many a server of Responses lacks the routes beside it. The summary of a compaction falls back by itself.
	if t.kind != diagnostics.KindOwnSummary && (t.kind != diagnostics.KindTurn || t.request.EndsInTrigger()) {
		return next(ctx, t)
	}
	var try apiTry
	first := t
	first.origin.api = &try
	missing, err := next(ctx, first)
	if err != nil || missing.Rejection == nil || !try.lacksResponses {
		return missing, err
	}
	t.origin.sendsUsed = try.sends
	answer, err := next(ctx, t.viaChat())
	switch {
	case err != nil:
		return nil, err
	case answer.Rejection == nil:
		t.learnChat(*missing.Rejection, answer)
	case answer.Rejection.UpstreamLacksResponses(): // a wrong base URL, or a deploy in progress
		answer.Close()
		return missing, nil
	}
	return answer, nil
}

// mayFallBackToChat is false for a provider that keeps history, which Chat Completions would not reach.
func (t *turn) mayFallBackToChat() bool {
	isAuto := t.route.API == "" || t.route.API == APIAuto
	return isAuto && t.may.edit && !t.route.speaksChat() && !t.route.Profile.Has(responses.KeepsHistory)
}

func (t turn) viaChat() turn {
	c := *t.caller
	c.route = c.route.chat.route()
	t.caller = &c
	t.options.Profile = c.route.Profile
	return t
}

// apiScope is where it is stored that a model lacks /responses, or with "", that all do.
func (c *caller) apiScope(model string) lessons.Scope {
	base := baseOf(c.target)
	return lessons.Scope{
		Name:  c.scope + "\x00" + model + "\x00" + base.Path + "\x00api",
		Owner: lessons.Owner{Upstream: c.route.Name, Model: model, Tenant: c.scope},
	}
}

func (c *caller) learntChat(ctx context.Context) bool {
	for _, model := range [...]string{"", c.model} {
		scope := c.apiScope(model)
		if known := c.proxy.lessons.Load(ctx, scope); len(known) > 0 {
			c.proxy.lessons.Apply(scope, c.asker.requestID, known.Applied(diagnostics.LessonChatOnly))
			return true
		}
	}
	return false
}

// learnChat stores the lesson once Chat Completions has taken the request.
func (c *caller) learnChat(missing rejection.Rejection, answer *reply.Reply) {
	scope := c.apiScope("")
	if missing.ModelLacksResponses() {
		scope = c.apiScope(c.model)
	}
	learn := func() {
		c.route.chat.needed.Store(true)
		c.proxy.lessons.Apply(scope, c.asker.requestID, lessons.Update{Learn: lessons.Set{{ChatOnly: true, Reason: rejection.EndpointNotSupported}}})
	}
	if !answer.Undecided {
		learn()
		return
	}
	answer.OnEnd(func(end reply.End) {
		if end.Rejection == nil && !end.Undecided {
			learn()
		}
	})
}
