package proxy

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

// Some clients know an overflow by its code and others by its words, so it is
// the one error of a provider's that we change: it gets both.
const (
	overflowCode  = "context_length_exceeded"
	overflowWords = "exceeds the context window"
)

// wireError returns a rejection in OpenAI's form, for a client that cannot be given it as it came.
func wireError(r diagnostics.Rejection) responses.Error {
	e := responses.Error{Type: cmp.Or(r.Type, "invalid_request_error"), Code: cmp.Or(r.Code, string(r.Reason)), Message: r.Message}
	if r.Reason == diagnostics.ContextLengthExceeded {
		if e.Code = overflowCode; !strings.Contains(e.Message, overflowWords) {
			e.Message = "Your input " + overflowWords + " of this model. " + e.Message
		}
	}
	e.Message = cmp.Or(e.Message, r.Reason.Entry().Meaning)
	return e
}

// statusOf returns the HTTP status for a rejection that came inside a stream.
func statusOf(r diagnostics.Rejection) int {
	switch {
	case r.Reason == diagnostics.RateLimit || r.Reason == diagnostics.QuotaExceeded:
		return http.StatusTooManyRequests
	case r.Reason == diagnostics.Overloaded:
		return http.StatusServiceUnavailable
	case !heal.Invalid(r) && (r.Reason == diagnostics.ProviderError || r.Reason == diagnostics.Unknown):
		return http.StatusBadGateway
	}
	return http.StatusBadRequest
}

// overflowBody returns an overflow's body with the code and the words, and
// with why we could not compact. One that has all that is returned as it is.
func overflowBody(body []byte, r diagnostics.Rejection, uncompacted error) []byte {
	e := wireError(r)
	if uncompacted != nil {
		e.Message += " (turnmend could not compact the history: " + uncompacted.Error() + ".)"
	}
	if reply, _ := responses.ParseValue(string(body)); reply.Get("error").IsObject() { // what is not JSON has no error
		return []byte(markError(reply, e))
	}
	return []byte(e.JSON())
}

func overflowEvent(event responses.Event, r diagnostics.Rejection) []byte {
	data, _ := responses.ParseValue(string(event.Data)) // what is not JSON is left
	marked := markError(data, wireError(r))
	if marked == data.Raw() {
		return event.Raw
	}
	return withData(event, marked)
}

func withData(event responses.Event, data string) []byte {
	return []byte("event: " + event.Type + "\ndata: " + strings.NewReplacer("\n", "", "\r", "").Replace(data) + "\n\n")
}

// markError sets the code and the message wherever a reply or an event has its error.
func markError(v responses.Value, e responses.Error) string {
	raw := v.Raw()
	for _, key := range [...]string{"response", "error"} {
		if inner := v.Get(key); inner.IsObject() {
			if marked := markError(inner, e); marked != inner.Raw() {
				raw = responses.Set(raw, key, marked)
			}
		}
	}
	if message := v.Get("message"); (message.Exists() || v.Key() == "error") && (message.Str() != e.Message || v.Get("code").Str() != e.Code) {
		raw = responses.Set(responses.Set(raw, "code", responses.Quote(e.Code)), "message", responses.Quote(e.Message))
	}
	return raw
}

// faultOf returns what a client is told of an error.
func faultOf(err error) *relay.Fault {
	if fault, ok := errors.AsType[*relay.Fault](err); ok {
		return fault
	}
	if errors.Is(err, relay.ErrShutdown) {
		return &relay.Fault{Status: http.StatusServiceUnavailable, Code: "shutting_down", Message: "The proxy is shutting down.", RetryAfter: 1}
	}
	return &relay.Fault{Status: http.StatusBadGateway, Code: "bad_reply", Message: "The upstream's reply could not be read."}
}
