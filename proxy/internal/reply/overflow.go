package reply

import (
	"cmp"
	"net/http"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
)

// Codex knows an overflow only by its code, and pi and LangChain only by these words.
const overflowWords = "exceeds the context window"

const overflowWording = "overflow_wording"

// OverflowWording is the editor that gives a provider's overflow both the code
// and the words, so that any client can react by compacting.
type OverflowWording struct {
	// Uncompacted is why we could not compact the history, or nil.
	Uncompacted error
	// Taught are the operator's wordings, which may be an overflow's.
	Taught  rejection.Wordings
	Repairs Repairs
}

func isOverflow(r *rejection.Rejection) bool {
	return r != nil && r.Reason == rejection.ContextLengthExceeded
}

// RejectionIn reports whether an error event or a final one is a rejection, and which.
func RejectionIn(event *responses.Event, wordings rejection.Wordings) (rejection.Rejection, bool) {
	r, failed := wordings.ReadEvent(event.Data)
	if !failed && event.IsError() {
		r = wordings.Read(0, event.Data)
		failed = true
	}
	r.Status = http.StatusOK
	r.Event = cmp.Or(r.Event, event.Type)
	return r, failed
}

// EditEvent implements Editor.
func (o OverflowWording) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	mayFail := event.IsError() || event.IsFinal() && event.Type != responses.EventCompleted
	if mayFail && event.IsJSON() {
		if r, failed := RejectionIn(event, o.Taught); failed && isOverflow(&r) {
			rewordEvent(event, o.wordingOf(r))
		}
	}
	emit(event)
	return nil
}

// wordingOf counts one repair, however many events carry the error.
func (o OverflowWording) wordingOf(r rejection.Rejection) responses.Error {
	e := wireError(r)
	if e.Code != r.Code || e.Message != r.Message {
		o.Repairs[overflowWording] = 1
	}
	return e
}

// rewordEvent sets the code and the message wherever an event has its error.
func rewordEvent(event *responses.Event, e responses.Error) {
	if event.Get("message").Exists() {
		event.Str("code", e.Code).Str("message", e.Message)
	}
	reword(event.In("error"), e)
	if response := event.In("response"); response != nil {
		reword(response.In("error"), e)
	}
}

func reword(object *responses.Object, e responses.Error) {
	if object == nil {
		return
	}
	if object.Get("code").Str() != e.Code || object.Get("message").Str() != e.Message {
		object.Str("code", e.Code).Str("message", e.Message)
	}
	reword(object.In("error"), e)
}

// EditBody implements Editor.
func (o OverflowWording) EditBody(whole *Reply, body *responses.Object) {
	if !whole.Overflowed() {
		return
	}
	e := o.wordingOf(*whole.Rejection)
	if o.Uncompacted != nil {
		e.Message += " (turnmend could not compact the history: " + o.Uncompacted.Error() + ".)"
	}
	whole.Header.Set("Content-Type", "application/json")
	if body.In("error") == nil {
		*body = *responses.NewObject().Object("error", e.Object())
	}
	if body.Get("message").Exists() {
		reword(body, e)
	}
	reword(body.In("error"), e)
}
