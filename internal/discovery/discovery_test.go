package discovery

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
)

// routes answers a request's target with a body, if it has the key. Like LM Studio, it gives any other a 200 too.
type routes map[string]string

func (r routes) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, ok := r[request.URL.RequestURI()]
	if !ok || request.Header.Get("Authorization") != "Bearer one" {
		body = `{"error":"Unexpected endpoint"}`
	}
	_, _ = io.WriteString(w, body)
}

func clientOf(t *testing.T, handler http.Handler) Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	base, _ := url.Parse(server.URL + "/v1")
	return NewClient(base, http.Header{"Authorization": {"Bearer one"}}, server.Client().Transport)
}

func listOf(entries string) routes { return routes{"/v1/models": `{"data":[` + entries + `]}`} }

func (r routes) and(target, body string) routes {
	r[target] = body
	return r
}

func ollama(shown string) routes {
	return listOf(`{"id":"m:latest"}`).and("/api/version", `{"version":"0.24.0"}`).and("/api/generate", `{"done":true}`).and("/api/show", shown).
		and("/api/ps", `{"models":[{"name":"m:7b","context_length":9},{"name":"M:latest","context_length":4096}]}`)
}

func TestKindsAndLimits(t *testing.T) {
	for name, c := range map[string]struct {
		routes      routes
		known, kind Kind
		want        Limits
	}{
		"llama-server": {listOf(`{"id":"a.gguf","owned_by":"llamacpp","meta":{"n_ctx":2048,"n_ctx_train":99999}}`), "", LlamaServer, Limits{2048, 0}},
		"a router": {listOf(`{"id":"a","owned_by":"llamacpp","status":{},"meta":{"n_ctx":512}}`).
			and("/props?autoload=false&model=m", `{"default_generation_settings":{"n_ctx":4096}}`), "", LlamaServer, Limits{4096, 0}},
		"Ollama":         {ollama(`{"parameters":"top_k 4\nnum_predict     50","model_info":{"llama.context_length":131072}}`), "", Ollama, Limits{4096, 50}},
		"Ollama's cloud": {ollama(`{"remote_host":"h","model_info":{"llama.context_length":131072}}`), "", Ollama, Limits{131072, 0}},
		"only a version": {routes{"/api/version": `{"version":"0.6.0"}`}, "", "", Limits{}},
		"vLLM's adapter": {listOf(`{"id":"a","owned_by":"vllm","max_model_len":900},{"id":"m","owned_by":"vllm","parent":"a","max_model_len":null}`), "", VLLM, Limits{900, 0}},
		"SGLang":         {listOf(`{"id":"m","owned_by":"sglang","max_model_len":900}`), "", SGLang, Limits{900, 0}},
		"a mixed list":   {listOf(`{"id":"a","owned_by":"vllm","max_model_len":900},{"id":"m","owned_by":"openai"}`), "", "", Limits{}},
		"LM Studio": {routes{"/api/v1/models": `{"models":[{"key":"m","max_context_length":99999,"loaded_instances":[{"id":"m:2","config":{"context_length":4096}}]}]}`},
			"", LMStudio, Limits{4096, 0}},
		"LiteLLM's group": {listOf(`{"id":"m","max_input_tokens":900,"max_output_tokens":90}`).
			and("/model/info", `{"data":[{"model_name":"m","litellm_params":{},"model_info":{"max_input_tokens":500}}]}`), "", LiteLLM, Limits{500, 90}},
		"OpenRouter": {listOf(`{"id":"m","context_length":900,"top_provider":{"context_length":800,"max_completion_tokens":90}}`), "openrouter", "openrouter", Limits{800, 90}},
		"Groq":       {listOf(`{"id":"m","context_window":900,"max_completion_tokens":90}`), "groq", "groq", Limits{900, 90}},
		"Copilot": {listOf(`{"id":"m","capabilities":{"limits":{"max_context_window_tokens":1800,"max_prompt_tokens":900,"max_output_tokens":90}}}`),
			"copilot", "copilot", Limits{900, 90}},
		"Mistral":      {listOf(`{"id":"m","max_context_length":900}`), "", "", Limits{900, 0}},
		"Codex":        {routes{"/v1/models?client_version=99.0.0": `{"models":[{"slug":"m","context_window":900}]}`}, Codex, Codex, Limits{900, 0}},
		"a BOM":        {routes{"/v1/models": "\ufeff" + `{"data":[{"id":"m","context_length":900}]}`}, "xai", "xai", Limits{900, 0}},
		"no real size": {listOf(`{"id":"m","context_length":-1,"context_window":1e18}`), "", "", Limits{}},
	} {
		t.Run(name, func(t *testing.T) {
			client := clientOf(t, c.routes)
			server, err := client.Server(t.Context(), c.known)
			if got := client.Limits(t.Context(), server, "m"); err != nil || server.Kind != c.kind || got != c.want {
				t.Errorf("got %q with %v and the error %v, want %q with %v", server.Kind, got, err, c.kind, c.want)
			}
		})
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/elsewhere" {
			t.Error("it was followed")
		}
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	}))
	if _, err := client.Server(t.Context(), ""); err != nil {
		t.Error(err)
	}
}

