package proxy_test

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/simulator"
)

func TestNothingFollowsASummaryOnItsConnection(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Window: smallWindow, Model: summarizing()})
	var spent sync.Map // connections that the provider is closing, as llama-server does after a stream
	r := start(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, closing := spent.Load(request.RemoteAddr); closing {
			abort(w, request)
		}
		whole := httptest.NewRecorder() // a reply that ends with its last event leaves the connection fit for reuse
		if provider.ServeHTTP(whole, request); isSummary(last(provider.Requests())) {
			spent.Store(request.RemoteAddr, true)
		}
		maps.Copy(w.Header(), whole.Header())
		w.WriteHeader(whole.Code)
		_, _ = whole.Body.WriteTo(w)
	}), window(smallWindow))
	r.turn(request(nil, hugeChat()...)).ok().compactedBy("summary")
	if pieces := len(summaries(provider)); pieces < 2 {
		t.Errorf("the summary took %d requests, so none followed another", pieces)
	}
}

func rateLimited(retryAfter string) simulator.Reply {
	return simulator.Reply{
		Header: http.Header{"Retry-After": {retryAfter}},
		Error:  &simulator.Rejection{Status: http.StatusTooManyRequests, Message: "Rate limit reached."},
	}
}

func TestSummaryWaitsOutABriefRetryAfter(t *testing.T) {
	t.Parallel()
	asked := make(chan time.Time, 16)
	provider := simulate(simulator.Options{Model: onSummary(func(context.Context, simulator.Request) simulator.Reply {
		asked <- time.Now()
		if len(asked) == 1 {
			return rateLimited("1")
		}
		return simulator.Reply{Output: []item{simulator.Say(summaryText)}}
	})})
	start(t, provider, window(smallWindow)).checkpoint(request(nil, longChat()...))
	equal(t, "summary requests", len(asked), 2)
	equal(t, "the second repeats the first", string(summaries(provider)[1].Body), string(summaries(provider)[0].Body))
	first, second := <-asked, <-asked
	equal(t, "it waited", second.Sub(first) >= time.Second, true)
}

func TestLongRetryAfterHoldsBackOnlyThatHistory(t *testing.T) {
	each(t, map[string]string{
		"seconds": "300",
		"date":    time.Now().Add(time.Hour).UTC().Format(http.TimeFormat),
	}, func(t *testing.T, retryAfter string) {
		provider := simulate(simulator.Options{Window: smallWindow, Model: onSummary(always(rateLimited(retryAfter)))})
		r := start(t, provider, window(smallWindow))
		r.continuing(request(nil, longChat()...)).ok()
		r.logLine("msg", "compaction", "outcome", "unreachable")
		provider.SetModel(summarizing())
		r.turn(request(nil, hugeChat()...)).refused(http.StatusServiceUnavailable, "compaction_unreachable")
		equal(t, "summary requests", len(summaries(provider)), 1)

		unrelated := hugeChat()
		unrelated[1] = simulator.User("ANOTHER GOAL")
		r.turn(request(nil, unrelated...)).ok().compactedBy("summary")
	})
}
