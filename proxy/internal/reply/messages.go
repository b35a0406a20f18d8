package reply

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// lingerFor is the wait for the end of a provider's body after its final event.
// A connection can be used again only if its body was read to the end.
const lingerFor = 50 * time.Millisecond

// WarmUp returns our answer to a request with generate:false: a response with no output.
func WarmUp(model string) *Reply { return JSON(newMaker(model).Completed("", responses.Usage{})) }

// WriteMessages delivers a reply of any form to a client that has no HTTP
// status and no end of a body to go by. Each event that send gets is a JSON
// object with a type. Either the last is response.completed, response.incomplete
// or response.failed, or else a Failure is returned, which the client must be told.
//
// Closing interrupt ends a provider's stream early, with the items that are finished.
func (r *Reply) WriteMessages(send func(responses.Event) error, interrupt <-chan struct{}) *Failure {
	w := &messageWriter{send: send}
	r.OnEnd(func(end End) { w.end = end })
	if r.Form != Stream {
		return r.writeBodyAsMessages(w)
	}
	r.Edit(messageGuard{})
	var err error
	if s, fromProvider := r.events.(*stream); fromProvider {
		seen := &finishedItems{}
		r.Edit(seen)
		s.interrupt = interrupt
		err = s.copyMessages(r.newOutput(w), seen)
	} else {
		err = r.WriteEvents(w)
	}
	if w.finished {
		return nil
	}
	if w.end.Rejection != nil {
		return failureOf(*w.end.Rejection, nil)
	}
	return FailureOf(apierror.Of(cmp.Or(w.end.Err, err)))
}

// copyMessages is copyTo for a client that waits for a final event. It stops at
// that event, and leaves a broken ending to its caller.
func (s *stream) copyMessages(out *output, seen *finishedItems) error {
	for _, event := range s.held {
		s.pass(event, out)
	}
	s.held = nil
	var patience <-chan time.Time
	for s.err == nil && s.state != ended {
		if !s.ready() || out.full() {
			if err := out.flush(); err != nil {
				return err
			}
		}
		if s.takeInterrupt() && !s.state.errored() && seen.complete() {
			return s.writeInterrupted(out, seen)
		}
		if !s.state.errored() {
			patience = nil
		} else if patience == nil { // response.failed may follow, or nothing ever
			patience = time.After(holdFor)
		}
		event, ok := s.next(patience)
		if ok {
			s.pass(event, out)
		} else if s.slowRead != nil && s.state.errored() {
			break
		}
	}
	out.end(s.end())
	err := out.flush()
	s.linger()
	return err
}

func (s *stream) linger() {
	limit := time.Now().Add(lingerFor)
	for s.err == nil && s.state == ended && time.Now().Before(limit) {
		s.takeInterrupt()
		s.next(time.After(time.Until(limit)))
	}
}

// finalEventFor returns the type of the event that ends a response with a status, or "".
func finalEventFor(status string) string {
	switch status {
	case "", "completed":
		return responses.EventCompleted
	case "incomplete", "failed":
		return "response." + status
	}
	return ""
}

// messageGuard is the editor that leaves only what a WebSocket's client can read.
type messageGuard struct{}

// EditEvent implements Editor.
func (messageGuard) EditEvent(event responses.Event, emit func(responses.Event)) error {
	if event.Type == "" || event.IsError() { // a comment, [DONE], or what a Failure will say
		return nil
	}
	if !gjson.ValidBytes(event.Data) || !peek(event, "@this").IsObject() {
		if event.Terminal() || event.Type == responses.EventItemDone {
			return apierror.BadReply
		}
		return nil
	}
	eventType := event.Type
	if eventType == "response.done" { // Codex would wait for response.completed
		eventType = finalEventFor(peek(event, "response.status").Str)
	}
	if eventType == "" || eventType == "response.cancelled" {
		return apierror.StreamCut
	}
	if peek(event, "type").Str != eventType {
		event.Type = eventType
		event = withFields(event, field{"type", responses.Quote(eventType)})
	}
	emit(event)
	return nil
}

// EditBody implements Editor.
func (messageGuard) EditBody(*Reply) {}

// A messageWriter takes whole events as they are written on the wire, and sends each on its own.
type messageWriter struct {
	send     func(responses.Event) error
	end      End // known before the final event is written
	finished bool
}

func (w *messageWriter) Write(events []byte) (int, error) {
	reader := responses.NewEventReader(bytes.NewReader(events))
	for !w.finished {
		event, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return 0, err
		}
		if event.Type == "" || event.Terminal() && w.end.Err != nil { // an error of ours is a Failure
			continue
		}
		if err := w.send(event); err != nil {
			return 0, err
		}
		w.finished = event.Terminal()
	}
	return len(events), nil
}

// writeBodyAsMessages delivers an error, or a response that came as JSON.
func (r *Reply) writeBodyAsMessages(w *messageWriter) *Failure {
	if r.Rejection != nil && r.Rejection.Event != responses.EventIncomplete && gjson.GetBytes(r.Body, "status").Str != "incomplete" {
		return failureOf(*r.Rejection, r.Finish())
	}
	given := parse(view(r.Body))
	if r.Form == Partial || r.Status != http.StatusOK || !given.Get("output").IsArray() || finalEventFor(given.Get("status").Str()) == "" {
		fault := apierror.BadReply
		if r.Form == Partial {
			fault = apierror.ReplyTooLarge
		}
		r.notify(End{Status: r.Status, FirstAt: r.firstAt, Err: fault})
		return FailureOf(fault)
	}
	for _, event := range eventsOf(parse(view(r.Finish()))) {
		if err := w.send(event); err != nil {
			return FailureOf(apierror.Of(transport.ErrClientLeft))
		}
	}
	return nil
}

// eventsOf returns the events of a finished response, without deltas.
func eventsOf(response responses.Value) []responses.Event {
	var events []responses.Event
	add := func(eventType, fields string) {
		events = append(events, newEvent(eventType, `{"type":"`+eventType+`","sequence_number":`+strconv.Itoa(len(events))+`,`+fields+`}`))
	}
	opening := patch{Value: response}
	opening.set("status", statusInProgress)
	opening.set("output", "[]")
	opening.set("usage", "null")
	add(responses.EventCreated, `"response":`+opening.String())
	index := 0
	for item := range response.Get("output").All() {
		fields := `"output_index":` + strconv.Itoa(index) + `,"item":` + item.Raw()
		add("response.output_item.added", fields)
		add(responses.EventItemDone, fields)
		index++
	}
	add(finalEventFor(response.Get("status").Str()), `"response":`+response.Raw())
	return events
}