// A fake is a transport with no socket, so that its tests can skip time.
type fake struct {
	asked  atomic.Int32
	answer func(*http.Request) (routes, error)
}

func (f *fake) RoundTrip(request *http.Request) (*http.Response, error) {
	f.asked.Add(1)
	routes, err := f.answer(request)
	recorder := httptest.NewRecorder()
	routes.ServeHTTP(recorder, request)
	return recorder.Result(), err
}

func (f *fake) question(key string) Question {
	return Question{Key: key, Model: "m", Client: func() Client {
		return NewClient(&url.URL{Scheme: "http", Host: "upstream.invalid", Path: "/v1"}, http.Header{"Authorization": {"Bearer " + key}}, f)
	}}
}

func TestLookUpsAreSharedByOneKeyAndLapse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := io.ErrClosedPipe
		upstream := &fake{answer: func(*http.Request) (routes, error) {
			time.Sleep(time.Second)
			return listOf(`{"id":"m","owned_by":"vllm"}`), down
		}}
		cache := NewCache()
		expect := func(key string, want Kind) {
			if got := cache.Server(t.Context(), upstream.question(key)).Kind; got != want {
				t.Errorf("the key %s got %q, want %q", key, got, want)
			}
		}
		expect("one", "")
		down = nil
		expect("wrong", "")
		upstream.asked.Store(0)
		var turns sync.WaitGroup
		for range 10 {
			turns.Go(func() { expect("one", VLLM) })
		}
		turns.Wait()
		time.Sleep(2*answerLife + time.Second)
		down = io.ErrClosedPipe
		expect("one", VLLM) // a failure leaves the last answer in force
		if got := upstream.asked.Load(); got != 2 {
			t.Errorf("%d look-ups, want one for ten turns and one after it lapsed", got)
		}
	})
}

func TestARouteThatHangsHoldsUpOnlyTheFirstTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		upstream := &fake{answer: func(r *http.Request) (routes, error) {
			<-r.Context().Done()
			return nil, context.Cause(r.Context())
		}}
		cache := NewCache()
		for _, want := range []time.Duration{patience, 0, 0} {
			began := time.Now()
			cache.Server(t.Context(), upstream.question("one"))
			if waited := time.Since(began); waited != want {
				t.Errorf("waited %v, want %v", waited, want)
			}
			time.Sleep(maxWait / 2)
		}
	})
}

func TestOllamaIsAskedAgainBeforeALongTurn(t *testing.T) {
	window := 8192
	upstream := &fake{answer: func(*http.Request) (routes, error) {
		return ollama("{}").and("/api/ps", fmt.Sprintf(`{"models":[{"name":"m:latest","context_length":%d}]}`, window)), nil
	}}
	cache := NewCache()
	expect := func(long, noLoad bool, want int) {
		t.Helper()
		q := upstream.question("one")
		q.Long = long
		q.NoLoad = noLoad
		if got := cache.Limits(t.Context(), q, Server{Kind: Ollama}).Window; got != want {
			t.Errorf("got the window %d, want %d", got, want)
		}
	}
	expect(true, true, 0)
	expect(false, false, 8192)
	window = 4096
	expect(false, false, 8192)
	expect(true, false, 4096)
}

func TestPublishedNamesMatchWhole(t *testing.T) {
	for model, want := range map[string]int{"gpt-5": 272_000, "gpt-4o-2024-08-06": 128_000, "gpt-5-chat-latest": 0, "": 0} {
		if got := Published(model); got != want {
			t.Errorf("%q: got %d, want %d", model, got, want)
		}
	}
}

func FuzzModelsOf(f *testing.F) {
	f.Add(`{"data":[{"id":"m","max_model_len":900,"max_output_tokens":-1},{"id":"a","parent":"m"}]}`)
	f.Fuzz(func(t *testing.T, list string) {
		for _, m := range modelsOf(gjson.Parse(list)) {
			if m.ID == "" || min(m.Window, m.Output) < 0 || max(m.Window, m.Output) > maxTokens {
				t.Errorf("got %+v", m)
			}
		}
	})
}
