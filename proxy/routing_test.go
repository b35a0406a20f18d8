package proxy_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/turnmend/turnmend/proxy"
)

func TestPathsAreMappedOntoTheBaseURL(t *testing.T) {
	each(t, map[string][3]string{
		"no path":         {"", "/openai/deployments/m/responses?api-version=v1", "/openai/deployments/m/responses?api-version=v1"},
		"replaces v1":     {"/backend-api/codex/", "/v1/responses", "/backend-api/codex/responses"},
		"replaces itself": {"/openai/v1", "/openai/v1/responses", "/openai/v1/responses"},
		"in front":        {"/openai", "/responses?b=%2F&a=1+2&a", "/openai/responses?b=%2F&a=1+2&a"},
		"not normalised":  {"/v1", "/v1/files//a%2Fb/./%7e", "/v1/files//a%2Fb/./%7e"},
		"base query":      {"/openai?api-version=1", "/v1/responses", "/openai/responses?api-version=1"},
	}, func(t *testing.T, c [3]string) {
		provider := play(accept())
		r := startAt(t, serve(t, provider)+c[0])
		r.dial(head("POST "+c[1], contentLength(len(hello))) + hello).reply().ok()
		equal(t, "target", provider.last().RequestURI, c[2])
	})
}

func TestOnlyPostsToResponsesAreInspected(t *testing.T) {
	t.Parallel()
	r := start(t, play(accept()))
	for _, path := range []string{"/v1/responses", "/x/responses/", "/responses/compact?a=b", "/v1/responses/input_tokens", "/v1/%72esponses"} {
		r.post(path, "not JSON").refused(http.StatusBadRequest, "invalid_json")
	}
	for _, path := range []string{"/v1/responses/resp_1/cancel", "/v1/myresponses", "/v1/files?path=/responses"} {
		r.post(path, "not JSON").ok()
	}
	r.get("/v1/responses").ok()
}

func TestEachPrefixHasItsUpstream(t *testing.T) {
	t.Parallel()
	short, long := play(accept()), play(accept())
	r := start(t, short, func(r *rig) {
		r.config.Upstreams[0].Prefix = "/a/"
		r.config.Upstreams = append(r.config.Upstreams, proxy.Upstream{Name: "long", Prefix: "/a/b", URL: must(url.Parse(serve(t, long) + "/base"))})
	})
	equal(t, "upstream", r.logOf(r.post("/a/b/v1/responses", hello).ok()).Get("upstream").Str, "long")
	equal(t, "target", long.last().RequestURI, "/base/responses")
	r.post("/a/bc/responses", hello).ok()
	equal(t, "target", short.last().RequestURI, "/v1/bc/responses")
	r.post("/ab/responses", hello).refused(http.StatusNotFound, "no_upstream")
}

func TestNoPathLeavesTheBaseURL(t *testing.T) {
	t.Parallel()
	provider, other := play(accept()), play(accept())
	r := start(t, provider)
	for _, target := range []string{
		"/v1/../admin", "/..", "/v1/%2e%2E/admin", "/v1/..%2fadmin", "/v1/%252e%252e/admin", `/v1/..\admin`, "/v1/..;/admin", "/v1/%zz", "*",
		serve(t, other) + "/v1/models",
	} {
		equal(t, "status for "+target, r.dial(head("GET "+target)).reply().StatusCode, http.StatusBadRequest)
	}
	equal(t, "requests that went on", len(provider.requests())+len(other.requests()), 0)
}

func TestNoHeaderCanBeInjected(t *testing.T) {
	t.Parallel()
	provider := play(accept())
	r := start(t, provider)
	r.dial(head("GET /v1/a%0d%0aX-Injected:%201?b=%0d%0aX-Injected:%201")).reply().ok()
	r.turn(request(fields{"model": "m\r\nX-Injected: 1", "user": "\r\nX-Injected: 1"})).ok()
	for _, line := range []string{"X-A: 1\rX-Injected: 1", "X-A: 1\x00", "X A: 1", "X-A : 1", "X-A: 1\r\n X-Injected: 1"} {
		// The fault is the client's, and a 502 would have it try again.
		if got := r.dial(head("GET /v1/models", line)).reply(); got.StatusCode != http.StatusOK && got.StatusCode != http.StatusBadRequest {
			t.Errorf("header %q: status %d: %s", line, got.StatusCode, got.body)
		}
	}
	for _, sent := range provider.requests() {
		equal(t, "injected header", sent.Header.Get("X-Injected"), "")
	}
}

func TestConfigMistakesAreNamed(t *testing.T) {
	t.Parallel()
	at := func(text string) *url.URL { return must(url.Parse(text)) }
	good := at("http://127.0.0.1/v1")
	for want, upstreams := range map[string][]proxy.Upstream{
		"no upstream":      nil,
		"name of its own":  {{Name: "a", URL: good}, {Name: "a", URL: good, Prefix: "/b"}},
		"http://":          {{Name: "a", URL: at("ftp://127.0.0.1")}},
		"no credentials":   {{Name: "a", URL: at("http://u:hunter2@127.0.0.1")}},
		"prefix of its":    {{Name: "a", URL: good, Prefix: "/p"}, {Name: "b", URL: good, Prefix: "/p/"}},
		"starting with a ": {{Name: "a", URL: good, Prefix: "p"}},
	} {
		_, err := proxy.New(proxy.Config{Upstreams: upstreams}, proxy.Options{Store: openStore(t, "memory:")})
		if err == nil {
			t.Fatalf("no error that says %q", want)
		}
		contains(t, "error", err.Error(), want)
		lacks(t, "error", err.Error(), "hunter2")
	}
}
