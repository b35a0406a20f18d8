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

func (r rule) matches(text string, b blame) bool {
	return (r.field == nil || b.inItem() && r.field.MatchString(b.path)) &&
		(r.wording == nil || r.wording.MatchString(text))
}

func firstMatch(rules []rule, b blame, texts ...string) (Reason, bool) {
	for _, text := range texts {
		for _, r := range rules {
			if r.matches(text, b) {
				return r.reason, true
			}
		}
	}
	return Unknown, false
}

// reasonOf weighs the evidence, the strongest first: exact wording, codes, a
// status with one meaning, vague wording, and any other status. At each step an inner
// error counts before the one that wraps it.
func reasonOf(ls layers, b blame, status int) Reason {
	if b.union {
		return InvalidItem
	}
	var texts, codes []string
	var statuses []int
	for _, l := range slices.Backward(ls) {
		texts = append(texts, prose(l.message))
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
		if reason, ok := exactReason(text, b, validation); ok {
			return reason
		}
	}
	for _, s := range statuses {
		if reason, ok := statusReasons[s]; ok {
			return reason
		}
	}
	return vagueReason(evidence, b, slices.Max(statuses))
}

func vagueReason(evidence []string, b blame, status int) Reason {
	if b.inItem() {
		return InvalidItem
	}
	if reason, ok := firstMatch(vagueServiceRules, b, evidence...); ok {
		return reason
	}
	if status >= http.StatusInternalServerError {
		return ProviderError
	}
	reason, ok := firstMatch(vagueRequestRules, b, evidence...)
	switch {
	case reason == InvalidParameter && b.inHistory():
		return InvalidItem
	case !ok && b.root != "" && !b.inHistory():
		return InvalidParameter
	}
	return reason
}

func exactReason(text string, b blame, validation bool) (Reason, bool) {
	if reason, ok := firstMatch(historyRules, b, text); ok {
		return reason, true
	}
	if !validation {
		if reason, ok := firstMatch(serviceRules, b, text); ok {
			return reason, true
		}
	}
	if reason, ok := firstMatch(itemRules, b, text); ok || b.inItem() {
		return reason, ok
	}
	return firstMatch(requestRules, b, text)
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
