package transport

import (
	"errors"
	"net"
	"strconv"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/valyala/fasthttp"
)

// OverLimit reports whether an error is that a body is over its limit or the budget.
func OverLimit(err error) bool {
	return errors.Is(err, apierror.TooManyBodies) || errors.Is(err, apierror.RequestTooLarge)
}

func writeError(reply *fasthttp.Response, e *apierror.Error) {
	reply.SetStatusCode(e.Status)
	reply.Header.SetContentType("application/json")
	if e.RetryAfter > 0 {
		reply.Header.Set("Retry-After", strconv.Itoa(e.RetryAfter))
	}
	reply.SetBodyString(e.Wire().JSON())
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}
