package reply

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

// A Failure is the error that a response ends in, where no final event has told the client.
type Failure struct {
	Status     int
	RetryAfter int  // seconds, for an error of ours; 0 for none
	Told       bool // the provider's error event has been passed on
	MidAnswer  bool // some of the model's output came before it

	wire  responses.Error
	given responses.Value // the provider's own error object, if any
}

func (f *Failure) Error() string { return f.wire.Message }

// needsNoMore reports whether the provider's own error event is a whole refusal. An
// overflow is not: Codex must hear of it, and reads only response.failed.
func (f *Failure) needsNoMore() bool {
	return f.Told && !f.MidAnswer && f.wire.Code != apierror.ContextLengthExceeded.Code
}

// FailureOf returns the Failure that a client is told of any error.
func FailureOf(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	own := apierror.Of(err)
	return &Failure{Status: own.Status, RetryAfter: own.RetryAfter, wire: own.Wire()}
}

// Rejected returns the Failure for a provider's rejection, and the body that it came in, if any.
func Rejected(r rejection.Rejection, body []byte) *Failure {
	f := &Failure{Status: r.Status, wire: wireError(r)}
	if f.Status < http.StatusBadRequest {
		f.Status = r.HTTPStatus()
	}
	if r.Type == "" && f.Status >= http.StatusInternalServerError {
		f.wire.Type = "server_error"
	}
	if given := responses.Read(view(body)).Get("error"); given.IsObject() {
		f.given = given
	}
	return f
}

// Object returns the error with a type, a code and a message that are strings: Codex
// ignores one whose code is a number. It keeps the provider's other members, such as when a limit resets.
func (f *Failure) Object() *responses.Object {
	object := responses.Edit(f.given)
	for _, member := range [...]field{{"type", f.wire.Type}, {"code", f.wire.Code}, {"message", f.wire.Message}} {
		if f.given.Get(member.key).Str() == "" {
			object.Str(member.key, cmp.Or(member.value, "unknown"))
		}
	}
	if !f.given.Get("param").IsString() {
		object.Null("param")
	}
	return object
}

// hasFailed is false for a response that a content filter has ended early, since that has an output.
func hasFailed(r *rejection.Rejection) bool {
	return r != nil && r.Event != responses.EventIncomplete && r.ResponseStatus != incomplete
}

// wireError returns a rejection in OpenAI's form, for a client that cannot be given it as it came.
func wireError(r rejection.Rejection) responses.Error {
	e := responses.Error{Type: cmp.Or(r.Type, "invalid_request_error"), Code: cmp.Or(r.Code, string(r.Reason)), Message: r.Message}
	if isOverflow(&r) {
		e.Code = apierror.ContextLengthExceeded.Code
		if !strings.Contains(e.Message, overflowWords) {
			e.Message = "Your input " + overflowWords + " of this model. " + e.Message
		}
	}
	e.Message = cmp.Or(e.Message, r.Reason.Entry().Meaning)
	return e
}
