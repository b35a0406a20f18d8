// Package heal finds a remedy in a provider's rejection, and remembers those
// that worked so that the next turn does not fail first.
//
// A list of known faults does not reach the next one. So a rejection is read for
// where it points (locate.go) and what kind of complaint it is, and one of six
// safe operations is applied there: drop, clamp, fill, loosen, evict or convert.
//
// A [Session] is the policy of one turn: it goes from a rejection to the next
// send, and from the turn's end to lessons. A [Book] stores the lessons.
package heal

import (
	"net/http"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/complaint"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A fault is a rejection, what it complains of, and the request that it is about.
type fault struct {
	rejection.Rejection
	complaint.Complaint
	sent *responses.Request
	own  *responses.Request // as the client wrote it
}

// Remedies returns what may mend a rejected request without changing what it
// means, the likeliest first. The caller takes the first that changes anything.
func Remedies(r rejection.Rejection, sent, own *responses.Request) []sanitize.Remedy {
	if !Invalid(r) && r.Reason != rejection.RequestTooLarge {
		return nil // nothing is edited to get past a policy, a permission or a quota
	}
	f := fault{r, complaint.Read(r.Path, r.Code, r.Message), sent, own}
	if r.Reason == rejection.RequestTooLarge {
		return f.evictRemedies()
	}
	if remedies := f.identityRemedies(); remedies != nil {
		return remedies
	}
	targets := locate(r, f.Complaint, sent)
	remedies := slices.Concat(f.signRemedies(), respellRemedies(targets), f.loosenRemedies(targets))
	// An image need not go for the sake of its `detail`.
	if !slices.ContainsFunc(targets, func(t target) bool { return t.key() == "detail" && t.value.Exists() }) {
		remedies = append(remedies, f.evictRemedies()...)
	}
	for _, t := range targets {
		remedies = slices.Concat(remedies, f.fillRemedies(t), f.clampRemedies(t), f.convertRemedies(t), f.dropRemedies(t))
	}
	return slices.Concat(remedies, f.toolRemedies(targets), f.shorterToolText(), f.plainerForms())
}

// Invalid reports whether a rejection finds fault with what the request says,
// so that an edit of ours could be its cause.
func Invalid(r rejection.Rejection) bool {
	if r.Status == http.StatusInternalServerError {
		return slices.ContainsFunc(templateSigns, func(s sign) bool { return s.wording.MatchString(r.Message) })
	}
	switch r.Reason {
	case rejection.ContextLengthExceeded, rejection.RequestTooLarge, rejection.ContentPolicy, rejection.ModelNotFound,
		rejection.Authentication, rejection.PermissionDenied, rejection.QuotaExceeded, rejection.RateLimit,
		rejection.Overloaded, rejection.ProviderError, rejection.PreviousResponseNotFound, rejection.PreviousResponseUnsupported,
		rejection.ConversationLocked, rejection.HostedToolFailed, rejection.EndpointNotSupported:
		return false
	case rejection.Unknown:
		inStream := r.Status == 200 && (strings.Contains(r.Type, "invalid") || strings.Contains(r.Code, "invalid") || r.Code == "400")
		return r.Status == 400 || r.Status == 422 || inStream
	}
	return r.Status != 429 && r.Status < 500
}

// Blamed returns the item of the sent request that a rejection points at, or nil.
func Blamed(r rejection.Rejection, sent *responses.Request) *responses.Item {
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
