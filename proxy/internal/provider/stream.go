package provider

import (
	"errors"
	"io"
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// A stream's opening is held back, since a rejection can follow it, and a
// resend is possible only while the client has seen nothing.
const (
	holdFor       = 2 * time.Second
	holdLongerFor = 20 * time.Second
	maxHeld       = 4 << 20
)

// How long a provider may take to end its body. A connection can be used again
// only if its body was read to the end, but some providers leave it open.
const (
	lingerAfterError = 2 * time.Second // response.failed may follow, or an error's words
	lingerAfterEnd   = 200 * time.Millisecond
)

// A stream is a provider's events, as a reply.Origin.
type stream struct {
	state
	want   Expected
	body   io.Closer
	abort  func() // ends a read
	reader *responses.EventReader

	held           []*responses.Event
	slowRead       chan readResult // a read that has outlasted the hold, or nil
	linger         *time.Timer     // nil until the response has ended or failed
	lingersBriefly bool
	rejected       bool      // before the stream was handed on
	told           bool      // a final event has been passed on
	flushed        bool      // Next has said that it will wait
	err            error     // why there are no more events
	rest           io.Reader // of a verbatim stream, after its last whole event
}

type readResult struct {
	event *responses.Event
	err   error
}

func newStream(body io.ReadCloser, abort func(), wordings rejection.Wordings, want Expected) *stream {
	var events io.Reader = body
	if want.Chat {
		events = newChatEvents(body, abort, want)
	}
	reader := responses.NewEventReader(events)
	reader.Verbatim = want.Verbatim
	return &stream{state: state{Progress: reply.Progress{Undecided: true}, wordings: wordings}, want: want, body: body, abort: abort, reader: reader}
}

// begin makes a reply of the stream.
func (s *stream) begin(r *reply.Reply) error {
	r.Form = reply.Stream
	r.Origin = s
	r.Rest = nil
	if s.want.Assemble {
		err := r.Assemble()
		r.Retriable = !r.Billed && !s.want.Background
		return err
	}
	if !s.want.Background {
		s.hold()
	}
	hasNothing := len(s.held) == 0 || errors.Is(s.err, apierror.EmptyReply)
	if s.err != nil && hasNothing && !s.want.Verbatim {
		return s.whyBroken()
	}
	s.rejected = s.Rejection != nil
	r.Progress = s.Progress()
	r.Retriable = s.rejected && !s.Billed
	return nil
}

// hold keeps events back until the model begins to answer, the response fails, or the time is up.
func (s *stream) hold() {
	limit := holdFor
	if s.want.RejectsLate {
		limit = holdLongerFor
	}
	var timeout <-chan time.Time
	if !s.want.HoldToEnd {
		timer := time.NewTimer(limit)
		defer timer.Stop()
		timeout = timer.C
	}
	for size := 0; size < maxHeld && s.isWorthHolding(); {
		result, arrived := s.readBefore(timeout)
		if !arrived {
			return
		}
		if event := s.take(result); event != nil {
			s.held = append(s.held, event.Clone())
			size += len(event.Wire)
		}
	}
}

func (s *stream) isWorthHolding() bool {
	return s.err == nil && !s.Settled && (s.want.HoldToEnd || !s.answering)
}

// readBefore starts a goroutine only if it may have to give up on the read.
func (s *stream) readBefore(timeout <-chan time.Time) (result readResult, arrived bool) {
	if timeout == nil || s.reader.Ready() {
		return s.read(), true
	}
	results := make(chan readResult, 1)
	go func() {
		event, err := s.reader.Next()
		results <- readResult{event, err}
	}()
	select {
	case result = <-results:
		return result, true
	case <-timeout:
		s.slowRead = results
		return result, false
	}
}

func (s *stream) read() readResult {
	if results := s.slowRead; results != nil {
		s.slowRead = nil
		return <-results
	}
	event, err := s.reader.Next()
	return readResult{event, err}
}

// take returns the event that a read gave, or nil if there is none for the client.
func (s *stream) take(result readResult) *responses.Event {
	event := result.event
	if s.err = result.err; s.err != nil {
		return nil
	}
	if s.want.NeedsSubstance && s.endsEmpty(event) {
		s.err = apierror.EmptyReply
		return nil
	}
	hadErrored := s.errored
	s.observe(event)
	if s.want.Verbatim {
		return event
	}
	s.limitLingering()
	switch {
	case isDoneMark(event) && !s.told:
		// A relay sends it when its own upstream dies. Clients would stop reading
		// there, and miss the error that we add.
		return nil
	case hadErrored && !s.told && event.Type != responses.EventFailed && !event.IsError():
		return nil
	}
	s.told = s.told || event.IsFinal()
	return event
}

func (s *stream) limitLingering() {
	if s.linger == nil && (s.errored || s.ended) {
		s.linger = time.AfterFunc(lingerAfterError, s.abort)
	}
	if s.Settled && !s.lingersBriefly {
		s.lingersBriefly = true
		s.linger.Reset(lingerAfterEnd)
	}
}

// Next implements reply.Source.
func (s *stream) Next() (*responses.Event, error) {
	if len(s.held) > 0 {
		event := s.held[0]
		s.held[0] = nil
		s.held = s.held[1:]
		return event, nil
	}
	for s.err == nil {
		mustWait := s.slowRead != nil || !s.reader.Ready()
		if mustWait && !s.flushed {
			s.flushed = true
			return nil, nil
		}
		s.flushed = false
		if event := s.take(s.read()); event != nil {
			return event, nil
		}
	}
	if s.want.Verbatim {
		return s.nextOfRest()
	}
	return s.ending()
}

// ending returns what follows the provider's last event.
func (s *stream) ending() (*responses.Event, error) {
	switch {
	case s.told:
		return nil, io.EOF
	case s.errored:
		failure := reply.Rejected(*s.Rejection, nil)
		failure.Told = true
		failure.MidAnswer = s.midAnswer
		return nil, failure
	case errors.Is(s.err, reply.ErrInterrupted):
		s.told = true
		s.Settled = true
		return reply.Interruption(s.id, s.want.Model, s.events), nil
	}
	return nil, s.whyBroken()
}

// nextOfRest ends a verbatim stream with what is no whole event: half of one, or
// all that follows one that is too large to read.
func (s *stream) nextOfRest() (*responses.Event, error) {
	if s.rest == nil {
		s.rest = s.reader.Rest()
	}
	s.flushed = !s.flushed
	if s.flushed {
		return nil, nil
	}
	piece := make([]byte, 32<<10)
	n, err := s.rest.Read(piece)
	if n > 0 || err == nil {
		return &responses.Event{Wire: piece[:n]}, nil
	}
	gotAll := errors.Is(err, io.EOF) && errors.Is(s.err, responses.ErrEventTooLarge)
	if !s.ended && s.Rejection == nil && !gotAll {
		s.Err = s.whyBroken()
		s.Broken = true
	}
	return nil, err
}

// whyBroken returns why a stream that has no more events is not whole.
func (s *stream) whyBroken() error {
	switch {
	case errors.Is(s.err, responses.ErrEventTooLarge):
		return apierror.EventTooLarge
	case errors.Is(s.err, apierror.UpstreamDropped): // it has answered, so its URL is right
		return apierror.StreamCut
	case errors.As(s.err, new(*apierror.Error)), errors.Is(s.err, transport.ErrClientLeft):
		return s.err
	}
	return apierror.StreamCut
}

// Progress implements reply.Origin.
func (s *stream) Progress() reply.Progress {
	progress := s.state.Progress
	progress.Late = progress.Rejection != nil && !s.rejected
	return progress
}

// Close implements reply.Origin.
func (s *stream) Close() {
	if s.linger != nil {
		s.linger.Stop()
	}
	_ = s.body.Close() // nothing more is wanted from it
}
