package admin

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
)

// A site is a real proxy before a test's provider, and a browser's tab for its page.
type site struct {
	*tab
	monitor  *diagnostics.Monitor
	proxyURL string
	admin    *httptest.Server
	ahead    atomic.Int64 // how far the page's clock is, as a time.Duration
}

const (
	hello     = `{"model":"m","input":"Hello"}`
	streaming = `{"model":"m","input":"Hello","stream":true}`
	response  = `{"id":"resp_1","object":"response","status":"completed","usage":{"input_tokens":1000,"output_tokens":1},` +
		`"output":[{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":"Hi"}]}]}`
	opening = `data: {"type":"response.created","response":{"id":"resp_1","status":"in_progress","output":[]}}` + "\n\n"
	delta   = `data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"H"}` + "\n\n"
)

func answerWith(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func emit(w http.ResponseWriter, events string) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, events)
	_ = http.NewResponseController(w).Flush()
}

// byClient is a provider that answers turns of any other client.
func byClient(handlers map[string]http.HandlerFunc) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", answerWith(200, `{"choices":[]}`))
	mux.HandleFunc("POST /v1/responses", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		handler := handlers[r.Header.Get("X-Client")]
		if handler == nil {
			handler = answerWith(200, response)
		}
		handler(w, r)
	})
	return mux
}

func newSite(t *testing.T, provider http.Handler, edits ...func(*proxy.Upstream)) *site {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s := &site{tab: newTab(t), monitor: proxy.NewMonitor("dev")}
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	u := proxy.Upstream{Name: "a", URL: &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, ClientHeader: "X-Client"}
	u.Profile, _ = responses.ProfileNamed("generic")
	for _, edit := range edits {
		edit(&u)
	}
	config := proxy.Config{Upstreams: []proxy.Upstream{u}}
	memory, err := store.Open("memory:", store.Options{})
	must(err)
	p, err := proxy.New(config, proxy.Options{Store: memory, Monitor: s.monitor})
	must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	go func() { _ = p.Serve(listener) }()
	t.Cleanup(func() {
		server.CloseClientConnections()
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		_ = p.Shutdown(ctx)
		_ = memory.Close()
	})
	s.proxyURL = "http://" + listener.Addr().String()
	s.admin = httptest.NewServer(Handler(Options{
		Monitor: s.monitor, Lessons: p, Facts: p.Facts, Config: func() proxy.Config { return config },
		BaseURL: func(u proxy.Upstream) string { return s.proxyURL + u.Prefix + "/v1" },
		Now:     func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) },
	}))
	t.Cleanup(s.admin.Close)
	return s
}

// begin sends one request, and reads all of its reply.
func (s *site) begin(client, path, body string) {
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.proxyURL+path, strings.NewReader(body))
	request.Header.Set("X-Client", client)
	request.Close = true
	if reply, err := http.DefaultClient.Do(request); err == nil { // the page is to tell of any failure
		_, _ = io.Copy(io.Discard, reply.Body)
		_ = reply.Body.Close()
	}
}

// post returns once the proxy has counted each request.
func (s *site) post(times int, client, path, body string) {
	s.t.Helper()
	for range times {
		open := s.inFlight()
		s.begin(client, path, body)
		eventually(s.t, "the request has ended", func() bool { return s.inFlight() <= open })
	}
}

func (s *site) ask(times int, client string) { s.post(times, client, "/v1/responses", hello) }

func (s *site) inFlight() int64 { return s.monitor.Snapshot().Upstreams[0].InFlight }

// visit opens a page, which must also fit a phone.
func (s *site) visit(target string) {
	s.t.Helper()
	s.open(s.admin.URL + target)
	s.fitsAPhone()
}

func (b *tab) leadsWith(want tone, title string) {
	b.t.Helper()
	if got := b.text("#lead." + string(want) + " h2"); got != title {
		b.t.Errorf("want a %s heading %q, and got %s: %s", want, title, b.eval(`lead.className`), b.text("#lead"))
	}
}
