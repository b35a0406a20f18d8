package reply

import (
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
)

// Codex knows an overflow only by its code, and pi and LangChain only by its words.
const (
	OverflowCode  = "context_length_exceeded"
	OverflowWords = "exceeds the context window"
)

// OverflowWording is the editor that gives a provider's overflow both the code
// and the words, so that any client can react by compacting.
type OverflowWording struct {
	// Uncompacted is why we could not compact the history, or nil.
	Uncompacted error
	// Taught are the operator's wordings, which may be an overflow's.
	Taught rejection.Wordings
}

func isOverflow(r *rejection.Rejection) bool {
	return r != nil && r.Reason == rejection.ContextLengthExceeded
}

// EditEvent implements Editor.
func (o OverflowWording) EditEvent(event responses.Event, emit func(responses.Event)) error {
	if !event.Terminal() || event.Type == responses.EventCompleted {
		emit(event)
		return nil
	}
	if rejected, failed := rejectionIn(event, o.Taught); failed && isOverflow(&rejected) {
		data, _ := responses.ParseValue(string(event.Data)) // what is not JSON is left as it is
		if edited := withError(data, wireError(rejected)); edited != data.Raw() {
			event = newEvent(event.Type, edited)
		}
	}
	emit(event)
	return nil
}

// EditBody implements Editor.
func (o OverflowWording) EditBody(whole *Reply) {
	if !whole.Overflowed() {
		return
	}
	e := wireError(*whole.Rejection)
	if o.Uncompacted != nil {
		e.Message += " (turnmend could not compact the history: " + o.Uncompacted.Error() + ".)"
	}
	whole.Header.Set("Content-Type", "application/json")
	body, _ := responses.ParseValue(string(whole.Body)) // what is not JSON has no error object
	if body.Get("error").IsObject() {
		whole.Body = []byte(withError(body, e))
	} else {
		whole.Body = []byte(e.JSON())
	}
}

// withError sets the code and the message wherever a reply or an event has its error.
func withError(v responses.Value, e responses.Error) string {
	raw := v.Raw()
	for _, key := range [...]string{"response", "error"} {
		inner := v.Get(key)
		if !inner.IsObject() {
			continue
		}
		if edited := withError(inner, e); edited != inner.Raw() {
			raw = responses.Set(raw, key, edited)
		}
	}
	isError := v.Get("message").Exists() || v.Key() == "error"
	if isError && (v.Get("message").Str() != e.Message || v.Get("code").Str() != e.Code) {
		raw = responses.Set(raw, "code", responses.Quote(e.Code))
		raw = responses.Set(raw, "message", responses.Quote(e.Message))
	}
	return raw
}
