package rejection

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A rule gives a reason to one kind of wording.
type rule struct {
	reason  Reason
	wording *regexp.Regexp // matched against prose
}

// says makes a rule for wordings that match any of the patterns.
func says(reason Reason, patterns ...string) rule {
	return rule{reason, regexp.MustCompile(anyOf(patterns...))}
}

// firstMatch gives Unknown if no rule matches any of the texts.
func firstMatch(rules []rule, texts ...string) Reason {
	for _, text := range texts {
		for _, r := range rules {
			if r.wording.MatchString(text) {
				return r.reason
			}
		}
	}
	return Unknown
}

// firstKnown gives the first of the reasons that is not Unknown.
func firstKnown(reasons ...Reason) Reason {
	for _, reason := range reasons {
		if reason != Unknown {
			return reason
		}
	}
	return Unknown
}

// reasonOf weighs the evidence, the strongest first: an exact place, exact wording,
// codes, a status with one meaning, and then the kind of complaint. At each step an
// inner error counts before the one that wraps it.
func reasonOf(ls layers, b blame, status int) Reason {
	if b.union {
		return InvalidItem
	}
	if b.inTools() && b.indexed {
		return toolReason(b)
	}
	var texts, codes []string
	var statuses []int
	for _, l := range slices.Backward(ls) {
		texts = append(texts, prose(l.message))
		if isSentence(l.param) {
			texts = append(texts, prose(l.param))
		}
		codes = append(codes, codeProse(l.code), codeProse(l.kind), codeProse(l.class))
		statuses = append(statuses, l.status)
	}
	statuses = append(statuses, status)
	isEmpty := func(s string) bool { return s == "" }
	texts = slices.DeleteFunc(texts, isEmpty)
	evidence := slices.Concat(texts, slices.DeleteFunc(codes, isEmpty))

	for i, text := range evidence {
		// A validator's message names parts of the request, in and out of quotation
		// marks. It is never about the account or the service.
		validation := i < len(texts) && (b.path != "" || validationOpening.MatchString(text))
		if reason := exactReason(text, b, validation); reason != Unknown {
			return reason
		}
	}
	for _, s := range statuses {
		if reason, ok := statusReasons[s]; ok {
			return reason
		}
	}
	if b.inItem() {
		return InvalidItem
	}
	if reason := firstMatch(vagueServiceRules, evidence...); reason != Unknown {
		return reason
	}
	aboutRequest := looseReason(b)
	if b.root == "" || b.inHistory() {
		aboutRequest = firstKnown(firstMatch(vagueRequestRules, evidence...), aboutRequest, firstMatch(faintRules, evidence...))
	}
	relayed, stated := relayedStatus(ls)
	if relayed && isBadRequest(cmp.Or(stated, status)) {
		return aboutRequest
	}
	// A server that crashes says "must be" too.
	if slices.Max(statuses) >= http.StatusInternalServerError || relayed {
		return ProviderError
	}
	if isBadRequest(status) && b.complaint.Kind != Unreadable {
		return firstKnown(aboutRequest, firstMatch(failureRules, evidence...))
	}
	return firstKnown(firstMatch(failureRules, evidence...), aboutRequest)
}

func isBadRequest(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusUnprocessableEntity
}

var upstreamFailed = regexp.MustCompile(`(?i)^[^'"]{0,120}\bupstream (?:error|request failed)`)

// relayedStatus reports whether a relay says that its upstream failed, and gives
// the upstream's status if that is stated.
func relayedStatus(ls layers) (relayed bool, status int) {
	for i, l := range ls {
		if upstreamFailed.MatchString(responses.Head(l.message, 160)) {
			return true, ls[i:].merged().status
		}
	}
	return false, 0
}

func exactReason(text string, b blame, validation bool) Reason {
	if b.place == inSchema && validation {
		return InvalidToolSchema
	}
	aboutItems := firstMatch(historyRules, text)
	if aboutItems == PreviousResponseUnsupported && b.complaint.Kind == Conflict {
		return UnsupportedParameter // previous_response_id alone would be taken
	}
	if aboutItems != Unknown {
		return aboutItems
	}
	if !validation {
		if reason := firstMatch(serviceRules, text); reason != Unknown {
			return reason
		}
	}
	if b.inItem() {
		return firstKnown(itemReason(b), listedReason(b), firstMatch(itemRules, text))
	}
	if b.inTools() {
		return toolReason(b)
	}
	if b.root == "tools" {
		return firstMatch(requestRules, text)
	}
	// A chat template's complaint about order comes with status 500.
	if b.complaint.Kind == Order && (aboutHistory.MatchString(b.prose) || strings.Contains(b.prose, "conversation")) {
		return looseReason(b)
	}
	blamesInput := b.inHistory() || b.named == "input" || b.named == "messages"
	if b.complaint.Kind == TooMany && (blamesInput || aboutAttachment.MatchString(b.prose)) {
		return RequestTooLarge
	}
	return firstKnown(listedReason(b), firstMatch(itemRules, text), firstMatch(requestRules, text))
}

// statusReasons are the statuses that have one meaning. 404 has too many.
var statusReasons = map[int]Reason{
	http.StatusUnauthorized:               Authentication,
	http.StatusPaymentRequired:            QuotaExceeded,
	http.StatusForbidden:                  PermissionDenied,
	http.StatusProxyAuthRequired:          Authentication,
	http.StatusRequestTimeout:             ProviderError,
	http.StatusRequestEntityTooLarge:      RequestTooLarge,
	http.StatusTooManyRequests:            RateLimit,
	http.StatusUnavailableForLegalReasons: PermissionDenied,
	529:                                   Overloaded,
}
