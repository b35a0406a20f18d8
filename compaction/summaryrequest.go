package compaction

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// continuationRequest returns the turn's request with one more message, and only the
// fields that the provider's cache depends on.
func (t *Turn) continuationRequest(ask *responses.Item) *responses.Request {
	request := t.request.Filter(func(name string) bool {
		return slices.Contains([]string{"model", "instructions", "tools", "reasoning", "include"}, name) || strings.HasPrefix(name, "prompt_cache_")
	}).WithItems(slices.Concat(t.history.lead, itemsOf(t.view), []*responses.Item{ask}))
	if request.OffersTools() || t.options.Profile.Has(responses.SummaryCallsTools) {
		request = request.With("tool_choice", `"none"`)
	}
	return t.withStoreAndStream(request)
}

// portableRequest returns a request with no tools and nothing that ties it to the turn.
func (t *Turn) portableRequest(items []*responses.Item) *responses.Request {
	request := t.request.Filter(func(name string) bool {
		return name == "model" || name == "instructions" && t.options.Profile.Has(responses.NeedsInstructions)
	}).WithItems(items)
	if t.options.SummaryModel != "" {
		request = request.With("model", responses.Quote(t.options.SummaryModel))
	}
	if t.options.Profile.Has(responses.SummaryCallsTools) {
		request = request.With("tool_choice", `"none"`)
	}
	return t.withStoreAndStream(request)
}

// withStoreAndStream asks the provider not to store the summary, unless the request
// refers to stored items or the provider may reject store:false. It asks for a
// stream, so that a slow summary can be told from a dead connection.
func (t *Turn) withStoreAndStream(request *responses.Request) *responses.Request {
	needsStored := slices.ContainsFunc(request.Items(), func(it *responses.Item) bool {
		return it.Type == responses.ItemReference || it.Type == responses.Reasoning && it.ID != "" && it.Blob() == ""
	})
	if t.request.Get("store").IsFalse() || !needsStored && !t.options.Profile.Has(responses.DisputesStoreFalse) {
		request = request.With("store", "false")
	}
	return request.With("stream", "true")
}
