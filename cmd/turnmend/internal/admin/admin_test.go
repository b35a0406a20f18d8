package admin

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
)

func serve(t *testing.T, o Options) string {
	t.Helper()
	server := httptest.NewServer(Handler(o))
	t.Cleanup(server.Close)
	return server.URL
}

type reply struct {
	status int
	header http.Header
	body   string
}

func get(t *testing.T, url string, header http.Header) reply {
	t.Helper()
	return send(t, http.MethodGet, url, header)
}

func send(t *testing.T, method, url string, header http.Header) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header, string(body)}
}

func reject(u *diagnostics.Upstream, id string, reason rejection.Reason) {
	u.Rejected(diagnostics.NewDiagnostic(rejection.Rejection{Reason: reason, Status: 400}, diagnostics.Context{RequestID: id, ItemIndex: -1}))
}

func TestReadyFollowsTheDrain(t *testing.T) {
	var draining atomic.Bool
	url := serve(t, Options{Monitor: diagnostics.NewMonitor("v1", nil), Ready: func() bool { return !draining.Load() }})
	before := get(t, url+"/-/ready", nil).status
	draining.Store(true)
	if after, healthy := get(t, url+"/-/ready", nil).status, get(t, url+"/-/healthy", nil).status; before != 200 || after != 503 || healthy != 200 {
		t.Errorf("ready went from %d to %d, and healthy is %d", before, after, healthy)
	}
	if !strings.Contains(get(t, url, nil).body, ">draining<") {
		t.Error("the page does not show the drain")
	}
}

func TestTokenGuardsAllButHealth(t *testing.T) {
	var token atomic.Pointer[string]
	token.Store(new("secret"))
	url := serve(t, Options{Monitor: diagnostics.NewMonitor("v1", nil), Token: func() string { return *token.Load() }})
	for authorization, want := range map[string]int{
		"": 401, "Bearer ": 401, "Bearer secre": 401, "Bearer secrets": 401, "secret": 401, "Token secret": 401,
		"Basic c2VjcmV0Og==": 401, // as the user name
		"Bearer secret":      200, "bearer secret": 200,
		"Basic b3BzOnNlY3JldA==": 200, // as the password
	} {
		header := http.Header{"Authorization": {authorization}}
		for path, want := range map[string]int{"/": want, "/metrics": want, "/diagnostics": want, "/-/healthy": 200, "/-/ready": 200} {
			got := get(t, url+path, header)
			if got.status != want || want == 401 && !strings.HasPrefix(got.header.Get("WWW-Authenticate"), "Basic") {
				t.Errorf("%s with %q: %d %v, want %d", path, authorization, got.status, got.header, want)
			}
		}
	}
	token.Store(new("rotated"))
	if got := get(t, url, http.Header{"Authorization": {"Bearer secret"}}); got.status != 401 {
		t.Errorf("the old token still gives %d", got.status)
	}
}

func TestExemplarNamesTheRequest(t *testing.T) {
	m := diagnostics.NewMonitor("v1", nil)
	reject(m.Upstream("a"), "r1", rejection.RateLimit)
	got := get(t, serve(t, Options{Monitor: m})+"/metrics", http.Header{"Accept": {"application/openmetrics-text; version=1.0.0"}})
	if want := `turnmend_rejections_total{reason="rate_limit",upstream="a"} 1.0 # {request_id="r1"}`; !strings.Contains(got.body, want) {
		t.Errorf("no line %s", want)
	}
}
