package heal

import (
	"cmp"
	"slices"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// identityRemedies answers the rejections that are about what items refer to, and
// not about their shape. It returns nil for any other.
//
// The provider names one id or blob. Those from one account fail together, so
// all are removed in one resend.
func (f fault) identityRemedies() []sanitize.Remedy {
	switch f.Reason {
	case rejection.MissingRequiredReasoningItem, rejection.ReasoningWithoutFollowingItem, rejection.InvalidItemID,
		rejection.ItemNotFound, rejection.ItemNotPersisted, rejection.ItemFromOtherAccount, rejection.DuplicateItem:
		return []sanitize.Remedy{{IDs: marks(f.sent, func(it *responses.Item) string { return it.ID })}}
	case rejection.InvalidEncryptedContent:
		return f.blobRemedies()
	case rejection.MissingToolOutput, rejection.OrphanToolOutput:
		return append([]sanitize.Remedy{pairRemedy(f.Rejection, f.sent)}, quirks(responses.NeedsCallIDs)...)
	case rejection.InvalidCallID:
		return append(f.hashKey(target{area: sanitize.InItem, path: []string{"call_id"}}), quirks(responses.NeedsCallIDs)...)
	case rejection.ContainerExpired:
		return []sanitize.Remedy{{Containers: marks(f.sent, func(it *responses.Item) string { return it.Get("container_id").Str() })}}
	case rejection.ToolChoiceWithoutTools:
		return quirks(responses.ToolChoiceNeedsTools)
	}
	return nil
}

// blobRemedies keeps the blobs if it can: xAI blames a blob for a null beside it.
func (f fault) blobRemedies() []sanitize.Remedy {
	strip := sanitize.Remedy{Blobs: marks(f.sent, blobOrSignature), IDs: marks(f.sent, idOfStoredBlob)}
	if f.About(rejection.CompactionBlob) && !f.sent.Has(responses.Compaction) {
		return append(quirks(responses.NoNullFields), strip)
	}
	return []sanitize.Remedy{strip}
}

func marks(sent *responses.Request, text func(*responses.Item) string) sanitize.Marks {
	texts := make([]string, 0, len(sent.Items()))
	for _, it := range sent.Items() {
		texts = append(texts, text(it))
	}
	return sanitize.NewMarks(texts...)
}

// blobOrSignature takes a signature, as OpenRouter carries Anthropic's, for a blob.
func blobOrSignature(it *responses.Item) string { return cmp.Or(it.Blob(), it.Get("signature").Str()) }

// idOfStoredBlob returns the id of reasoning that carries no blob. The provider
// looks its own up by that id, and may fail to read it.
func idOfStoredBlob(it *responses.Item) string {
	if it.Type == responses.Reasoning && it.Blob() == "" {
		return it.ID
	}
	return ""
}

// pairRemedy answers a provider that does not hold a partner which we had assumed it did.
func pairRemedy(r rejection.Rejection, sent *responses.Request) sanitize.Remedy {
	named := func(it *responses.Item) bool { return it.CallID != "" && it.CallID == r.ItemID }
	switch inRequest := slices.ContainsFunc(sent.Items(), named); {
	case r.Reason == rejection.OrphanToolOutput && inRequest:
		return sanitize.Remedy{Calls: sanitize.NewMarks(r.ItemID)} // other outputs' calls may be on the server
	case r.Reason == rejection.OrphanToolOutput:
		return sanitize.Remedy{Calls: marks(sent, func(it *responses.Item) string { return it.CallID })}
	case slices.ContainsFunc(sent.Items(), func(it *responses.Item) bool { return named(it) && it.IsOutput() }):
		return sanitize.Remedy{Quirks: []responses.Quirk{responses.NeedsAdjacentOutputs}}
	case !inRequest && sent.HistoryOnServer() && awaitedOutput(r) != "":
		return sanitize.Remedy{ServerCall: r.ItemID, ServerOutput: awaitedOutput(r)}
	}
	return sanitize.Remedy{Calls: marks(sent, func(it *responses.Item) string {
		if it.IsCall() {
			return it.CallID
		}
		return ""
	})}
}

// answerableCalls can be given a stand-in output without being seen. A computer
// call cannot, since it needs a screenshot. A name comes before any that it contains.
var answerableCalls = []string{
	responses.FunctionCall, responses.CustomToolCall, "apply_patch_call", responses.LocalShellCall, "shell_call", responses.ToolSearchCall,
}

// awaitedOutput returns the type that answers the call which a rejection speaks of, or "".
func awaitedOutput(r rejection.Rejection) string {
	at := slices.IndexFunc(answerableCalls, r.Mentions)
	if at < 0 {
		return ""
	}
	return responses.NewItem(responses.NewObject().Str("type", answerableCalls[at]).String()).Kind.Output
}
