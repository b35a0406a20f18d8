package proxy

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/responses"
)

// A stream's opening is held back, since a rejection can follow it and a retry
// is possible only while the client has seen nothing.
const (
	holdFor       = 2 * time.Second
	holdLongerFor = 20 * time.Second // where the provider is known to reject later
	maxHeld       = 4 << 20
	maxBatch      = 32 << 10 // events that arrived together are written together, up to this
)

var errStreamCut = &relay.Fault{Status: http.StatusBadGateway, Code: "stream_cut", Message: "The upstream's stream ended before the response did."}

// A stream is a provider's event stream, and what it has shown so far.
type stream struct {
	events     *responses.EventReader
	pending    chan readResult // a read that outlasted the hold
	background bool
	overstate  bool   // see overstated
	out        []byte // whole events that the client has yet to get
	err        error  // why there are no more

	maker     responses.EventMaker // continues the provider's numbering
	firstAt   time.Time
	opened    bool // response.created has come
	output    bool // the model has begun to answer
	billed    bool // that, or usage was reported
	ended     bool // the response has ended, well or badly
	errored   bool // the last that was heard of it is an error event
	rejection *diagnostics.Rejection
	usage     responses.Usage
}

type readResult struct {
	event responses.Event
	err   error
}

func newStream(body io.Reader, want expectation) *stream {
	return &stream{events: responses.NewEventReader(body), background: want.background, overstate: want.overstate, maker: responses.EventMaker{Model: want.model}}
}

// step takes in the next event, or returns none when the stream ends or the timeout comes first.
func (s *stream) step(timeout <-chan time.Time) responses.Event {
	var next readResult
	if s.pending == nil && (timeout == nil || s.events.Ready()) {
		next.event, next.err = s.events.Next()
	} else {
		if s.pending == nil {
			s.pending = make(chan readResult, 1)
			go func(result chan<- readResult) {
				event, err := s.events.Next()
				result <- readResult{event, err}
			}(s.pending)
		}
		select {
		case next = <-s.pending:
			s.pending = nil
		case <-timeout:
			return responses.Event{}
		}
	}
	if s.err = next.err; s.err == nil {
		s.take(next.event)
	}
	return next.event
}

func (s *stream) take(event responses.Event) {
	if s.firstAt.IsZero() {
		s.firstAt = time.Now()
	}
	raw := event.Raw
	switch {
	case string(event.Data) == "[DONE]" && !s.ended && (!s.errored || s.output):
		return // a relay's last word when its own upstream dies; clients would read no further
	case event.Terminal():
		raw = s.takeEnding(event)
	case event.Type == responses.EventCreated || event.Type == responses.EventInProgress || event.Type == responses.EventQueued:
		if !s.opened {
			s.opened, s.maker.ID = true, gjson.GetBytes(event.Data, "response.id").Str
		}
	case strings.HasPrefix(event.Type, "response.") || event.Type == "" && len(event.Data) > 0 && !s.ended && !s.errored:
		s.output, s.billed, s.errored = true, true, false
	}
	if len(event.Data) > 0 {
		s.maker.Sequence++
	}
	s.out = append(s.out, raw...)
}

// takeEnding returns the event as the client is to get it.
func (s *stream) takeEnding(event responses.Event) []byte {
	s.errored = event.Type == responses.EventError
	s.ended = s.ended || !s.errored
	s.billed = s.billed || billed(event.Data)
	if usage := responses.ReadUsage(event.Data); usage != (responses.Usage{}) {
		s.usage = usage
	}
	if event.Type == responses.EventCompleted {
		s.rejection = nil // an earlier error did not stop it
		if s.overstate {
			return overstated(event)
		}
		return event.Raw
	}
	r, failed := diagnostics.ClassifyEvent(event.Data)
	if !failed && s.errored {
		r, failed = diagnostics.Classify(0, event.Data), true
	}
	if !failed {
		return event.Raw
	}
	if r.Status = http.StatusOK; s.rejection == nil || s.rejection.Reason == diagnostics.Unknown && r.Message+r.Code != "" {
		r.ResponseID, r.Event = cmp.Or(r.ResponseID, s.maker.ID), cmp.Or(r.Event, event.Type)
		s.rejection = &r
	}
	if r.Reason == diagnostics.ContextLengthExceeded {
		return overflowEvent(event, r)
	}
	return event.Raw
}

