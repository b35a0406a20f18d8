package proxy_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
)

func teach(pattern string, reason rejection.Reason) func(*proxy.Upstream) {
	return func(u *proxy.Upstream) {
		u.Wordings = rejection.Wordings{{Match: regexp.MustCompile(pattern), Reason: reason}}
	}
}

func TestTaughtWordingIsHealedAfterAReload(t *testing.T) {
	const message = "refus : sceau perime"
	each(t, map[string]http.HandlerFunc{
		"as JSON":     reject(message),
		"in a stream": emit(event("response.created", `"response":{"id":"resp_1"}`), failed(`{"message":"`+message+`"}`)),
	}, func(t *testing.T, refuse http.HandlerFunc) {
		provider := play(refuse, refuse, accept())
		r := start(t, provider)
		body := request(nil, append([]item{simulator.User("GOAL")}, thought("old")...)...)
		r.turn(body)
		equal(t, "unknown rejections", r.metric("rejections_total", "unknown"), 1)
		r.reload(teach("^refus : sceau (perime|rompu)", rejection.InvalidEncryptedContent))
		r.turn(body).ok().says("Healed", "invalid_encrypted_content")
		equal(t, "sends", len(provider.requests()), 3)
	})
}

func TestTaughtWordingReachesEveryKindOfRejection(t *testing.T) {
	const message = "le guichet est ferme"
	taught := upstream(teach("guichet .* ferme", rejection.Overloaded))
	counted := func(t *testing.T, r *rig) {
		eventually(t, "the rejection is counted", func() bool { return r.metric("rejections_total", "overloaded") > 0 })
		equal(t, "unknown rejections", r.metric("rejections_total", "unknown"), 0)
	}
	t.Run("late in a stream", func(t *testing.T) {
		r := start(t, emit(event("response.output_text.delta", `"delta":"Hi"`), failed(`{"message":"`+message+`"}`)), taught)
		r.turn(request(fields{"stream": true}, simulator.User("Hello")))
		counted(t, r)
	})
	t.Run("on another route", func(t *testing.T) {
		r := start(t, reject(message), taught)
		r.get("/v1/models").says("Rejection", "overloaded")
		counted(t, r)
	})
	t.Run("of our summary request", func(t *testing.T) {
		refusal := simulator.Reply{Error: &simulator.Rejection{Status: http.StatusBadRequest, Message: message}}
		r := start(t, simulate(simulator.Options{Model: onSummary(always(refusal))}), taught, window(4000))
		r.turn(request(nil, hugeChat()...))
		counted(t, r)
	})
}

func TestTaughtWordingLeavesOtherRejectionsAlone(t *testing.T) {
	provider := play(reject("le guichet est ferme"), reject("Rate limit reached for requests"))
	r := start(t, provider, upstream(teach("sceau perime", rejection.InvalidEncryptedContent)))
	body := request(nil, append([]item{simulator.User("sceau perime")}, thought("old")...)...)
	r.turn(body).says("Rejection", "unknown")
	r.turn(body).says("Rejection", "rate_limit")
	equal(t, "sends", len(provider.requests()), 2)
}

func TestOpenedItemsAreCountedByTheirKey(t *testing.T) {
	older, newer := keyring.Generate(), keyring.Generate()
	provider := simulate(simulator.Options{Model: summarizing()})
	before := start(t, provider, keys(older), upstream(func(u *proxy.Upstream) { u.Profile.Compact = responses.Unsupported }))
	sealed := before.post("/v1/responses/compact", request(nil, longChat()...)).is(http.StatusOK).output()

	r := start(t, provider, keys(newer, older))
	r.turn(request(nil, append(sealed, simulator.User("Go on."))...)).ok()
	equal(t, "opened by the old key", r.metric("sealed_items_opened_total", "2"), 1)
	equal(t, "opened in all", r.metric("sealed_items_opened_total"), 1)
}

func TestTaughtOverflowIsGivenTheCodeThatClientsKnow(t *testing.T) {
	late := emit(event("response.output_text.delta", `"delta":"Hi"`), failed(`{"message":"trop de jetons"}`))
	r := start(t, late, upstream(teach("trop de jetons", rejection.ContextLengthExceeded)))
	got := r.turn(request(fields{"stream": true}, simulator.User("Hello")))
	contains(t, "stream", got.body, `"code":"context_length_exceeded"`)
}
