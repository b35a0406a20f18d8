package admin

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy"
)

// A scene is a monitor with made-up traffic, and the page over it.
type scene struct {
	*diagnostics.Monitor
	upstreams []proxy.Upstream
	lessons   Lessons
	sent      int
}

func newScene(upstreams ...proxy.Upstream) *scene {
	return &scene{Monitor: diagnostics.NewMonitor("dev", []string{"detach_id"}), upstreams: upstreams}
}

// Ways for a request to end.
var (
	ok        = diagnostics.Exchange{Outcome: diagnostics.OK, Status: 200}
	healed    = diagnostics.Exchange{Outcome: diagnostics.Healed, Status: 200, Healed: "item_not_found"}
	cancelled = diagnostics.Exchange{Outcome: diagnostics.Cancelled, Status: 499}
	limited   = diagnostics.Exchange{Outcome: diagnostics.Rejected, Status: 429, Reason: rejection.RateLimit}
	dropped   = diagnostics.Exchange{Outcome: diagnostics.UpstreamFailed, Status: 502, Error: "upstream_dropped"}
	refused   = diagnostics.Exchange{Outcome: diagnostics.Refused, Status: 400, Error: "missing_required_tools"}
	cut       = diagnostics.Exchange{Outcome: diagnostics.Broken, Status: 200, Error: "stream_cut"}
)

// send ends n requests of a client that --clients does not list.
func (s *scene) send(n int, client string, e diagnostics.Exchange) {
	e.Client = client
	e.Model = cmp.Or(e.Model, "gpt-5")
	e.Kind = cmp.Or(e.Kind, diagnostics.KindTurn)
	e.Labels = diagnostics.Labels{Client: "other", Model: "other"}
	u := s.Upstream(cmp.Or(e.Upstream, "a"))
	id := e.RequestID
	for range n {
		s.sent++
		e.RequestID = cmp.Or(id, fmt.Sprintf("tm_%013x", uint64(s.sent)*0x9e3779b97f4a7>>12))
		u.Begin()
		u.End(e)
	}
}

func (s *scene) await(client string) *diagnostics.Wait {
	w := new(diagnostics.Wait)
	s.Upstream("a").Await(w, client, "gpt-5", diagnostics.Labels{Client: "other", Model: "other"}, "")
	return w
}

func (s *scene) handler() http.Handler {
	return Handler(Options{Monitor: s.Monitor, Version: "dev", Lessons: s.lessons, Config: func() proxy.Config { return proxy.Config{Upstreams: s.upstreams} }})
}

// load needs no socket, so that it works on a fake clock.
func (s *scene) load(target string) *httptest.ResponseRecorder {
	page := httptest.NewRecorder()
	s.handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, target, nil))
	return page
}

// section returns a part of the page, by its id.
func (s *scene) section(target, id string) string {
	return regexp.MustCompile(`(?s)<section id="` + id + `".*?</section>`).FindString(s.load(target).Body.String())
}

func wait(minutes int) { time.Sleep(time.Duration(minutes) * time.Minute) }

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

func wantNoText(t *testing.T, page string, unwanted ...string) {
	t.Helper()
	text := visible(page)
	for _, words := range unwanted {
		if strings.Contains(text, words) {
			t.Errorf("%q is in: %.1500s", words, text)
		}
	}
}
