package admin

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

var badKey = answerWith(401, `{"error":{"message":"Incorrect API key provided."}}`)

func TestBrowserNamesTheFailingClient(t *testing.T) {
	var asked atomic.Int32
	s := newSite(t, byClient(map[string]http.HandlerFunc{"billing": badKey, "search": func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) == 100 {
			answerWith(500, `{"error":{"message":"Oops."}}`)(w, r)
			return
		}
		answerWith(200, response)(w, r)
	}}))
	s.ask(3, "billing")
	s.ask(100, "search")
	s.visit("/")
	s.leadsWith(bad, "Every request of billing on m is failing")
	s.shows("#lead", "Of all other requests, 1 of 100 failed")
}

func TestBrowserWarnsOfRequestsThatHang(t *testing.T) {
	var hanging atomic.Int32
	hangAfter := func(events string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if events != "" {
				emit(w, events)
			}
			hanging.Add(1)
			<-r.Context().Done()
		}
	}
	s := newSite(t, byClient(map[string]http.HandlerFunc{"billing": hangAfter(""), "coder": hangAfter(opening + delta)}))
	s.ask(1, "search")
	for range 20 {
		go s.begin("billing", "/v1/responses", hello)
	}
	go s.begin("coder", "/v1/responses", streaming)
	eventually(t, "all have arrived", func() bool { return hanging.Load() == 21 })
	s.ahead.Store(int64(65 * time.Second))
	s.visit("/")
	s.leadsWith(warn, "No answer to 20 requests of billing on m")
	s.shows("#lead", "Also waiting for an answer: coder on m.")
	s.shows("#clients", "billing m a waiting 0 of 0 20 unanswered, for up to 1 minute")
}

func TestBrowserShowsAWrongRouteAsFailing(t *testing.T) {
	s := newSite(t, byClient(nil), func(u *proxy.Upstream) { u.Prefix = "/a" })
	s.post(1, "search", "/a/v1/responses", hello)
	s.post(20, "search", "/a/v1/telemetry", "{}")
	s.visit("/")
	s.leadsWith(good, "Every client is being served")
	s.shows("#clients", "search another route a optional")

	for client, path := range map[string]string{"misspelt": "/a/v1/response", "astray": "/a/v1/generate", "doubled": "/a/v1/v1/responses", "unprefixed": "/v1/responses"} {
		s.post(20, client, path, hello)
		s.visit("/?client=" + client)
		s.shows("#lead.bad", "Every request of "+client, s.proxyURL+"/a/v1")
		s.shows("#clients", "all failing 20 of 20")
	}
}

func TestBrowserLeadsWithSilentTruncation(t *testing.T) {
	s := newSite(t, byClient(nil), func(u *proxy.Upstream) { u.Report = true })
	history := `{"role":"user","content":"Hello"}`
	for range 4 { // the provider's count stays at 1,000
		history += `,{"role":"assistant","content":"Hi"},{"role":"user","content":"` + strings.Repeat("some more words ", 1500) + `"}`
		s.post(1, "search", "/v1/responses", `{"model":"m","input":[`+history+`]}`)
	}
	for _, target := range []string{"/", "/?client=search"} {
		s.visit(target)
		s.leadsWith(bad, "a seems to truncate the histories of m")
		s.shows("#lead", "start the server with a larger context")
	}
	metrics := get(t, s.admin.URL+"/metrics", nil).body
	if series := `turnmend_silent_truncations_total{upstream="a"} `; !strings.Contains(metrics, series) || strings.Contains(metrics, series+"0") {
		t.Error("the metric has not counted it")
	}
	s.ahead.Store(int64(20 * time.Minute))
	s.visit("/")
	s.shows(".notice.bad", "a has answered from a part of a history")
}

func TestBrowserSaysThatChatIsNotMended(t *testing.T) {
	s := newSite(t, byClient(nil))
	s.post(2, "legacy", "/v1/chat/completions", `{"model":"m","messages":[]}`)
	s.visit("/")
	s.shows("#lead", "Not mended: legacy on Chat Completions.")
	s.shows("#clients", "legacy Chat Completions a served not mended", "Switch legacy to the Responses API, at "+s.proxyURL+"/v1/responses")
	if strings.Contains(get(t, s.admin.URL+"/metrics", nil).body, "turnmend_client_requests_total{") {
		t.Error("it was counted as a turn")
	}
}

func TestBrowserFindsACutStreamByTheProvidersID(t *testing.T) {
	s := newSite(t, byClient(map[string]http.HandlerFunc{"coder": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Request-Id", "req_"+r.URL.RawQuery)
		emit(w, opening+delta)
		panic(http.ErrAbortHandler)
	}}))
	for id, body := range map[string]string{"streamed": streaming, "assembled": hello} {
		s.post(1, "coder", "/v1/responses?"+id, body)
		s.visit("/")
		s.shows("#lead", "stream_cut", "stream ended before the response did")
		s.lacks("main", "port in")
		s.typeInto("[name=request_id]", "req_"+id)
		s.follow("[role=search] button")
		s.shows("#lead.bad h2", "failed with stream_cut")
		s.shows("#matches", "1 of 1", "coder")
	}
}

