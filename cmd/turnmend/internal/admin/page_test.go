package admin

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy"
)

// A service is one client's traffic during busyHour.
type service struct {
	name, model, upstream string
	perMinute             int
	rejection             string
	status                int
	rejected              func(minute int) int // at most
	healedOfTen           int
}

// busyHour renders the page after an hour of made-up traffic on a fake clock.
// In its last quarter, blobs from another account start to arrive on azure.
func busyHour(t *testing.T) (page *httptest.ResponseRecorder) {
	during := func(from, to, n int) func(int) int {
		return func(minute int) int {
			if minute < from || minute > to {
				return 0
			}
			return n
		}
	}
	services := []service{
		{"support", "gpt-5", "azure", 40, "The encrypted content for item rs_1 could not be verified.", 400, func(m int) int { return max(0, m-46) * 3 }, 3},
		{"coding-agent", "gpt-5", "azure", 90, "Item with id 'rs_1' not found.", 400, during(0, 60, 5), 10},
		{"search", "gpt-5-mini", "openai", 120, "Rate limit reached on tokens per min.", 429, during(14, 24, 16), 0},
		{"triage", "qwen3", "vllm", 15, "", 0, during(0, 0, 0), 0},
	}
	synctest.Test(t, func(*testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		time.Sleep(14*time.Hour + 7*time.Minute)
		s := newScene(proxy.Upstream{Name: "azure"}, proxy.Upstream{Name: "openai"}, proxy.Upstream{Name: "vllm"})
		for minute := range 60 {
			wait(1)
			for _, service := range services {
				service.playMinute(s, minute, random)
			}
		}
		s.lessons = fixedLessons{list: []diagnostics.Lesson{{
			ID: "5c1f0e9ab27d", Upstream: "openai", Model: "gpt-5-mini", Kind: diagnostics.LessonParameter, Tenant: "9d2b41c07e55",
			Effect: "Removes temperature when reasoning.effort is not set.", Reason: rejection.UnsupportedParameter,
			Learnt: time.Now().Add(-3 * time.Hour), Lapses: time.Now().Add(21 * time.Hour),
		}}}
		time.Sleep(2 * time.Second)
		page = s.load("/")
	})
	return page
}

func (v service) playMinute(s *scene, minute int, random *rand.Rand) {
	u := s.Upstream(v.upstream)
	most := v.rejected(minute)
	rejected := most - random.IntN(most/2+1)
	reason := rejection.Read(v.status, []byte(v.rejection)).Reason
	for range rejected {
		e := diagnostics.Exchange{Upstream: v.upstream, Model: v.model, Outcome: diagnostics.Rejected, Status: v.status, Reason: reason}
		if random.IntN(10) < v.healedOfTen {
			e = diagnostics.Exchange{Upstream: v.upstream, Model: v.model, Outcome: diagnostics.Healed, Status: 200, Healed: string(reason)}
		}
		s.send(1, v.name, e)
	}
	s.send(v.perMinute-rejected, v.name, diagnostics.Exchange{Upstream: v.upstream, Model: v.model, Outcome: diagnostics.OK, Status: 200})

	whole := float64(v.perMinute * (9000 + random.IntN(2000)))
	price := map[string]float64{"gpt-5": 1.25e-6, "gpt-5-mini": 0.25e-6}[v.model]
	paid := whole * map[string]float64{"gpt-5": 0.72, "gpt-5-mini": 1.02, "qwen3": 0.85}[v.model]
	u.Cost(diagnostics.Cost{Model: v.model, Basis: diagnostics.Uncompacted, Tokens: whole, Priced: price > 0, Currency: whole * price})
	u.Cost(diagnostics.Cost{Model: v.model, Basis: diagnostics.Paid, Input: int(3 * paid), Tokens: paid, Priced: price > 0, Currency: paid * price})
}

func TestABusyHour(t *testing.T) {
	wantText(t, busyHour(t).Body.String(),
		"of the requests of support on gpt-5 are failing", "What to do: "+strings.ReplaceAll(rejection.InvalidEncryptedContent.Entry().Fix, "`", ""),
		"search gpt-5-mini openai served 0 of 600 rate_limit 35 minutes ago", "rate_limit rejection on openai search gpt-5-mini 0 ")
}

func TestRisingNeedsSomethingToCompareWith(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene()
		s.send(5, "search", healed)
		wantNoText(t, s.section("/", "hour"), "rising")
		wait(10)
		s.send(5, "search", healed)
		wantText(t, s.section("/", "hour"), "item_not_found ▲ rising")
		wait(5)
		s.send(6, "search", healed)
		wantNoText(t, s.section("/", "hour"), "rising")
	})
}

