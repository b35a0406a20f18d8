package reply

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

// A maker makes the events of one response, numbered in order.
type maker struct {
	id, model string
	sequence  int // the next event's number
}

func newResponseID() string { return "resp" + responses.OwnIDMark + rand.Text() }

func (m *maker) event(eventType string) *responses.Event {
	m.sequence++
	return responses.NewEvent(eventType).Int("sequence_number", m.sequence-1)
}

// response returns a response with no output, and all that the Open Responses schema requires.
func (m *maker) response(status string) *responses.Object {
	if m.id == "" {
		m.id = newResponseID()
	}
	response := responses.NewObject().Str("id", m.id).Str("model", m.model).Bool("store", false)
	fillResponse(response, status, int(time.Now().Unix()))
	echo(nil).fill(response)
	return response
}

func (m *maker) opening() []*responses.Event {
	response := m.response(inProgress).String()
	return []*responses.Event{m.event(responses.EventCreated).Raw("response", response), m.event(responses.EventInProgress).Raw("response", response)}
}

func (m *maker) completed(usage responses.Usage, output ...string) *responses.Object {
	return m.response(completed).Raw("output", responses.Array(output...)).Raw("usage", usage.JSON())
}

// errorEvent has its fields both flat and nested, since clients read one or the other.
func (m *maker) errorEvent(e responses.Error) *responses.Event {
	return m.event(responses.EventError).Str("code", e.Code).Str("message", e.Message).Raw("param", "null").Raw("error", e.Object().String())
}

func (m *maker) failed(e responses.Error) *responses.Event {
	return m.event(responses.EventFailed).Raw("response", m.response(failed).Object("error", e.Object()).String())
}

// ErrInterrupted is the cause with which a client ends a response early, and keeps the items that are finished.
var ErrInterrupted = errors.New("the client has interrupted the response")

const interrupted = "interrupted"

// Interruption returns the final event of a response that its client has
// interrupted. Its output is left for the Truth to fill in, and its usage never arrives.
func Interruption(id, model string, sequence int) *responses.Event {
	m := maker{id, model, sequence}
	response := m.response(incomplete).Object("incomplete_details", responses.NewObject().Str("reason", interrupted))
	return m.event(responses.EventIncomplete).Raw("response", response.String())
}

// IsInterruption reports whether an event is from [Interruption].
func IsInterruption(event *responses.Event) bool {
	if event.Type != responses.EventIncomplete || !event.IsOurs() {
		return false
	}
	return event.In("response").Get("incomplete_details").Get("reason").Str() == interrupted
}

// WarmUp returns our answer to a request with generate:false: a response with no output.
func WarmUp(model string) *Reply {
	m := maker{model: model}
	return JSON(m.completed(responses.Usage{}).String())
}

// bodyAsEvents gives an error, or a response that came as JSON, the form of a stream.
func (r *Reply) bodyAsEvents() Source {
	if hasFailed(r.Rejection) {
		return &list{err: Rejected(*r.Rejection, r.Finish())}
	}
	given := responses.Read(view(r.Body))
	isResponse := r.Status == http.StatusOK && given.Get("output").IsArray()
	if r.Form == Partial || !isResponse || FinalEventFor(given.Get("status").Str()) == "" {
		r.Err = apierror.BadReply
		if r.Form == Partial {
			r.Err = apierror.ReplyTooLarge
		}
		r.endIn(nil)
		return &list{err: FailureOf(r.Err)}
	}
	response := responses.Read(view(r.Finish()))
	opening := responses.Edit(response).Str("status", inProgress).Raw("output", "[]").Null("usage")
	ends := &list{err: io.EOF, events: []*responses.Event{
		responses.NewEvent(responses.EventCreated).Raw("response", opening.String()),
		responses.NewEvent(FinalEventFor(response.Get("status").Str())).Raw("response", response.Raw()),
	}}
	// The truth adds the events of the items.
	return wrap(wrap(ends, &Truth{repairs: Repairs{}}), &Numbering{Repairs: Repairs{}})
}

// FinalEventFor returns the type of the event that ends a response with a status, or "".
func FinalEventFor(status string) string {
	switch status {
	case "", completed:
		return responses.EventCompleted
	case incomplete, failed:
		return "response." + status
	}
	return ""
}
