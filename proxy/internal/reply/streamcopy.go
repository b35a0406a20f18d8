package reply

import (
	"errors"
	"time"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

func (s *stream) hasEvents() bool { return len(s.held) > 0 }

func (s *stream) close() {}

// copyTo forwards whole events as they arrive. Those that arrive together are written together.
func (s *stream) copyTo(out *output) error {
	for _, event := range s.held {
		s.pass(event, out)
	}
	s.held = nil
	for s.err == nil {
		if s.settled() {
			out.end(s.end())
		}
		if !s.ready() || out.full() {
			if err := out.flush(); err != nil {
				return err
			}
		}
		if event, ok := s.next(nil); ok {
			s.pass(event, out)
		}
	}
	if s.verbatim {
		return s.copyRest(out)
	}
	out.end(s.end())
	if err := out.flush(); err != nil {
		return err
	}
	return s.writeEnding(out)
}

// pass gives an event to the editors. If one stops the stream, the client has not seen it end.
func (s *stream) pass(event responses.Event, out *output) {
	if out.stopped != nil {
		return
	}
	out.add(event)
	if out.stopped != nil {
		s.err = out.stopped
		s.state = answering
	}
}

func (s *stream) end() End {
	end := End{FirstAt: s.firstAt, Usage: s.usage, RanHostedTool: s.hosted, Rejection: s.rejection, Billed: s.billed, Undecided: s.undecided()}
	if s.state != ended && s.rejection == nil {
		end.Err = s.whyBroken()
		end.Broken = true
	}
	return end
}

// writeEnding makes sure that a broken stream never ends cleanly. After a clean
// end in the middle of a call's arguments, pi runs the half call and LangChain
// returns it. An error event, response.failed and an aborted connection together
// stop every client that was tried.
func (s *stream) writeEnding(out *output) error {
	if s.state == ended || s.state == erroredAtStart && !isOverflow(s.rejection) {
		return nil
	}
	cause := s.whyBroken()
	if s.background || errors.Is(cause, transport.ErrClientLeft) {
		return cause
	}
	s.maker.CreatedAt = time.Now().Unix()
	if s.maker.ID == "" {
		s.maker.ID = newResponseID()
	}
	if s.state == waiting {
		out.addText(s.maker.Opening())
	}
	if s.state.errored() {
		out.addText(s.maker.Failed(wireError(*s.rejection))) // Codex reads a failure only from response.failed
	} else {
		// pi retries only if the message says "server error".
		out.addText(s.maker.Failure(responses.Error{Type: "server_error", Code: "server_error", Message: "turnmend: server error. " + apierror.Of(cause).Message}))
	}
	err := out.flush()
	if err == nil && s.state == erroredAtStart {
		return nil // the provider refused the request, and nothing was cut
	}
	return cause
}