func TestPageWarnsOfOurOwnTrouble(t *testing.T) {
	s := newScene()
	s.lessons = &oneLesson{failing: errors.New("down")}
	s.ConfigLoaded(false)
	s.StoreError("write")
	s.Upstream("a").Truncated("r1", "llama")
	s.Upstream("a").Compaction(diagnostics.Compaction{RequestID: "r2", Outcome: "empty"})
	wantText(t, s.load("/").Body.String(), "The last reload failed", "Store errors since the start: 1", "a seems to truncate the histories of llama",
		"Our summary: compaction_empty → backed_off", "The lessons cannot be read")
}

func TestUnknownRejectionsAreGrouped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene()
		var fingerprint string
		for n, client := range []string{"search", "billing", "search"} {
			r := rejection.Read(400, fmt.Appendf(nil, "Flux capacitor %d is out of phase.", n))
			s.Upstream("a").Rejected(diagnostics.NewDiagnostic(r, diagnostics.Context{RequestID: fmt.Sprint("r", n), Client: client, Model: "o3"}))
			fingerprint = r.Fingerprint
			wait(2)
		}
		wantText(t, s.section("/", "unknown"), fingerprint+" a 3 1 Jan 00:00 2 minutes ago search, billing o3 r2 400", "turnmend explain", "wordings:", "turnmend redact")
		wantNoText(t, s.load("/").Body.String(), "Flux")
	})
}

func TestMoney(t *testing.T) {
	type costs = map[diagnostics.Basis]float64
	const paid, whole, forecast = diagnostics.Paid, diagnostics.Uncompacted, diagnostics.Forecast
	for _, test := range []struct {
		upstream proxy.Upstream
		priced   bool
		turns    []costs
		want     string
	}{
		{proxy.Upstream{}, false, []costs{{paid: 3e6, whole: 4e6}}, "1 turn for ≈ 4 M weighted tokens 25% ≈ 1 M weighted tokens no turn"},
		{proxy.Upstream{}, true, []costs{{paid: 3e6, whole: 4e6}}, "m a 6.00 for 0 input tokens 1 turn for ≈ 8.00 25% ≈ 2.00"},
		{proxy.Upstream{}, true, []costs{{paid: 5e6, whole: 4e6}}, "cost 25% more ≈ -2.00"},
		{proxy.Upstream{}, true, []costs{{paid: 5e3, whole: 5e3}}, "≈ 0.0100 nothing"},
		{proxy.Upstream{Report: true, Window: 1}, false, []costs{{paid: 4e6, whole: 4e6, forecast: 3e6}}, "nothing no turn ≈ 3 M weighted tokens 25% ≈ 1 M weighted tokens"},
		{proxy.Upstream{Report: true}, false, []costs{{paid: 4e6, whole: 4e6, forecast: 4e6}}, "No forecast. The server has stated no window"},
		{proxy.Upstream{Report: true, Window: 1}, false, []costs{{paid: 4e6, whole: 4e6}, {paid: 1, whole: 1, forecast: 1}}, "No forecast. The mode has changed"},
	} {
		test.upstream.Name = "a"
		s := newScene(test.upstream)
		s.Upstream("a").Removed(77e6)
		for _, turn := range test.turns {
			for basis, tokens := range turn {
				s.Upstream("a").Cost(diagnostics.Cost{Model: "m", Basis: basis, Tokens: tokens, Priced: test.priced, Currency: tokens * 2e-6})
			}
		}
		wantText(t, s.section("/", "money"), test.want)
		wantNoText(t, s.load("/").Body.String(), "77 M")
	}
}

func TestRescuedTurnsBearTheirShareOfTheSummaries(t *testing.T) {
	s := newScene()
	buy := func(n int, model string, what diagnostics.Purchase, paid, whole float64) {
		for range n {
			s.Upstream("a").Cost(diagnostics.Cost{Model: model, For: what, Basis: diagnostics.Paid, Tokens: paid})
			s.Upstream("a").Cost(diagnostics.Cost{Model: model, For: what, Basis: diagnostics.Uncompacted, Tokens: whole})
		}
	}
	buy(1, "m", diagnostics.CompactedTurn, 100, 400)
	buy(3, "m", diagnostics.RescuedTurn, 100, 10)
	buy(1, "m", diagnostics.OwnSummary, 400, 0)
	buy(1, "small", diagnostics.OwnSummary, 40, 0)
	wantText(t, s.section("/", "money"),
		"1 turn for ≈ 400 weighted tokens 50% ≈ 200 weighted tokens 3 turns paid ≈ 600 weighted tokens",
		"0 turns cost more ≈ -10 weighted tokens no turn paid ≈ 30 weighted tokens")
}

func TestALessonsModelIsKnownWithoutTraffic(t *testing.T) {
	s := newScene()
	s.lessons = fixedLessons{list: []diagnostics.Lesson{{ID: "l1", Upstream: "a", Model: "o3", Effect: "Removes top_p."}}}
	wantText(t, s.section("/?upstream=a&model=o3", "lessons"), "Removes top_p.")
}

