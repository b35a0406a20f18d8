// Package heal finds a remedy in a provider's rejection, and remembers those
// that worked so that the next turn does not fail first.
//
// A [Session] is the policy of one turn: it goes from a rejection to the next
// send, and from the turn's end to lessons. A [Book] stores the lessons.
package heal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// Remedy returns what may mend a request that was rejected, without changing
// what it means. The caller finds out whether that changes anything at all.
func Remedy(r diagnostics.Rejection, sent *responses.Request) sanitize.Remedy {
	var remedy sanitize.Remedy
	switch r.Reason {
	// The provider names one id or blob. Those from one account fail together,
	// so all are removed in one resend.
	case diagnostics.MissingRequiredReasoningItem, diagnostics.ReasoningWithoutFollowingItem, diagnostics.InvalidItemID,
		diagnostics.ItemNotFound, diagnostics.ItemNotPersisted, diagnostics.ItemFromOtherAccount, diagnostics.DuplicateItem:
		remedy.IDs = marks(sent, func(it *responses.Item) string { return it.ID })
	case diagnostics.InvalidEncryptedContent:
		remedy.Blobs = marks(sent, blobOrSignature)
		remedy.IDs = marks(sent, idOfStoredBlob)
	case diagnostics.MissingToolOutput, diagnostics.OrphanToolOutput:
		remedy = pairRemedy(r, sent)
	case diagnostics.UnknownItemField:
		remedy.Fields = unknownFields(r, sent)
	case diagnostics.InvalidAttachment:
		remedy.Attachments = unreadableAttachments(r, sent)
	case diagnostics.UnsupportedParameter:
		remedy = hintRemedy(r, sent)
	}
	remedy.Quirks = append(remedy.Quirks, quirks(r, sent)...)
	return remedy
}

// Invalid reports whether a rejection finds fault with what the request says,
// so that an edit of ours could be its cause.
func Invalid(r diagnostics.Rejection) bool {
	switch r.Reason {
	case diagnostics.ContextLengthExceeded, diagnostics.RequestTooLarge, diagnostics.ContentPolicy, diagnostics.ModelNotFound,
		diagnostics.Authentication, diagnostics.PermissionDenied, diagnostics.QuotaExceeded, diagnostics.RateLimit,
		diagnostics.Overloaded, diagnostics.ProviderError, diagnostics.PreviousResponseNotFound, diagnostics.PreviousResponseUnsupported:
		return false
	case diagnostics.Unknown:
		inStream := r.Status == 200 && (strings.Contains(r.Type, "invalid") || strings.Contains(r.Code, "invalid") || r.Code == "400")
		return r.Status == 400 || r.Status == 422 || inStream
	}
	// llama-server answers 500 when its chat template refuses a history.
	return r.Status != 429 && r.Status < 500 || r.Status == 500 && alternatingRoles.MatchString(r.Message)
}

// Blamed returns the item of the sent request that a rejection points at, or nil.
func Blamed(r diagnostics.Rejection, sent *responses.Request) *responses.Item {
	items := sent.Items()
	if r.Item >= 0 && r.Item < len(items) {
		return items[r.Item]
	}
	for _, it := range items {
		if r.ItemID != "" && (it.ID == r.ItemID || it.CallID == r.ItemID) {
			return it
		}
	}
	return nil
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
func pairRemedy(r diagnostics.Rejection, sent *responses.Request) sanitize.Remedy {
	named := func(it *responses.Item) bool { return it.CallID != "" && it.CallID == r.ItemID }
	switch inRequest := slices.ContainsFunc(sent.Items(), named); {
	case r.Reason == diagnostics.OrphanToolOutput && inRequest:
		return sanitize.Remedy{Calls: sanitize.NewMarks(r.ItemID)} // other outputs' calls may be on the server
	case r.Reason == diagnostics.OrphanToolOutput:
		return sanitize.Remedy{Calls: marks(sent, func(it *responses.Item) string { return it.CallID })}
	case slices.ContainsFunc(sent.Items(), func(it *responses.Item) bool { return named(it) && it.IsOutput() }):
		return sanitize.Remedy{Quirks: []responses.Quirk{responses.NeedsAdjacentOutputs}}
	case !inRequest && sent.HistoryOnServer() && strings.Contains(r.Message, "function call"):
		return sanitize.Remedy{ServerCall: r.ItemID}
	}
	return sanitize.Remedy{Calls: marks(sent, func(it *responses.Item) string {
		if it.IsCall() {
			return it.CallID
		}
		return ""
	})}
}
