package proxy_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

// heldAt returns a provider that holds a chain of so many steps, and the id of its last response.
// No proxy has seen it. Each step takes about a twelfth of smallWindow.
func heldAt(t *testing.T, steps int, o simulator.Options) (provider *simulator.Provider, parent string) {
	o.Window = smallWindow
	provider = simulate(o)
	for step := range steps {
		provider.SetModel(simulator.Always(simulator.Say(fmt.Sprintf("Answer %d. %s", step, filler(2400)))))
		recorder := httptest.NewRecorder()
		provider.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/responses", strings.NewReader(chained(parent, fmt.Sprint("Question ", step)))))
		equal(t, "status", recorder.Code, http.StatusOK)
		parent = must(simulator.ParseItem(recorder.Body.Bytes())).ID()
	}
	provider.SetModel(summarizing())
	return provider, parent
}

const (
	longSteps        = 10 // past the start
	overflowingSteps = 13
)

func lastTurn(provider *simulator.Provider) simulator.Request {
	return last(slices.DeleteFunc(provider.Requests(), isSummary))
}

func TestAProvidersChainIsCompactedWithoutAWaitForItsSummary(t *testing.T) {
	each(t, map[string]bool{"JSON": false, "stream": true}, func(t *testing.T, stream bool) {
		provider, parent := heldAt(t, longSteps, simulator.Options{})
		writing := newGate()
		provider.SetModel(slowSummaries(writing))
		r := start(t, provider, profile("openai"), window(smallWindow))
		step := func() (sentParent string) {
			got := r.turn(request(fields{"previous_response_id": parent, "stream": stream}, simulator.User("Go on."))).ok()
			id, echoed := got.json("id"), got.json("previous_response_id")
			if stream {
				id, echoed = got.response().Get("id").Str, got.response().Get("previous_response_id").Str
			}
			equal(t, "the parent in the reply", echoed, parent)
			parent = id
			return lastTurn(provider).Fields.Str("previous_response_id")
		}
		for range 4 {
			named := parent
			equal(t, "the parent while the summary is written", step(), named)
		}
		eventually(t, "a summary is asked for", func() bool { return len(summaries(provider)) > 0 })
		contains(t, "its request", string(summaries(provider)[0].Body), "Answer 0.", "Answer 5.")
		writing.open()
		eventually(t, "it is stored", func() bool { return strings.Contains(r.logText(), "committed") })

		equal(t, "the short form's parent", step(), "")
		contains(t, "the short form", string(lastTurn(provider).Body), "NOTES", "Question 0")
		named := parent
		equal(t, "the next parent", step(), named)
		equal(t, "the new chain is short", lastTurn(provider).Tokens < smallWindow/2, true)
		equal(t, "summaries", len(summaries(provider)), 1)
	})
}

func TestAProvidersChainThatOverflowsIsCompacted(t *testing.T) {
	each(t, map[string][]option{"window known": {window(smallWindow)}, "window unknown": nil}, func(t *testing.T, options []option) {
		provider, parent := heldAt(t, overflowingSteps, simulator.Options{})
		got := start(t, provider, append(options, profile("openai"))...).turn(chained(parent, "Go on.")).ok().says("Healed", "context_length_exceeded").compactedBy("summary")
		equal(t, "the parent in the reply", got.json("previous_response_id"), parent)
		contains(t, "the short form", string(lastTurn(provider).Body), "NOTES", "Question 0", "Go on.")
	})
}

func TestASocketThatContinuesAProvidersChainIsCompacted(t *testing.T) {
	t.Parallel()
	provider, parent := heldAt(t, overflowingSteps, simulator.Options{RejectInStream: true})
	socket := start(t, provider, profile("openai"), window(smallWindow)).socket()
	for _, text := range []string{"One more.", "Two more.", "Three more."} {
		response := socket.create(text, fields{"store": true, "previous_response_id": parent}).ends("response.completed").Get("response")
		equal(t, "the parent in the reply", response.Get("previous_response_id").Str, parent)
		contains(t, "the short form", string(lastTurn(provider).Body), "NOTES", "One more.", text)
		parent = response.Get("id").Str
	}
	rejected := slices.DeleteFunc(provider.Requests(), func(r simulator.Request) bool { return !r.Rejected })
	equal(t, "overflows", len(rejected), 1)
}

