package reply

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/responses"
)

// wireError returns a rejection in OpenAI's form, for a client that cannot be given it as it came.
func wireError(r rejection.Rejection) responses.Error {
	e := responses.Error{Type: cmp.Or(r.Type, "invalid_request_error"), Code: cmp.Or(r.Code, string(r.Reason)), Message: r.Message}
	if isOverflow(&r) {
		e.Code = OverflowCode
		if !strings.Contains(e.Message, OverflowWords) {
			e.Message = "Your input " + OverflowWords + " of this model. " + e.Message
		}
	}
	e.Message = cmp.Or(e.Message, r.Reason.Entry().Meaning)
	return e
}

// statusOf returns the HTTP status for a rejection that came inside a stream.
func statusOf(r rejection.Rejection) int {
	switch {
	case r.Reason == rejection.RateLimit, r.Reason == rejection.QuotaExceeded:
		return http.StatusTooManyRequests
	case r.Reason == rejection.Overloaded:
		return http.StatusServiceUnavailable
	case r.Reason == rejection.ProviderError, r.Reason == rejection.Unknown && !heal.Invalid(r):
		return http.StatusBadGateway
	}
	return http.StatusBadRequest
}
