package proxy_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/turnmend/turnmend/internal/simulator"
)

const completedJSON = `{"id":"resp_1","object":"response","status":"completed","output":[],"usage":{"input_tokens":7,"input_tokens_details":{"cached_tokens":2},"output_tokens":3}}`

const halfArguments = `{"cmd":"rm -r /tmp`

var (
	created   = event("response.created", `"response":{"id":"resp_1","status":"in_progress","output":[]}`)
	delta     = event("response.function_call_arguments.delta", fmt.Sprintf(`"item_id":"fc_1","output_index":0,"delta":%q`, halfArguments))
	completed = event("response.completed", `"response":`+completedJSON)
)

func event(eventType, members string) string {
	return fmt.Sprintf("event: %[1]s\ndata: {\"type\":%[1]q,%[2]s}\n\n", eventType, members)
}

func failed(failure string) string {
	return event("response.failed", `"response":{"id":"resp_1","status":"failed","output":[],"error":`+failure+`}`)
}

// invalid returns the object of an error that finds fault with a request.
func invalid(message string) string {
	return string(fields{"type": "invalid_request_error", "message": message}.JSON())
}

// A script is an upstream that gives each request to the next of its steps,
// and all later ones to the last.
type script struct {
	steps []http.HandlerFunc
	mu    sync.Mutex
	got   []received
}

type received struct {
	*http.Request
	body string
}

func play(steps ...http.HandlerFunc) *script { return &script{steps: steps} }

func (s *script) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	s.mu.Lock()
	step := s.steps[min(len(s.got), len(s.steps)-1)]
	s.got = append(s.got, received{r, string(body)})
	s.mu.Unlock()
	r.Body = io.NopCloser(bytes.NewReader(body))
	step(w, r)
}

func (s *script) requests() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.got)
}

func (s *script) last() received { return last(s.requests()) }

func last[T any](all []T) T { return all[len(all)-1] }

// answer sends a whole reply. Headers are given as name, value.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func accept() http.HandlerFunc { return answer(http.StatusOK, completedJSON) }

func reject(message string) http.HandlerFunc {
	return answer(http.StatusBadRequest, `{"error":`+invalid(message)+`}`)
}

// emit sends pieces of an event stream, each at once.
func emit(pieces ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if _, labelled := w.Header()["Content-Type"]; !labelled {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		for _, piece := range pieces {
			_, _ = io.WriteString(w, piece)
			_ = http.NewResponseController(w).Flush()
		}
	}
}

func inTurn(steps ...http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, step := range steps {
			step(w, r)
		}
	}
}

func abort(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// A gate is a step that waits until the test opens it, or the proxy leaves.
type gate struct {
	reached, left, opened chan struct{}
}

func newGate() gate {
	return gate{make(chan struct{}, 64), make(chan struct{}, 64), make(chan struct{})}
}

func (g gate) step(_ http.ResponseWriter, r *http.Request) { g.wait(r.Context().Done()) }

func (g gate) wait(done <-chan struct{}) {
	g.reached <- struct{}{}
	select {
	case <-g.opened:
	case <-done:
		g.left <- struct{}{}
	}
}

func (g gate) open() { close(g.opened) }

// sends counts the requests that a provider gets while f runs.
func sends(provider *simulator.Provider, f func()) int {
	before := len(provider.Requests())
	f()
	return len(provider.Requests()) - before
}

func lastBody(provider *simulator.Provider) string { return string(last(provider.Requests()).Body) }
