package chatreply

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// maxIdleBuffer is the most that a waiting stream keeps of the room for its events.
const maxIdleBuffer = 8 << 10

// A Stream reads as the Responses events for a stream of chunks. One that is
// cut has no final event, and ends in an error other than io.EOF.
type Stream struct {
	answer answer
	chunks *responses.EventReader
	taken  int   // of the answer's events, in bytes
	ended  bool  // the final event is written
	err    error // follows the events
}

// NewStream translates the body of a streamed reply.
func NewStream(body io.Reader, source Source) *Stream {
	terminated := io.MultiReader(body, strings.NewReader("\n\n")) // the last chunk may lack its blank line
	return &Stream{answer: answer{Source: source}, chunks: responses.NewEventReader(terminated)}
}

// AwaitsUsage reports whether a finish_reason has come, and the stream is being
// read on only for what may follow it. If that read fails, the reply is still whole.
func (s *Stream) AwaitsUsage() bool { return s.answer.finish != "" && !s.ended }

// Read waits for one chunk at most, so it may return nothing.
func (s *Stream) Read(p []byte) (int, error) {
	e := &s.answer.events
	if s.taken == len(e.wire) && s.err == nil {
		s.taken = 0
		e.wire = e.wire[:0]
		if cap(e.wire) > maxIdleBuffer && !s.chunks.Ready() {
			e.wire = nil
		}
		s.err = s.next()
		for s.err == nil && len(e.wire) < len(p) && s.chunks.Ready() {
			s.err = s.next()
		}
	}
	n := copy(p, e.wire[s.taken:])
	s.taken += n
	if s.taken < len(e.wire) {
		return n, nil
	}
	return n, s.err
}

// next translates one chunk. After the end it only reads, so that the connection can be used again.
func (s *Stream) next() error {
	a := &s.answer
	event, err := s.chunks.Next()
	if s.ended {
		return err
	}
	if err != nil {
		return cmp.Or(s.stop(err), io.EOF)
	}
	data := bytes.TrimSpace(event.Data)
	switch {
	case string(data) == "[DONE]":
		return s.stop(io.EOF)
	case len(data) == 0 || event.Type == "ping" || event.Type == responses.EventKeepalive:
		s.keepAlive(event)
		return nil
	case !event.IsJSON():
		a.begin("")
		a.error = cmp.Or(errorIn(first(responses.Read(string(data))), responses.Value{}), serverError("The upstream sent a chunk that is not JSON."))
	default:
		if err := a.take(event); err != nil {
			return err
		}
	}
	if a.error == "" && event.IsError() && !event.Get("choices").Exists() {
		a.error = errorObject(event, responses.Value{})
	}
	if a.error != "" {
		return s.stop(io.EOF)
	}
	return nil
}

// keepAlive passes a sign of life on.
func (s *Stream) keepAlive(event *responses.Event) {
	if e := &s.answer.events; len(bytes.TrimSpace(event.Wire)) > 0 {
		e.wire = append(e.wire, ": keep-alive\n\n"...)
	}
}

// stop ends the reply, for which no more chunks count.
func (s *Stream) stop(cause error) error {
	s.ended = true
	isCut := s.answer.finish == "" && s.answer.error == ""
	if isCut && errors.Is(cause, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	if isCut || errors.Is(cause, responses.ErrEventTooLarge) {
		return cause
	}
	_, err := s.answer.end()
	return err
}
