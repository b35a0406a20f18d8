package admin

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

// A source makes one kind of rejection during busyHour.
type source struct {
	upstream, message string
	status            int
	perMinute         func(minute int) int // at most
	healedOfTen       int
}

// busyHour renders the page after an hour of made-up traffic on a fake clock.
// In its last quarter, blobs from another account start to arrive on azure.
func busyHour(t *testing.T, target string) (page *httptest.ResponseRecorder) {
	steady := func(n int) func(int) int { return func(int) int { return n } }
	during := func(from, to, n int) func(int) int {
		return func(minute int) int {
			if minute < from || minute > to {
				return 0
			}
			return n
		}
	}
	sources := []source{
		{"azure", "The encrypted content for item rs_1 could not be verified.", 400, func(m int) int { return max(0, m-46) * 3 }, 9},
		{"azure", "Item with id 'rs_1' not found.", 400, steady(5), 10},
		{"openai", "Rate limit reached on tokens per min.", 429, during(14, 24, 16), 0},
		{"vllm", "The prompt exceeds the max_model_len.", 400, steady(2), 10},
		{"vllm", "Something new went wrong.", 400, during(33, 36, 2), 0},
	}
	synctest.Test(t, func(*testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		time.Sleep(14*time.Hour + 7*time.Minute)
		m := diagnostics.NewMonitor("dev", []string{"detach_id"})
		for minute := range 60 {
			time.Sleep(time.Minute)
			for _, s := range sources {
				most := s.perMinute(minute)
				for range most - random.IntN(most/2+1) {
					s.reject(m.Upstream(s.upstream), random)
				}
				ordinaryMinute(m.Upstream(s.upstream), random)
			}
		}
		m.Upstream("vllm").Compaction(diagnostics.Compaction{RequestID: "5d1c09be77a3f210", Model: "qwen3", Outcome: "empty"})
		m.Upstream("vllm").Stall(12 * time.Second)
		page = httptest.NewRecorder()
		Handler(Options{Monitor: m, Version: "dev"}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, target, nil))
	})
	return page
}

func (s source) reject(u *diagnostics.Upstream, random *rand.Rand) {
	r := diagnostics.Classify(s.status, []byte(s.message))
	c := diagnostics.Context{
		RequestID: fmt.Sprintf("%016x", random.Uint64()), ProviderRequestID: fmt.Sprintf("req_%08x", random.Uint32()),
		Kind: diagnostics.KindTurn, Model: "gpt-5", ItemIndex: -1, Action: diagnostics.Relayed,
	}
	if r.ItemID != "" {
		c.ItemIndex, c.ItemType = random.IntN(200), "reasoning"
	}
	outcome := diagnostics.Rejected
	if random.IntN(10) < s.healedOfTen {
		c.Action, outcome = diagnostics.Resent, diagnostics.Healed
		u.Heal(r.Reason, true)
	}
	u.Begin()
	u.Rejected(diagnostics.NewDiagnostic(r, c))
	u.End(diagnostics.Exchange{Kind: c.Kind, Outcome: outcome})
}

func ordinaryMinute(u *diagnostics.Upstream, random *rand.Rand) {
	for range 40 + random.IntN(40) {
		u.Begin()
		u.Tokens(50_000, 40_000+random.IntN(9000), 400)
		u.Removed(random.IntN(30_000))
		u.End(diagnostics.Exchange{Kind: diagnostics.KindTurn, Outcome: diagnostics.OK})
	}
	u.Repair("detach_id", diagnostics.Applied, random.IntN(40))
	if random.IntN(3) == 0 {
		u.Compaction(diagnostics.Compaction{Trigger: "threshold", Method: "summary", Outcome: "committed"})
		u.SummaryTokens(70_000, 65_000, 1500)
	}
}

var (
	tag   = regexp.MustCompile(`(?s)<style>.*?</style>|<[^>]*>`)
	block = regexp.MustCompile(`</(?:td|th|div|p|h2)>`)
)

// visible reduces a page to its words.
func visible(page string) string {
	return strings.Join(strings.Fields(tag.ReplaceAllString(block.ReplaceAllString(page, " "), "")), " ")
}

func wantText(t *testing.T, page string, wanted ...string) {
	t.Helper()
	text := visible(page)
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in: %.1500s", want, text)
		}
	}
}

func TestPageLeadsWithWhatIsRising(t *testing.T) {
	wantText(t, busyHour(t, "/").Body.String(),
		"invalid_encrypted_content is rising on azure",
		"What to do: "+diagnostics.InvalidEncryptedContent.Entry().Fix,
		"rate_limit openai 0 ", "detach_id azure", "compaction failed: empty", "12 seconds", "fingerprint ")
}

func TestPageWithNothingToShow(t *testing.T) {
	m := diagnostics.NewMonitor("v1", nil)
	m.Upstream("a")
	got := get(t, serve(t, Options{Monitor: m}), nil)
	wantText(t, got.body, "No rejections in the last hour", "No request has needed a repair", "No history has been compacted")
}

func TestPageWarnsOfOurOwnTrouble(t *testing.T) {
	m := diagnostics.NewMonitor("v1", nil)
	m.ConfigLoaded(false)
	m.StoreError("write")
	m.Upstream("a").Begin()
	m.Upstream("a").End(diagnostics.Exchange{Outcome: diagnostics.UpstreamFailed})
	wantText(t, get(t, serve(t, Options{Monitor: m}), nil).body, "The last reload failed", "Store errors since the start: 1", "were cut since the start: 1")
}

func TestLookUpByRequestID(t *testing.T) {
	m := diagnostics.NewMonitor("v1", nil)
	reject(m.Upstream("a"), "wanted", diagnostics.Overloaded)
	reject(m.Upstream("a"), "another", diagnostics.RateLimit)
	base := serve(t, Options{Monitor: m})
	page := get(t, base+"/?request_id=wanted", nil).body
	wantText(t, page, "Diagnostics of request wanted 1 of 1 · clear The provider has no capacity")
	if strings.Contains(page, "request_id=another") {
		t.Error("another request is listed")
	}
	wantText(t, get(t, base+"/?request_id=absent", nil).body, "Nothing matches")
}

const markup = `"'><img src=x id=injected><script>alert(1)</script>`

// markupEverywhere serves a page with markup in each string that comes from outside.
func markupEverywhere(t *testing.T) string {
	m := diagnostics.NewMonitor(markup, []string{markup})
	u := m.Upstream(markup)
	u.Repair(markup, diagnostics.Applied, 1)
	u.Rejected(diagnostics.Diagnostic{
		RequestID: markup, Kind: markup, Code: markup, Type: markup, Event: markup, Model: markup, ItemType: markup,
		ResponseID: markup, ResponseStatus: markup, ProviderRequestID: markup, Fingerprint: markup, Action: markup,
	})
	return serve(t, Options{Monitor: m, Version: markup}) + "/?" + url.Values{"request_id": {markup}, "upstream": {markup}}.Encode()
}

func TestOutsideTextStaysText(t *testing.T) {
	got := get(t, markupEverywhere(t), nil)
	if strings.Contains(got.body, "<img") || strings.Contains(got.body, "<script") || strings.Count(got.body, "&lt;script&gt;") < 15 {
		t.Errorf("markup was not shown as text:\n%s", got.body)
	}
	if policy := got.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
		t.Errorf("policy: %s", policy)
	}
}
