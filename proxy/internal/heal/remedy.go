// Package heal finds a remedy in a provider's rejection. It does no I/O.
//
// A list of known faults does not reach the next one. So a rejection is read for
// where it points (locate.go) and what kind of complaint it is, and one of six
// safe operations is applied there: drop, clamp, fill, loosen, evict or convert.
//
// A [Session] is the policy of one turn: it goes from a rejection to the next
// send, and from the turn's end to lessons. Package lessons stores those.
package heal

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A fault is a rejection and the request that it is about.
type fault struct {
	rejection.Rejection
	sent *responses.Request
	own  *responses.Request // as the client wrote it
}

// Remedies returns what may mend a rejected request without changing what it
// means, the likeliest first. The caller takes the first that changes anything.
func Remedies(r rejection.Rejection, sent, own *responses.Request) []sanitize.Remedy {
	if !r.Invalid() && r.Reason != rejection.RequestTooLarge {
		return nil // nothing is edited to get past a policy, a permission or a quota
	}
	f := fault{r, sent, own}
	if r.Reason == rejection.RequestTooLarge {
		return f.evictRemedies()
	}
	if remedies := f.identityRemedies(); remedies != nil {
		return remedies
	}
	targets := locate(r, sent)
	remedies := slices.Concat(f.signRemedies(), respellRemedies(targets), f.wordsAsText(targets), f.loosenRemedies(targets))
	// An image need not go for the sake of its `detail`.
	if !slices.ContainsFunc(targets, func(t target) bool { return t.key() == "detail" && t.value.Exists() }) {
		remedies = append(remedies, f.evictRemedies()...)
	}
	for _, t := range targets {
		remedies = slices.Concat(remedies, f.fillRemedies(t), f.clampRemedies(t), f.convertRemedies(t), f.dropRemedies(t), f.dropPrivateParam(t))
	}
	return slices.Concat(remedies, f.toolRemedies(targets), f.shorterToolText(), f.characterRemedies(), f.lackedParts(), f.plainerForms())
}
