package reply

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

const maxHeld = 4 << 20

// A state is how far a streamed response has come.
type state uint8

const (
	waiting          state = iota // nothing of the response has arrived
	opened                        // response.created has
	answering                     // the model's output has begun
	erroredAtStart                // an error event came before any output
	erroredMidAnswer              // an error event came after some
	ended                         // a final event came, good or bad
)

func (s state) errored() bool { return s == erroredAtStart || s == erroredMidAnswer }

func (s state) hasOutput() bool { return s == answering || s == erroredMidAnswer }

// A stream is a provider's events, and what they have shown so far.
type stream struct {
	reader     *responses.EventReader
	slowRead   chan readResult // a read that has outlasted its timeout, or nil
	interrupt  <-chan struct{} // ends a wait like a timeout; nil over HTTP
	held       []responses.Event
	err        error // why there are no more events
	background bool
	verbatim   bool
	wordings   rejection.Wordings

	state     state
	billed    bool // there was output, or usage
	hosted    bool // the provider ran a tool itself
	firstAt   time.Time
	rejection *rejection.Rejection
	usage     responses.Usage
	maker     responses.EventMaker // continues the provider's numbering
}

type readResult struct {
	event responses.Event
	err   error
}

func newStream(body io.Reader, want Expected) *stream {
	reader := responses.NewEventReader(body)
	reader.Verbatim = want.Verbatim
	return &stream{
		reader: reader, background: want.Background, verbatim: want.Verbatim, wordings: want.Wordings,
		maker: responses.EventMaker{Model: want.Model},
	}
}

// next returns the next event for the client, which is valid until the
// following call. It returns false if the timeout came first, the stream has
// stopped, or the event is one to leave out.
func (s *stream) next(timeout <-chan time.Time) (responses.Event, bool) {
	result, arrived := s.read(timeout)
	if !arrived {
		return responses.Event{}, false
	}
	if result.err != nil {
		s.err = result.err
		return responses.Event{}, false
	}
	if s.firstAt.IsZero() {
		s.firstAt = time.Now()
	}
	// A relay sends [DONE] when its own upstream dies. Clients would stop reading
	// there, and miss the error that we add.
	if string(result.event.Data) == "[DONE]" && s.state != ended && s.state != erroredAtStart && !s.verbatim {
		return responses.Event{}, false
	}
	s.observe(result.event)
	return result.event, true
}

// read starts a goroutine only if it may have to give up on the read.
func (s *stream) read(timeout <-chan time.Time) (result readResult, arrived bool) {
	if s.slowRead == nil && (timeout == nil && s.interrupt == nil || s.reader.Ready()) {
		event, err := s.reader.Next()
		return readResult{event, err}, true
	}
	if s.slowRead == nil {
		s.slowRead = make(chan readResult, 1)
		go func(results chan<- readResult) {
			event, err := s.reader.Next()
			results <- readResult{event, err}
		}(s.slowRead)
	}
	select {
	case result = <-s.slowRead:
		s.slowRead = nil
		return result, true
	case <-timeout:
		return result, false
	case <-s.interrupt:
		return result, false
	}
}

// ready reports whether next would return without waiting.
func (s *stream) ready() bool { return s.slowRead == nil && s.err == nil && s.reader.Ready() }

func (s *stream) observe(event responses.Event) {
	if len(event.Data) > 0 {
		s.maker.Sequence++
	}
	if event.Terminal() {
		s.observeEnding(event)
		return
	}
	if isOpening(event) {
		s.observeOpening(event)
		return
	}
	if isBookkeeping(event) {
		return
	}
	if event.Type == responses.EventItemDone {
		s.hosted = s.hosted || isHosted(gjson.GetBytes(event.Data, "item"))
	}
	untyped := event.Type == "" && len(event.Data) > 0 && s.state != ended && !s.state.errored()
	if untyped || strings.HasPrefix(event.Type, "response.") {
		s.billed = true
		s.enter(answering)
	}
}

func isOpening(event responses.Event) bool {
	return event.Type == responses.EventCreated || event.Type == responses.EventInProgress || event.Type == responses.EventQueued
}

// isBookkeeping reports whether an event tells of the call or the account, and is not the model's output.
func isBookkeeping(event responses.Event) bool {
	return strings.HasSuffix(event.Type, ".metadata") || strings.Contains(event.Type, "rate_limit")
}

// enter moves to a state. Nothing reopens a response that has ended.
func (s *stream) enter(next state) {
	if s.state != ended {
		s.state = next
	}
}

func (s *stream) observeOpening(event responses.Event) {
	if s.maker.ID == "" {
		s.maker.ID = gjson.GetBytes(event.Data, "response.id").Str
	}
	if s.state == waiting {
		s.enter(opened)
	}
}

func (s *stream) observeEnding(event responses.Event) {
	s.enter(s.stateAfterEnding(event))
	s.billed = s.billed || showsBilling(event.Data)
	if usage := responses.ReadUsage(event.Data); usage != (responses.Usage{}) {
		s.usage = usage
	}
	if event.Type == responses.EventCompleted {
		s.rejection = nil // an earlier error did not stop it
		return
	}
	rejected, failed := rejectionIn(event, s.wordings)
	if !failed {
		return
	}
	// The first rejection counts, unless it had no known reason and this one says something.
	if s.rejection == nil || s.rejection.Reason == rejection.Unknown && hasWords(rejected) {
		rejected.ResponseID = cmp.Or(rejected.ResponseID, s.maker.ID)
		s.rejection = &rejected
	}
}

func (s *stream) stateAfterEnding(event responses.Event) state {
	switch {
	case !event.IsError():
		return ended
	case s.state.hasOutput():
		return erroredMidAnswer
	}
	return erroredAtStart
}

// rejectionIn reports whether a terminal event is a rejection, and which.
func rejectionIn(event responses.Event, wordings rejection.Wordings) (rejection.Rejection, bool) {
	rejected, failed := wordings.ClassifyEvent(event.Data)
	if !failed && event.IsError() {
		rejected = wordings.Classify(0, event.Data)
		failed = true
	}
	rejected.Status = http.StatusOK
	rejected.Event = cmp.Or(rejected.Event, event.Type)
	return rejected, failed
}

func hasWords(r rejection.Rejection) bool { return r.Message != "" || r.Code != "" }

// settled reports whether all is known of how the response ended. A failure
// with no words may be followed by an error event that has them.
func (s *stream) settled() bool {
	return s.state == ended && (s.rejection == nil || hasWords(*s.rejection) || s.rejection.Reason != rejection.Unknown)
}

func (s *stream) undecided() bool { return s.state == waiting || s.state == opened }

// hold keeps events back until the model begins to answer, the response fails,
// or the limit has passed.
func (s *stream) hold(limit time.Duration) error {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	size := 0
	for s.err == nil && s.slowRead == nil && !s.state.hasOutput() && !s.settled() && size < maxHeld {
		if event, ok := s.next(timer.C); ok {
			s.held = append(s.held, responses.Event{Raw: bytes.Clone(event.Raw), Data: bytes.Clone(event.Data), Type: event.Type})
			size += len(event.Raw)
		}
	}
	if s.err != nil && size == 0 && !s.verbatim {
		return s.whyBroken()
	}
	return nil
}

// whyBroken returns why a stream that has no more events is not whole.
func (s *stream) whyBroken() error {
	switch {
	case errors.Is(s.err, responses.ErrEventTooLarge):
		return apierror.EventTooLarge
	case errors.As(s.err, new(*apierror.Error)), errors.Is(s.err, transport.ErrClientLeft):
		return s.err
	}
	return apierror.StreamCut
}
