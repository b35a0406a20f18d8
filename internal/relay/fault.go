package relay

import (
	"errors"
	"net"
	"net/http"
	"strconv"

	"github.com/valyala/fasthttp"

	"github.com/turnmend/turnmend/responses"
)

// A Fault is an error of our own, as the client is told it.
type Fault struct {
	Status     int
	Code       string // fit for a log
	Message    string // for the client alone
	RetryAfter int    // seconds; 0 for none
}

var errClientTooSlow = &Fault{Status: http.StatusRequestTimeout, Code: "request_timeout", Message: "The request arrived too slowly."}

// BadRequest returns a Fault that no retry can mend.
func BadRequest(code, message string) *Fault {
	return &Fault{Status: http.StatusBadRequest, Code: code, Message: message}
}

func (f *Fault) Error() string { return f.Message }

// OverLimit reports whether the fault is that a body is over its limit or the budget.
func (f *Fault) OverLimit() bool {
	return f == errOverBudget || f.Status == http.StatusRequestEntityTooLarge
}

// Wire returns the fault in OpenAI's form.
func (f *Fault) Wire() responses.Error {
	wire := responses.Error{Type: "invalid_request_error", Code: f.Code, Message: "turnmend: " + f.Message}
	if f.Status >= http.StatusInternalServerError {
		wire.Type = "server_error"
	}
	return wire
}

func (f *Fault) write(reply *fasthttp.Response) {
	reply.SetStatusCode(f.Status)
	reply.Header.SetContentType("application/json")
	if f.RetryAfter > 0 {
		reply.Header.Set("Retry-After", strconv.Itoa(f.RetryAfter))
	}
	reply.SetBodyString(f.Wire().JSON())
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}