func TestBrowserFilters(t *testing.T) {
	s := newSite(t, byClient(map[string]http.HandlerFunc{"billing": badKey}))
	s.ask(3, "billing")
	s.ask(1, "support-bot")

	s.visit("/")
	s.follow(`#clients a[href*="support-bot"]`)
	s.open(s.eval(`location.href`))
	s.leadsWith(good, "support-bot on m at a is being served")
	s.shows(".notice", "On the whole replica: Every request of billing")

	s.visit("/")
	s.typeInto("[name=client]", "support-bt")
	s.follow("#filters button")
	s.leadsWith(warn, "This replica knows no client “support-bt”")
	s.shows("#lead", "It knows support-bot, billing.")
	s.lacks("main", "Nothing matches")
	s.follow("#lead a")
	s.leadsWith(good, "support-bot is being served")

	for query, field := range map[string]string{"model=x*": "model", "upstream=b": "upstream", "error_code=streamcut": "error code", "fingerprint=f": "fingerprint"} {
		s.visit("/?" + query)
		s.shows("#lead.warn", "knows no "+field)
	}
	if got := get(t, s.admin.URL+"/diagnostics?client=support-bt", nil).body; !strings.Contains(got, "It knows: support-bot, billing") {
		t.Errorf("the JSON has no note: %s", got)
	}

	s.visit("/?service=billing")
	s.leadsWith(warn, "That filter cannot be used")
	if got := s.eval(`getComputedStyle(document.body).backgroundColor`); got != "rgb(244, 245, 247)" {
		t.Errorf("the refusal's background is %s", got)
	}
	s.follow("#lead a")
	s.leadsWith(bad, "Every request of billing on m is failing")
}

// slowLessons answers a deletion only when it is let.
type slowLessons struct {
	oneLesson
	arrived, proceed chan struct{}
}

func (l *slowLessons) DeleteLesson(ctx context.Context, id string) (bool, error) {
	found, err := l.oneLesson.DeleteLesson(ctx, id)
	if found {
		close(l.arrived)
		<-l.proceed
	}
	return found, err
}

func TestBrowserNamesALessonThatWasDeletedTwice(t *testing.T) {
	b := newTab(t)
	lessons := &slowLessons{arrived: make(chan struct{}), proceed: make(chan struct{})}
	page := Handler(Options{Monitor: diagnostics.NewMonitor("dev", nil), Lessons: lessons})
	var posts atomic.Int32
	release := sync.OnceFunc(func() { close(lessons.proceed) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/first") {
			<-lessons.arrived
			return
		}
		if r.Method == http.MethodPost && posts.Add(1) == 2 {
			release()
		}
		page.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(release)
	b.open(server.URL)
	b.leave(func() { // the second click comes once the first has deleted the lesson
		b.eval(`const button = document.querySelector("#lessons button"); fetch("first").then(() => button.click()); button.click()`)
	})
	b.shows("#lessons", "Lesson a is deleted", "Removes temperature.")
	if posts.Load() != 2 {
		t.Errorf("%d clicks arrived", posts.Load())
	}
}

func TestBrowserClaimsNoSavingForTurnsThatWouldHaveFailed(t *testing.T) {
	const window = 8000
	s := newSite(t, simulator.New(simulator.Options{Window: window}), func(u *proxy.Upstream) { u.Window = window })
	history := `{"role":"user","content":"Read every file."}`
	for n := range 16 {
		history += fmt.Sprintf(`,{"type":"function_call","call_id":"c%[1]d","name":"read","arguments":"{}"},`+
			`{"type":"function_call_output","call_id":"c%[1]d","output":"%s"}`, n, strings.Repeat("some more words ", 250))
		if n >= 11 {
			s.post(1, "coder", "/v1/responses", `{"model":"m","store":false,"input":[`+history+`]}`)
		}
	}
	s.monitor.Upstream("a").Stall(83 * time.Second)
	s.visit("/")
	s.shows("#money tbody", "0 turns nothing 5 turns")
	s.shows("#compaction", "1 minute in all")
}

func TestBrowserStatesTheUnitOfACostWithNoPrice(t *testing.T) {
	s := newSite(t, byClient(nil))
	s.ask(2, "search")
	s.visit("/")
	s.shows("#money", "≈ 2.5 k weighted tokens for 2,000 input tokens", "≈ marks an estimate", "a cached token counts as 0.1, an uncached one as 1.25")
	s.lacks("#money", "as billed")
}

func TestBrowserRefreshesAndKeepsWhatIsTyped(t *testing.T) {
	s := newSite(t, byClient(nil))
	s.call("Page.addScriptToEvaluateOnNewDocument", params{"source": `window.setInterval = (run, every) => { window.tick = run; window.every = every }`}, nil)
	s.visit("/?live")
	s.leadsWith(quiet, "No traffic in the last 5 minutes")
	s.shows("#lead", "Base URL: "+s.proxyURL+"/v1")

	s.typeInto("[name=client]", "sea")
	s.ask(1, "search")
	s.eval(`tick()`)
	s.leadsWith(good, "Every client is being served")
	if got := s.eval(`[document.activeElement.value, every, stale.hidden].join()`); got != "sea,10000,true" {
		t.Errorf("the field, the interval and the hidden warning are %s", got)
	}
	s.admin.Close()
	s.eval(`tick()`)
	s.shows("body", "turnmend does not answer")
}

func TestBrowserSaysWhatIsKnownAndFromWhere(t *testing.T) {
	provider := http.NewServeMux()
	provider.Handle("GET /v1/models", answerWith(200, `{"object":"list","data":[{"id":"m","owned_by":"vllm","max_model_len":32768}]}`))
	provider.Handle("/", byClient(nil))
	s := newSite(t, provider, func(u *proxy.Upstream) { u.Discovery = &proxy.Discovery{} })
	s.visit("/")
	s.shows("#upstreams", "profile generic, until the server is recognised")
	s.post(1, "search", "/v1/responses", `{"model":"m","input":"`+strings.Repeat("words ", 600)+`"}`)
	s.visit("/")
	s.shows("#upstreams", "profile vllm, since the server says it is vllm")
	s.shows("#facts", "responses by default 32,768 listed by the server")
}
