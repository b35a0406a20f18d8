// Package apierror holds turnmend's own errors. Each is declared once, with its
// code, its status, what the client is told, and the advice for an operator.
package apierror

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A Party is who can remove the cause of an error. The values are those of a reason's fault.
type Party string

// The parties.
const (
	Client   Party = "client"   // the program that builds the request
	Operator Party = "operator" // whoever runs the proxy
	Provider Party = "provider"
	Turnmend Party = "turnmend" // a bug of ours
)

// An Error is an error of our own. Treat its fields as read-only.
type Error struct {
	Code       string // fit for a log
	Status     int    // 0 for a code that comes with none
	RetryAfter int    // seconds; 0 for none
	Party      Party
	// Message is for the client alone. One with verbs is completed by [Error.With].
	Message string
	// Cause and Fix are whole sentences for an operator, with code between backticks.
	Cause, Fix string
}

// declared has every error in the order of catalogue.go. Those that share a code are side by side.
var declared []*Error

func declare(e Error) *Error {
	declared = append(declared, &e)
	return &e
}

const compactionFailed = "The history must be compacted, but "

// declareCompaction takes a clause as the message.
func declareCompaction(e Error) *Error {
	e.Message = compactionFailed + e.Message + "."
	return declare(e)
}

// variant declares another message for a code.
func (e *Error) variant(message string) *Error {
	other := *e
	other.Message = message
	return declare(other)
}

// With returns the error with the verbs of its message filled in.
func (e *Error) With(details ...any) *Error {
	filled := *e
	filled.Message = fmt.Sprintf(e.Message, details...)
	return &filled
}

func (e *Error) Error() string { return e.Message }

// Is reports whether another error has the same code.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}

// Clause returns why a compaction has failed, to be put in another sentence.
func (e *Error) Clause() string {
	return strings.TrimSuffix(strings.TrimPrefix(e.Message, compactionFailed), ".")
}

// Wire returns the error in OpenAI's form.
func (e *Error) Wire() responses.Error {
	wire := responses.Error{Type: "invalid_request_error", Code: e.Code, Message: "turnmend: " + e.Message}
	if e.Status >= http.StatusInternalServerError || e.Is(StreamBroke) {
		wire.Type = "server_error"
	}
	return wire
}

// Of returns what a client is told of any error.
func Of(err error) *Error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	return BadReply
}

// Catalogue returns one error for each code, related ones side by side.
func Catalogue() []*Error {
	return slices.CompactFunc(slices.Clone(declared), func(a, b *Error) bool { return a.Code == b.Code })
}

// Lookup returns the error of a code, and reports whether the code is ours.
// A few codes, such as context_length_exceeded, are used by providers too.
func Lookup(code string) (*Error, bool) {
	at := slices.IndexFunc(declared, func(e *Error) bool { return e.Code == code })
	if at < 0 {
		return nil, false
	}
	return declared[at], true
}

// openingEnd is where the words that every message of an error starts with end.
var openingEnd = regexp.MustCompile(`%|\. |\.$`)

// Recognize returns the error that a message is of, for clients that print no
// code. Where one message quotes another, it is the one with the longer opening.
func Recognize(message string) (found *Error, ok bool) {
	longest := 0
	for _, e := range declared {
		opening := openingEnd.Split(e.Message, 2)[0]
		if len(opening) > longest && strings.Contains(message, opening) {
			found = e
			longest = len(opening)
		}
	}
	return found, found != nil
}
