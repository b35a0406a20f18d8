package reply

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/heal"
	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/responses"
)

var (
	errReplyTooLarge = badGateway("reply_too_large", "The upstream's reply is over 32 MiB.")
	errEventTooLarge = badGateway("event_too_large", "The upstream sent an event of over 32 MiB.")
	errStreamCut     = badGateway("stream_cut", "The upstream's stream ended before the response did.")
	errBadReply      = badGateway("bad_reply", "The upstream's reply could not be read.")
	errShuttingDown  = &relay.Fault{Status: http.StatusServiceUnavailable, Code: "shutting_down", Message: "The proxy is shutting down.", RetryAfter: 1}
)

func badGateway(code, message string) *relay.Fault {
	return &relay.Fault{Status: http.StatusBadGateway, Code: code, Message: message}
}

// FaultOf returns what a client is told of an error.
func FaultOf(err error) *relay.Fault {
	if fault, ok := errors.AsType[*relay.Fault](err); ok {
		return fault
	}
	if errors.Is(err, relay.ErrShutdown) {
		return errShuttingDown
	}
	return errBadReply
}

// wireError returns a rejection in OpenAI's form, for a client that cannot be given it as it came.
func wireError(r diagnostics.Rejection) responses.Error {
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
func statusOf(r diagnostics.Rejection) int {
	switch {
	case r.Reason == diagnostics.RateLimit, r.Reason == diagnostics.QuotaExceeded:
		return http.StatusTooManyRequests
	case r.Reason == diagnostics.Overloaded:
		return http.StatusServiceUnavailable
	case r.Reason == diagnostics.ProviderError, r.Reason == diagnostics.Unknown && !heal.Invalid(r):
		return http.StatusBadGateway
	}
	return http.StatusBadRequest
}
