package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
)

func discovering(d proxy.Discovery) option {
	return upstream(func(u *proxy.Upstream) { u.Discovery = &d })
}

// describing answers look-ups with a body for each path, and leaves turns to a provider.
func describing(provider http.Handler, about map[string]string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/responses") {
			provider.ServeHTTP(w, r)
			return
		}
		_, _ = io.WriteString(w, about[r.URL.Path])
	})
}

func asLlamaServer(provider http.Handler) http.Handler {
	return describing(provider, map[string]string{"/v1/models": fmt.Sprintf(`{"data":[{"id":"a.gguf","owned_by":"llamacpp","meta":{"n_ctx":%d}}]}`, smallWindow)})
}

func asOllama(provider http.Handler, version, parameters string) http.Handler {
	return describing(provider, map[string]string{
		"/api/version": `{"version":"` + version + `"}`, "/api/show": `{"parameters":"` + parameters + `"}`, "/api/generate": `{"done":true}`,
		"/api/ps": fmt.Sprintf(`{"models":[{"name":"gpt-sim:latest","context_length":%d}]}`, smallWindow),
	})
}

func TestAListedWindowSparesTheFirstOverflow(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Dialect: "llamacpp", Window: smallWindow, Model: summarizing()})
	r := start(t, asLlamaServer(provider), discovering(proxy.Discovery{}))
	got := r.turn(request(nil, hugeChat()...))
	got.ok().compactedBy("summary")
	equal(t, "source", r.logLine("msg", "request", "kind", "turn").Get("window_source").Str, "listed")
	for _, sent := range provider.Requests() {
		equal(t, "rejected", sent.Rejected, false)
	}
	want := proxy.Facts{Upstream: "main", Model: "gpt-sim", Profile: "llamacpp", API: "responses", Server: "llamacpp", Window: smallWindow, WindowSource: "listed"}
	equal(t, "facts", r.proxy.Facts()[0], want)
}

func TestTheConfigBeatsWhatTheServerSays(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{})
	dropsTemperature := func(p responses.Profile) responses.Profile {
		p.DropParams = []string{"temperature"}
		return p
	}
	r := start(t, asLlamaServer(provider), window(100_000), discovering(proxy.Discovery{Overrides: dropsTemperature}))
	got := r.turn(request(fields{"temperature": 1}, simulator.User("Hello.")))
	got.ok()
	lacks(t, "request", lastBody(provider), "temperature")
	equal(t, "window", r.logOf(got).Get("window").Int(), 100_000)

	r = start(t, asLlamaServer(provider), profile("groq"), discovering(proxy.Discovery{KeepProfile: true}))
	r.turn(request(fields{"model": "a.gguf"}, longChat()...)).ok()
	equal(t, "profile", r.proxy.Facts()[0].Profile, "groq")
}

func TestOllamasVersionDecidesWhetherItSearches(t *testing.T) {
	t.Parallel()
	tools := []fields{{"type": "web_search"}, {"type": "image_generation"}}
	for version, searches := range map[string]bool{"0.24.0": false, "0.40.4": true} {
		provider := simulate(simulator.Options{})
		r := start(t, asOllama(provider, version, ""), discovering(proxy.Discovery{}))
		r.turn(request(fields{"tools": tools}, simulator.User("Hello."))).ok()
		equal(t, version+" gets web_search", strings.Contains(lastBody(provider), "web_search"), searches)
		lacks(t, "request", lastBody(provider), "image_generation")
	}
}

func TestAReplyAtOllamasOwnCapIsIncomplete(t *testing.T) {
	t.Parallel()
	provider := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"id":"resp_1","object":"response","status":"completed","usage":{"input_tokens":5,"output_tokens":50},
			"output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Half a sen"}]}]}`)
	})
	for parameters, cut := range map[string]bool{"num_predict 50": true, "num_predict 500": false, "num_predict -1": false} {
		r := start(t, asOllama(provider, "0.24.0", parameters), discovering(proxy.Discovery{}))
		got := r.turn(request(nil, simulator.User("Hello.")))
		equal(t, parameters, strings.Contains(got.body, `"status":"incomplete"`), cut)
	}
}

func TestAPublishedLimitHoldsNoTurnUp(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Model: summarizing()})
	r := start(t, provider, profile("openai"), discovering(proxy.Discovery{KeepProfile: true}))
	body := request(fields{"model": "gpt-4o"}, chat(8, 100_000)...)
	got := r.turn(body)
	got.ok().says("Compaction", "")
	equal(t, "source", r.logLine("msg", "request", "kind", "turn").Get("window_source").Str, "published")
	equal(t, "the first request, which is no look-up", provider.Requests()[0].Path, "/v1/responses")
}