// billed reports whether a reply, or the response in an event, shows output or usage.
func billed(data []byte) bool {
	usage := responses.ReadUsage(data)
	return usage.Input+usage.Output > 0 || gjson.GetBytes(data, "response.output.0").Exists() || gjson.GetBytes(data, "output.0").Exists()
}

// settled reports whether all is known of how the response ended. A failure
// with no words may be followed by an error event that has them.
func (s *stream) settled() bool {
	return s.ended && (s.rejection == nil || s.rejection.Message+s.rejection.Code != "" || s.rejection.Reason != diagnostics.Unknown)
}

// undecided reports whether the provider has yet to show that it took the request.
func (s *stream) undecided() bool { return !s.output && !s.ended && !s.errored }

// hold reads until the model begins to answer or the response fails, within a limit.
func (s *stream) hold(limit time.Duration) error {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for s.err == nil && !s.output && !s.settled() && len(s.out) < maxHeld {
		if s.step(timer.C); s.pending != nil {
			break
		}
	}
	if s.err != nil && len(s.out) == 0 {
		return s.breakage()
	}
	return nil
}

// breakage returns why a stream that has no more events is not whole.
func (s *stream) breakage() error {
	switch {
	case errors.Is(s.err, responses.ErrEventTooLarge):
		return &relay.Fault{Status: http.StatusBadGateway, Code: "event_too_large", Message: "The upstream sent an event of over 32 MiB."}
	case errors.As(s.err, new(*relay.Fault)), errors.Is(s.err, relay.ErrClientLeft), errors.Is(s.err, relay.ErrShutdown):
		return s.err
	}
	return errStreamCut
}

// copyTo forwards whole events as they arrive, and calls ending just before the
// client can know that the response has ended. An error means that the
// connection must be aborted.
func (s *stream) copyTo(w io.Writer, ending func()) error {
	for told := false; ; s.step(nil) {
		if s.pending == nil && s.err == nil && len(s.out) < maxBatch && s.events.Ready() {
			continue
		}
		if !told && (s.settled() || s.err != nil) {
			told = true
			ending()
		}
		if _, err := w.Write(s.out); err != nil {
			return relay.ErrClientLeft
		}
		if s.out = s.out[:0]; cap(s.out) > 4<<10 {
			s.out = nil
		}
		if s.err != nil {
			return s.end(w)
		}
	}
}

// end makes sure that a broken stream never ends cleanly: after a clean end in
// the middle of a call's arguments, some clients run the half call. An error
// event, response.failed and an aborted connection together stop them all.
func (s *stream) end(w io.Writer) error {
	overflowed := s.errored && s.rejection.Reason == diagnostics.ContextLengthExceeded
	if s.ended || s.errored && !s.output && !overflowed {
		return nil
	}
	cause := s.breakage()
	if s.background || errors.Is(cause, relay.ErrClientLeft) {
		return cause
	}
	var events string
	if s.maker.CreatedAt = time.Now().Unix(); s.maker.ID == "" {
		s.maker.ID = "resp_turnmend" + rand.Text()
	}
	if !s.opened && !s.output && !s.errored {
		events = s.maker.Opening()
	}
	if s.errored { // some clients hear of a failure only from response.failed
		events += s.maker.Failed(wireError(*s.rejection))
	} else {
		// Some clients retry only on these two words.
		events += s.maker.Failure(responses.Error{Type: "server_error", Code: "server_error", Message: "turnmend: server error. " + faultOf(cause).Message})
	}
	if _, err := io.WriteString(w, events); err == nil && s.errored && !s.output {
		return nil
	}
	return cause
}
