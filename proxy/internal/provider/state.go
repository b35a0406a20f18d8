package provider

import (
	"cmp"
	"strings"
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// A state is how far a streamed response has come, by the events so far.
type state struct {
	reply.Progress
	wordings rejection.Wordings

	id        string // of the response
	events    int
	answering bool // the model's output has begun
	errored   bool // an error event came; whatever follows, the response has failed
	midAnswer bool // that was after some output
	ended     bool // a final event came, good or bad
}

func (s *state) observe(event *responses.Event) {
	if s.FirstAt.IsZero() {
		s.FirstAt = time.Now()
	}
	if len(event.Data) > 0 {
		s.events++
	}
	switch {
	case event.IsFinal() || event.IsError():
		s.observeEnding(event)
	case event.IsOpening():
		s.id = cmp.Or(s.id, reply.ResponseID(event))
	case event.Type == responses.EventItemDone:
		s.RanHostedTool = s.RanHostedTool || isHosted(event.Get("item"))
		s.observeOutput()
	case !s.answering && s.isOutput(event):
		s.observeOutput()
	}
}

func (s *state) isOutput(event *responses.Event) bool {
	if event.Type == "" {
		return len(event.Data) > 0 && !s.ended && !s.errored && !isDoneMark(event)
	}
	return strings.HasPrefix(event.Type, "response.") && !event.IsBookkeeping()
}

func isDoneMark(event *responses.Event) bool { return string(event.Data) == "[DONE]" }

func (s *state) observeOutput() {
	s.answering = true
	s.Billed = true
	s.Undecided = false
}

func (s *state) observeEnding(event *responses.Event) {
	if event.IsError() && !s.errored && !s.ended {
		s.errored = true
		s.midAnswer = s.answering
	}
	s.ended = s.ended || event.IsFinal()
	s.Undecided = false
	observeResponse(&s.Progress, event.Get("response"))
	if event.Type != responses.EventCompleted {
		s.observeRejection(event)
	}
	// A failure with no words may be followed by an error event that has them.
	s.Settled = s.ended && (s.Rejection == nil || hasWords(*s.Rejection) || s.Rejection.Reason != rejection.Unknown)
}

// observeRejection keeps the first, unless that had no known reason and this one says something.
func (s *state) observeRejection(event *responses.Event) {
	rejected, failed := reply.RejectionIn(event, s.wordings)
	if !failed {
		return
	}
	if s.Rejection == nil || s.Rejection.Reason == rejection.Unknown && hasWords(rejected) {
		rejected.ResponseID = cmp.Or(rejected.ResponseID, s.id)
		s.Rejection = &rejected
	}
}

func hasWords(r rejection.Rejection) bool { return r.Message != "" || r.Code != "" }

// endsEmpty reports whether an event completes a response that has had neither output nor usage.
func (s *state) endsEmpty(event *responses.Event) bool {
	if s.Billed || s.errored || !event.IsFinal() {
		return false
	}
	response := event.Get("response")
	var shown reply.Progress
	observeResponse(&shown, response)
	return !shown.Billed && (event.Type == responses.EventCompleted || isPlainSuccess(response))
}