func TestTheButtonDeletesALesson(t *testing.T) {
	lessons := &oneLesson{}
	base := strings.TrimSuffix(serveLessons(t, lessons), "lessons")
	page := get(t, base, withToken())
	if !strings.Contains(page.body, `<form method="post" action="lessons/a/delete">`) || page.header.Get("Referrer-Policy") != "same-origin" {
		t.Fatalf("no button that a browser can use: %v\n%s", page.header, page.body)
	}
	press := func(header http.Header) reply { return send(t, http.MethodPost, base+"lessons/a/delete", header) }
	for want, got := range map[int][]reply{
		401: {press(nil)},
		403: {press(withToken("Sec-Fetch-Site", "cross-site")), press(withToken("Origin", "http://elsewhere.test")), press(withToken("Origin", "null"))},
		405: {get(t, base+"lessons/a/delete", withToken())},
	} {
		for _, got := range got {
			if got.status != want || lessons.deleted.Load() {
				t.Fatalf("status %d, want %d; deleted: %t", got.status, want, lessons.deleted.Load())
			}
		}
	}
	wantText(t, press(withToken("Origin", strings.TrimSuffix(base, "/"))).body, "Lesson a is deleted", "This replica has met none")
	wantText(t, press(withToken("Sec-Fetch-Site", "same-origin")).body, "Lesson a is deleted")
	wantText(t, send(t, http.MethodPost, base+"lessons/b/delete", withToken()).body, "Nothing was deleted")
}

type fixedLessons struct {
	noLessons
	list []diagnostics.Lesson
}

func (l fixedLessons) Lessons(context.Context) ([]diagnostics.Lesson, bool, error) {
	return l.list, false, nil
}

const markup = `"'><img src=x id=injected><script>alert(1)</script>`

// markupEverywhere serves a page with markup in each string that comes from outside.
func markupEverywhere(t *testing.T) (base, query string) {
	m := diagnostics.NewMonitor(markup, []string{markup})
	u := m.Upstream(markup)
	u.Repair(markup, diagnostics.Applied, 1)
	u.Cost(diagnostics.Cost{Model: markup, Basis: diagnostics.Paid, Tokens: 1})
	u.Rejected(diagnostics.Diagnostic{
		Time: time.Now(), RequestID: markup, Kind: markup, Code: markup, Type: markup, Event: markup, Model: markup, ItemType: markup, Client: markup,
		ResponseID: markup, ResponseStatus: markup, ProviderRequestID: markup, Fingerprint: markup, Action: markup,
	})
	for range minFailures {
		u.End(diagnostics.Exchange{
			RequestID: markup, TraceID: markup, Client: "</title>" + markup, Model: markup, Labels: diagnostics.Labels{Client: "other", Model: "other"},
			Outcome: diagnostics.Refused, Error: markup, Repairs: markup, WouldRepair: markup, ReplyRepairs: markup, Compaction: markup,
		})
	}
	base = serve(t, Options{
		Monitor: m, Version: markup,
		Lessons: fixedLessons{list: []diagnostics.Lesson{{ID: markup, Upstream: markup, Model: markup, Effect: markup, Tenant: markup}}},
		Config:  func() proxy.Config { return proxy.Config{Upstreams: []proxy.Upstream{{Name: markup, Report: true}}} },
	})
	return base, "/?" + url.Values{"request_id": {markup}, "upstream": {markup}, "model": {markup}, "fingerprint": {markup}}.Encode()
}

func TestOutsideTextStaysText(t *testing.T) {
	base, query := markupEverywhere(t)
	for _, got := range []reply{get(t, base, nil), get(t, base+query, nil)} {
		if strings.Contains(got.body, "<img") || strings.Contains(got.body, "<script") || strings.Count(got.body, "</title>&") > 0 || strings.Count(got.body, "&lt;script&gt;") < 25 {
			t.Errorf("markup was not shown as text:\n%s", got.body)
		}
		if policy := got.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
			t.Errorf("policy: %s", policy)
		}
	}
}

func TestAClientsLinkFindsItWhateverItsName(t *testing.T) {
	s := newScene()
	s.send(1, "a&reason=x #b", dropped)
	const link = "?client=a%26reason%3Dx+%23b&model=gpt-5&upstream=a"
	if !strings.Contains(s.section("/", "clients"), strings.NewReplacer("&", "&amp;", "+", "&#43;").Replace(link)) {
		t.Errorf("no link in %s", s.section("/", "clients"))
	}
	wantText(t, s.section("/"+link, "matches"), "1 of 1")
}

func TestPageIsBounded(t *testing.T) {
	s := newScene()
	for n := range 1200 {
		s.send(1, fmt.Sprint(n, strings.Repeat("x", 250)), dropped)
	}
	for _, target := range []string{"/", "/?upstream=a"} {
		if page := s.load(target); page.Code != 200 || page.Body.Len() > 150_000 {
			t.Errorf("%s: status %d, %d bytes", target, page.Code, page.Body.Len())
		}
	}
}