// listing edits the items of each page that a provider lists.
func listing(provider http.Handler, edit func([]item) []item) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/input_items") {
			provider.ServeHTTP(w, r)
			return
		}
		recorder := httptest.NewRecorder()
		provider.ServeHTTP(recorder, r)
		page := must(simulator.ParseItem(recorder.Body.Bytes()))
		_ = json.NewEncoder(w).Encode(page.With("data", edit(page.List("data"))))
	}
}

func TestAListThatLacksSomethingLeavesTheOverflow(t *testing.T) {
	each(t, map[string]func([]item) []item{
		"empty":             func([]item) []item { return nil },
		"nothing inherited": func(all []item) []item { return all[len(all)-1:] },
		"no first step":     func(all []item) []item { return all[2:] },
		"a gap":             func(all []item) []item { return slices.Delete(all, 7, 8) },
		"newest first":      func(all []item) []item { slices.Reverse(all); return all },
		"repeated":          func(all []item) []item { return append(all, all[0]) },
		"no image": func(all []item) []item {
			all[0] = all[0].With("content", []item{{"type": "input_image", "image_url": nil}})
			return all
		},
		"no texts": func(all []item) []item {
			for at := range all {
				all[at] = all[at].With("content", "Cut.")
			}
			return all
		},
	}, func(t *testing.T, edit func([]item) []item) {
		provider, parent := heldAt(t, overflowingSteps, simulator.Options{})
		r := start(t, listing(provider, edit), profile("openai"), window(smallWindow))
		r.turn(chained(parent, "Go on.")).is(http.StatusBadRequest).says("Rejection", "context_length_exceeded")
		equal(t, "the parent", lastTurn(provider).Fields.Str("previous_response_id"), parent)
		contains(t, "the log", r.logText(), "chain cannot be compacted")
	})
}

func TestAChainIsFetchedPageByPageFromAProviderThatRefusesAnInclude(t *testing.T) {
	t.Parallel()
	provider, parent := heldAt(t, overflowingSteps, simulator.Options{})
	r := start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.RawQuery, "encrypted_content") {
			reject("Encrypted content cannot be requested for persisted responses.")(w, r)
			return
		}
		r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=100", "limit=4", 1)
		provider.ServeHTTP(w, r)
	}), profile("openai"), window(smallWindow))
	r.turn(chained(parent, "Go on.")).ok().compactedBy("summary")
	var read strings.Builder
	for _, sent := range provider.Requests()[overflowingSteps:] {
		read.Write(sent.Body)
	}
	for step := range overflowingSteps {
		contains(t, "what was read", read.String(), fmt.Sprintf("Answer %d.", step))
	}
}

func TestAChainIsFetchedOnlyIfItIsLongAndNotAgainAfterAFailure(t *testing.T) {
	each(t, map[string][2]int{"short": {2, 0}, "long": {longSteps, 1}}, func(t *testing.T, c [2]int) {
		provider, parent := heldAt(t, c[0], simulator.Options{})
		var fetches atomic.Int32
		r := start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				fetches.Add(1)
				http.NotFound(w, r)
				return
			}
			provider.ServeHTTP(w, r)
		}), profile("openai"), window(smallWindow))
		for range 5 {
			body := chained(parent, "Go on.")
			parent = r.turn(body).ok().json("id")
			equal(t, "the request", lastBody(provider), body)
		}
		equal(t, "fetches", int(fetches.Load()), c[1])
	})
}

func TestARejectedShortFormGoesBackToTheProvidersChain(t *testing.T) {
	t.Parallel()
	provider, parent := heldAt(t, longSteps, simulator.Options{})
	var refusals atomic.Int32
	var refuses atomic.Bool
	r := start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		if refuses.Load() && r.Method == http.MethodPost && !bytes.Contains(body, []byte("previous_response_id")) {
			refusals.Add(1)
			reject("No.")(w, r)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		provider.ServeHTTP(w, r)
	}), profile("openai"), window(smallWindow))
	for range 3 {
		parent = r.turn(chained(parent, "Go on.")).ok().json("id")
	}
	eventually(t, "a summary is stored", func() bool { return strings.Contains(r.logText(), "committed") })
	refuses.Store(true)
	for range 2 {
		body := chained(parent, "Go on.")
		parent = r.turn(body).ok().says("Compaction", "").json("id")
		equal(t, "the request", lastBody(provider), body)
	}
	equal(t, "one or two sends were refused", refusals.Load() == 1 || refusals.Load() == 2, true)
}
