package proxy_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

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
