package proxy_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = time.Minute

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // these tests mostly wait; the command line still wins

	// fasthttp's clock never stops, and its sweeper sleeps for ten seconds before it does.
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.updateServerDate.func1"),
		goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.(*workerPool).Start.func2"))
}

// A rig is a running proxy, with the settings that users get by default. When
// its test ends, it checks what must hold after any exchange: nothing in
// flight, no memory lent, no panic.
type rig struct {
	t       *testing.T
	proxy   *proxy.Proxy
	config  proxy.Config
	options proxy.Options
	addr    string
	client  *http.Client

	mu  sync.Mutex
	log bytes.Buffer
}

// An option changes a rig before it starts.
type option func(*rig)

func upstream(change func(*proxy.Upstream)) option {
	return func(r *rig) { change(&r.config.Upstreams[0]) }
}

func profile(name string) option {
	return upstream(func(u *proxy.Upstream) { u.Profile, _ = responses.ProfileNamed(name) })
}

func window(tokens int) option { return upstream(func(u *proxy.Upstream) { u.Window = tokens }) }

// verbatimReplies switches reply repair off, for a test that expects the provider's own bytes.
func verbatimReplies() option {
	return upstream(func(u *proxy.Upstream) {
		u.Profile.Quirks = append(slices.Clone(u.Profile.Quirks), responses.CompleteReplies)
	})
}

func reportMode() option { return upstream(func(u *proxy.Upstream) { u.Report = true }) }

func maxBody(size int) option { return func(r *rig) { r.config.MaxBody = size } }

func keys(keys ...[]byte) option { return func(r *rig) { r.options.Keys = keys } }

func storedIn(s compaction.Store) option { return func(r *rig) { r.options.Store = s } }

func clientTimeout(d time.Duration) option { return func(r *rig) { r.options.ClientTimeout = d } }

// start runs a proxy in front of a handler, whose base URL ends in /v1.
func start(t *testing.T, provider http.Handler, options ...option) *rig {
	t.Helper()
	return startAt(t, serve(t, provider)+"/v1", options...)
}

func startAt(t *testing.T, base string, options ...option) *rig {
	t.Helper()
	r := &rig{t: t, client: &http.Client{
		Transport:     &http.Transport{DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       patience,
	}}
	r.config.Upstreams = []proxy.Upstream{{Name: "main", URL: must(url.Parse(base))}}
	r.options = proxy.Options{
		Store: openStore(t, "memory:"), Keys: [][]byte{keyring.Generate()},
		Monitor: proxy.NewMonitor("test"), Log: slog.New(slog.NewJSONHandler(r, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	for _, apply := range options {
		apply(r)
	}
	r.proxy = must(proxy.New(r.config, r.options))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r.addr = listener.Addr().String()
	served := make(chan error, 1)
	go func() { served <- r.proxy.Serve(listener) }()
	t.Cleanup(func() {
		r.client.CloseIdleConnections()
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		_ = r.proxy.Shutdown(ctx) // a test may have shut it down already
		_ = listener.Close()
		<-served
		r.awaitIdle()
		if ctx.Err() != nil || strings.Contains(r.logText(), `"msg":"panic"`) {
			t.Errorf("the proxy hung or panicked:\n%s", r.logText())
		}
	})
	return r
}

// reload changes the first upstream of a running proxy.
func (r *rig) reload(change func(*proxy.Upstream)) {
	r.t.Helper()
	r.config.Upstreams = slices.Clone(r.config.Upstreams)
	change(&r.config.Upstreams[0])
	if err := r.proxy.Reload(r.config); err != nil {
		r.t.Fatal(err)
	}
}

// serve runs a handler on loopback, and returns its URL.
func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func simulate(o simulator.Options) *simulator.Provider {
	o.Keep = true
	return simulator.New(o)
}

func openStore(t *testing.T, location string, keys ...[]byte) *store.Store {
	s := must(store.Open(location, store.Options{Keys: keys}))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// Write takes the proxy's log.
func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(p)
}

func (r *rig) logText() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

// logLine waits for the first line whose fields have the values, given as name, value.
func (r *rig) logLine(fields ...string) (found gjson.Result) {
	r.t.Helper()
	eventually(r.t, "a log line with "+strings.Join(fields, " "), func() bool {
		for line := range strings.Lines(r.logText()) {
			matches := true
			for pair := range slices.Chunk(fields, 2) {
				matches = matches && gjson.Get(line, pair[0]).String() == pair[1]
			}
			if matches {
				found = gjson.Parse(line)
				return true
			}
		}
		return false
	})
	return found
}

// logOf waits for the line of the client's request that got a reply.
func (r *rig) logOf(got reply) gjson.Result {
	r.t.Helper()
	return r.logLine("msg", "request", "request_id", got.Header.Get("X-Turnmend-Request-Id"))
}

// metric sums the series of a counter or gauge whose labels include the values.
func (r *rig) metric(name string, values ...string) (sum float64) {
	r.t.Helper()
	for _, family := range must(r.options.Monitor.Gatherer().Gather()) {
		if family.GetName() != "turnmend_"+name {
			continue
		}
		for _, series := range family.GetMetric() {
			missing := slices.Clone(values)
			for _, label := range series.GetLabel() {
				missing = slices.DeleteFunc(missing, func(value string) bool { return value == label.GetValue() })
			}
			if len(missing) == 0 {
				sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
			}
		}
		return sum
	}
	r.t.Fatalf("there is no metric turnmend_%s", name)
	return 0
}

func (r *rig) awaitIdle() {
	r.t.Helper()
	eventually(r.t, "no request in flight", func() bool { return r.metric("requests_in_flight") == 0 })
	eventually(r.t, "the whole budget back", func() bool { return r.metric("body_bytes_in_flight") == 0 })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func await[T any](t *testing.T, what string, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(patience):
		t.Fatalf("waited in vain for %s", what)
	}
	return value
}

// each runs a parallel subtest for each case.
func each[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// caseName returns the key of the case that each is running. Its underscores come back as spaces.
func caseName(t *testing.T) string {
	return strings.ReplaceAll(last(strings.Split(t.Name(), "/")), "_", " ")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.600q, want %.600q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %.600s", what, part, text)
		}
	}
}

func lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%s holds %q: %.400s", what, part, text[max(at-200, 0):])
		}
	}
}

// must is for set-up that cannot fail on a working machine.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
