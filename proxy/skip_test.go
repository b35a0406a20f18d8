package proxy_test

import (
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

const skipHeader = "X-Turnmend-Skip"

// longAndUnanswered returns a history that needs both a checkpoint and a repair.
func longAndUnanswered() []item {
	return append(toolLoop(40, 1000), simulator.Call("call_open", "run", "{}"), simulator.User("Go on."))
}

func TestSkipLeavesOutWhatItNamesForOneRequest(t *testing.T) {
	type done struct{ repaired, compacted bool }
	each(t, map[string]done{
		"compaction":          {repaired: true},
		"repairs":             {compacted: true},
		"all":                 {},
		"Repairs, COMPACTION": {},
	}, func(t *testing.T, want done) {
		provider, body := play(accept()), request(nil, longAndUnanswered()...)
		r := start(t, provider, window(smallWindow))
		send := func(headers ...string) done {
			got := r.turn(body, headers...).ok()
			return done{got.Header.Get("X-Turnmend-Repairs") != "", got.Header.Get("X-Turnmend-Compaction") != ""}
		}
		for range 2 { // the second time, a checkpoint is stored
			equal(t, "with the header", send(skipHeader, caseName(t)), want)
			equal(t, "the request is unchanged", provider.last().body == body, want == done{})
			equal(t, "our header upstream", provider.last().Header.Get(skipHeader), "")
			equal(t, "without it", send(), done{true, true})
		}
	})
}

func TestSkipRelaysWhatItWouldHaveHealed(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Window: smallWindow})
	provider.Know(simulator.Knowledge{UnsupportedParams: []string{"temperature"}})
	r := start(t, provider)
	long, hinted := request(nil, toolLoop(40, 1000)...), request(fields{"temperature": 0}, simulator.User("hi"))
	for _, value := range []string{"compaction", "all"} {
		isOverflow(t, gjson.Get(r.turn(long, skipHeader, value).is(http.StatusBadRequest).body, "error"))
	}
	for _, value := range []string{"repairs", "all"} {
		r.turn(hinted, skipHeader, value).is(http.StatusBadRequest).says("Rejection", "unsupported_parameter")
	}
	equal(t, "sends", len(provider.Requests()), 4)

	r.turn(long, skipHeader, "repairs").ok().says("Healed", "context_length_exceeded")
	r.turn(hinted, skipHeader, "compaction").ok().says("Healed", "unsupported_parameter")
	r.turn(hinted, skipHeader, "repairs").is(http.StatusBadRequest) // the lesson is a repair too
}

func TestSkipRefusesAValueThatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	provider := play(accept())
	r := start(t, provider)
	for _, value := range []string{"compact", "all, everything"} {
		got := r.turn(hello, skipHeader, value).refused(http.StatusBadRequest, "invalid_header")
		contains(t, "message", got.json("error.message"), skipHeader, "compaction, repairs or all")
	}
	equal(t, "sends", len(provider.requests()), 0)
	start(t, provider, reportMode()).turn(hello, skipHeader, "compact").ok()
}

func TestSkipStillOpensSealedItems(t *testing.T) {
	t.Parallel()
	key, provider := keyring.Generate(), play(accept())
	start(t, provider, keys(key)).turn(request(nil, seal(t, key), simulator.User("And?")), skipHeader, "all").ok().says("Repairs", "unseal=1")
	contains(t, "request", provider.last().body, summaryText)
	lacks(t, "request", provider.last().body, "encrypted_content")
}

func TestSkipStillRequiresTools(t *testing.T) {
	t.Parallel()
	provider := play(accept())
	r := start(t, provider, upstream(func(u *proxy.Upstream) { u.RequireTools = []string{"run"} }))
	r.turn(hello, skipHeader, "all").refused(http.StatusBadRequest, "missing_required_tools")
	equal(t, "sends", len(provider.requests()), 0)
}
