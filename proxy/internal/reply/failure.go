package reply

import (
	"cmp"
	"net/http"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

// A Failure is an error as a WebSocket's client is told it. Codex ignores one
// that has no status, or whose code is a number, and then waits for minutes.
type Failure struct {
	Status     int
	Error      string // a JSON object whose type, code and message are strings
	RetryAfter int    // seconds, for an error of ours; 0 for none
}

// FailureOf returns the Failure for an error of ours.
func FailureOf(fault *apierror.Error) *Failure {
	return &Failure{Status: fault.Status, Error: errorObject(fault.Wire(), parse("{}")), RetryAfter: fault.RetryAfter}
}

// failureOf returns the Failure for a provider's rejection. It keeps the other
// members of the error in its body, such as when a limit resets.
func failureOf(rejected rejection.Rejection, body []byte) *Failure {
	status := rejected.Status
	if status < http.StatusBadRequest {
		status = statusOf(rejected)
	}
	given := parse(view(body)).Get("error")
	if !given.IsObject() {
		given = parse("{}")
	}
	wire := wireError(rejected)
	if rejected.Type == "" && status >= http.StatusInternalServerError {
		wire.Type = "server_error"
	}
	return &Failure{Status: status, Error: errorObject(wire, given)}
}

// errorObject returns the given object, with what it lacks taken from an error.
func errorObject(e responses.Error, given responses.Value) string {
	object := patch{Value: given}
	for _, f := range [...]field{{"type", e.Type}, {"code", e.Code}, {"message", e.Message}} {
		if has := given.Get(f.key); !has.IsString() || has.IsEmpty() {
			object.set(f.key, responses.Quote(cmp.Or(f.value, "unknown")))
		}
	}
	if !given.Get("param").IsString() {
		object.set("param", "null")
	}
	return object.String()
}
