package compaction

import (
	"slices"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

// A summary request is the client's request with the least changed. Fields that
// we do not know go along: they may say who may see the conversation, decide
// whether the provider's cache is hit, or be required.

// shapesOutput lists the fields that would shape or stop the summary, and those
// that are set anew.
var shapesOutput = []string{
	"max_output_tokens", "max_tokens", "max_completion_tokens", "max_tool_calls", "stop", "response_format",
	"background", "background_options", "prewarm", "context_management", "truncation", "tool_choice", "store",
}

// continuationRequest returns the turn's request as far as the head, with one
// more message. The provider has that much of it in its cache.
func (t *Turn) continuationRequest(head cut.View, ask *responses.Item) *responses.Request {
	items := slices.Concat(t.history.lead, t.checkpoint.itemsToSend(head, t.request))
	request := t.summaryRequest(t.request, append(items, ask))
	reset := resetForSummary(request.Settings())
	if reset == nil {
		return request
	}
	items = slices.Clip(items)
	if cut.IsUpdate(items[len(items)-1]) {
		items = append(items, cut.UpdateSeparator())
	}
	return request.WithItems(append(items, reset, ask))
}

// resetForSummary returns an update that undoes what earlier ones set and a summary cannot have, or nil.
func resetForSummary(settings responses.Settings) *responses.Item {
	setsFormat := !settings.Format().IsNull()
	allowsCalls := !settings.ToolChoice().IsNull() && settings.ToolChoice().Str() != "none"
	if !setsFormat && !allowsCalls {
		return nil
	}
	reset := responses.NewObject().Str("type", responses.ConfigurationUpdate)
	if setsFormat {
		reset.Raw("text", `{"format":{"type":"text"}}`)
	}
	if allowsCalls {
		reset.Str("tool_choice", "none")
	}
	return responses.NewItem(reset.String())
}

// portableRequest returns a request with no tools, instructions or stored prompt.
func (t *Turn) portableRequest(items []*responses.Item, model string) *responses.Request {
	request := t.request.Without("tools").Without("prompt")
	if !t.options.Profile.Has(responses.NeedsInstructions) {
		request = request.Without("instructions")
	}
	if model != t.model {
		request = request.With("model", responses.Quote(model))
	}
	return t.summaryRequest(request, items)
}

// summaryRequest asks for a stream, so that a slow summary can be told from a dead connection.
func (t *Turn) summaryRequest(from *responses.Request, items []*responses.Item) *responses.Request {
	request := from.Filter(func(name string) bool { return !slices.Contains(shapesOutput, name) }).WithItems(items)
	request = withoutMember(request, "text", "format")
	request = withoutMember(request, "prompt_cache_options", "prewarm")
	// OpenAI takes the setting with no tools too, and its models may call one that the history shows.
	historyShowsTools := t.request.OffersTools() && t.options.Profile.Has(responses.CompleteReplies)
	if request.OffersTools() || historyShowsTools || t.options.Profile.Has(responses.SummaryCallsTools) {
		request = request.With("tool_choice", `"none"`)
	}
	mayGoUnstored := !needsStoredItems(items) && !t.options.Profile.Has(responses.DisputesStoreFalse)
	if t.request.Get("store").IsFalse() || mayGoUnstored {
		request = request.With("store", "false")
	}
	return request.With("stream", "true")
}

// withoutMember removes a member of a top-level object, and the object if nothing else is in it.
func withoutMember(request *responses.Request, field, member string) *responses.Request {
	object := request.Get(field)
	if !object.Get(member).Exists() {
		return request
	}
	request = request.With(field, responses.Edit(object).Delete(member).String())
	if request.Get(field).IsEmpty() {
		return request.Without(field)
	}
	return request
}

func needsStoredItems(items []*responses.Item) bool {
	return slices.ContainsFunc(items, func(it *responses.Item) bool {
		storedReasoning := it.Type == responses.Reasoning && it.ID != "" && it.Blob() == ""
		return it.Type == responses.ItemReference || storedReasoning
	})
}
