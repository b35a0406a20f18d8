package diagnostics

import (
	"net/http"
	"regexp"
	"slices"
)

// A rule gives a reason to one kind of wording.
type rule struct {
	reason  Reason
	wording *regexp.Regexp // matched against prose; nil for any
	field   *regexp.Regexp // if set, the fault must lie in an item, at a path that matches
}

// says makes a rule for wordings that match any of the patterns.
func says(reason Reason, patterns ...string) rule {
	r := rule{reason: reason}
	if len(patterns) > 0 {
		r.wording = regexp.MustCompile(anyOf(patterns...))
	}
	return r
}

// at narrows a rule to faults inside an item.
func (r rule) at(field string) rule {
	r.field = regexp.MustCompile(field)
	return r
}

func firstMatch(rules []rule, text string, b blame) (Reason, bool) {
	for _, r := range rules {
		if r.field != nil && (!b.inItem() || !r.field.MatchString(b.path)) {
			continue
		}
		if r.wording == nil || r.wording.MatchString(text) {
			return r.reason, true
		}
	}
	return Unknown, false
}

// reasonOf weighs the evidence, the most telling first: exact wording, codes, a
// telling status, vague wording, and any other status. At each step an inner
// error counts before the one that wraps it.
func reasonOf(ls layers, b blame, status int) Reason {
	if b.union {
		return InvalidItem
	}
	var texts []string
	var statuses []int
	var codes []string
	for _, l := range slices.Backward(ls) {
		texts = append(texts, prose(l.message))
		codes = append(codes, codeProse(l.code), codeProse(l.kind), codeProse(l.class))
		statuses = append(statuses, l.status)
	}
	statuses = append(statuses, status)
	evidence := slices.DeleteFunc(append(texts, codes...), func(s string) bool { return s == "" })

	for _, text := range evidence {
		if reason, ok := exactReason(text, b); ok {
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
	for _, text := range evidence {
		if reason, ok := firstMatch(vagueRules, text, b); ok {
			if reason == InvalidParameter && b.inHistory() {
				return InvalidItem
			}
			return reason
		}
	}
	if slices.Max(statuses) >= http.StatusInternalServerError {
		return ProviderError
	}
	return Unknown
}

func exactReason(text string, b blame) (Reason, bool) {
	if reason, ok := firstMatch(historyRules, text, b); ok {
		return reason, true
	}
	// A validator names parts of the request, in and out of quotation marks. Its
	// complaint is never about the account or the service.
	if !(b.indexed && b.path != "") && !validationOpening.MatchString(text) {
		if reason, ok := firstMatch(serviceRules, text, b); ok {
			return reason, true
		}
	}
	if reason, ok := firstMatch(itemRules, text, b); ok || b.inItem() {
		return reason, ok
	}
	return firstMatch(requestRules, text, b)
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
