package websocket

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// A Response is the frames that answer one message. Nothing follows its last.
type Response struct {
	conn *transport.WebSocket
	lane string
	over chan struct{} // closed when the lane's next response may begin

	naming    sync.Mutex              // apart from writing, which a slow client can hold up
	id        string                  // "" until the client knows it, and after an interrupt
	interrupt context.CancelCauseFunc // of the response's context

	writing  sync.Mutex
	finished bool
	frames   transport.Batch // that have yet to be written
	ends     []int           // of each of those
	silence  *time.Timer     // sends a keepalive event; may be nil
	interval time.Duration
}

func newResponse(conn *transport.WebSocket, lane string) *Response {
	return &Response{conn: conn, lane: lane, over: make(chan struct{})}
}

// Deliver sends a reply. Our headers, and some of the provider's, go in its
// first event and in an error frame. Either the last frame is response.completed,
// response.incomplete or response.failed, or else it is an error.
func (r *Response) Deliver(answer *reply.Reply, ours http.Header) {
	headers := shownHeaders(answer.Header, ours)
	if answer.Status == http.StatusOK {
		for _, event := range codexEvents(answer.Header) {
			_ = r.send(event, false) // if the client has left, the next frame fails too
		}
	}
	answer.Edit(onlyReadable{})
	if err := r.sendAll(answer.Events(), headers); !errors.Is(err, io.EOF) {
		r.sendFailure(reply.FailureOf(err), headers)
	}
}

// sendAll reads a source to its end, since only then can the provider's connection
// be used again. Events that arrive together are written together.
func (r *Response) sendAll(source reply.Source, headers frameHeaders) error {
	id := ""
	for {
		event, err := source.Next()
		if err != nil {
			_ = r.flush() // if the client has left, the next frame fails too
			return err
		}
		if event == nil {
			if err := r.flush(); err != nil {
				return err
			}
			continue
		}
		if headers != nil && !event.Get("headers").Exists() {
			event.Raw("headers", headers.JSON())
			headers = nil
		}
		if id == "" {
			id = reply.ResponseID(event)
			r.name(id)
		}
		if reply.IsInterruption(event) {
			_ = r.send(responses.NewEvent("response.interrupt.accepted").Str("response_id", id), false)
		}
		if err := r.queue(event, event.IsFinal()); err != nil {
			return err
		}
	}
}

// Fail sends an error of ours, with our headers.
func (r *Response) Fail(fault *apierror.Error, ours http.Header) {
	r.sendFailure(reply.FailureOf(fault), shownHeaders(nil, ours))
}

func (r *Response) sendFailure(failure *reply.Failure, headers frameHeaders) {
	if failure.RetryAfter > 0 {
		headers["retry-after"] = strconv.Itoa(failure.RetryAfter)
	}
	// Codex ignores an error that has no status, and then waits for minutes.
	frame := responses.NewEvent(responses.EventError).Int("status", failure.Status).Raw("error", failure.Object().String()).Raw("headers", headers.JSON())
	_ = r.send(frame, true) // a client that has left needs no error
}

// declineSteering gives a steer back, since the client takes the user's words from there.
func (r *Response) declineSteering(steer string) {
	failure := apierror.SteeringNotSupported.Wire().Object().String()
	frame := responses.NewEvent("response.steer.failed").Int("sequence_number", 0).Raw("steer", steer).Raw("error", failure)
	_ = r.send(frame.Str("previous_response_id", responses.Read(steer).Get("previous_response_id").Str()), true)
}

func (r *Response) name(id string) {
	r.naming.Lock()
	defer r.naming.Unlock()
	r.id = id
}

func (r *Response) interruptIfNamed(id string) {
	r.naming.Lock()
	defer r.naming.Unlock()
	if id != "" && id == r.id {
		r.id = ""
		r.interrupt(reply.ErrInterrupted)
	}
}

// keepAlive sends an event whenever the response has been silent for an
// interval. Pings would not do: they do not reset Codex's idle timer.
func (r *Response) keepAlive(interval time.Duration) {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.interval = interval
	r.silence = time.AfterFunc(interval, func() { _ = r.send(responses.NewEvent(responses.EventKeepalive), false) })
}

// finish ends the response with no frame.
func (r *Response) finish() {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.finished = true
}

func (r *Response) send(event *responses.Event, last bool) error {
	if err := r.queue(event, last); err != nil {
		return err
	}
	return r.flush()
}

// queue leaves a frame for the next flush, unless it is the last or enough are waiting.
func (r *Response) queue(event *responses.Event, last bool) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.finished {
		return nil
	}
	r.finished = last
	if r.lane != "" {
		event.Str("stream_id", r.lane)
	}
	r.frames.Add(func(out []byte) []byte { return appendFrame(out, event) })
	r.ends = append(r.ends, len(r.frames.Bytes()))
	if last || r.frames.IsFull() {
		return r.writeQueued()
	}
	return nil
}

func appendFrame(out []byte, event *responses.Event) []byte {
	start := len(out)
	out = event.AppendJSON(out)
	if frame := out[start:]; !utf8.Valid(frame) { // a client must drop the socket for that
		return append(out[:start], bytes.ToValidUTF8(frame, []byte("\uFFFD"))...)
	}
	return out
}

func (r *Response) flush() error {
	r.writing.Lock()
	defer r.writing.Unlock()
	return r.writeQueued()
}

// writeQueued needs the writing lock.
func (r *Response) writeQueued() error {
	if len(r.ends) == 0 {
		return nil
	}
	err := r.conn.Write(r.frames.Bytes(), r.ends)
	r.frames.Reset()
	r.ends = r.ends[:0]
	if r.silence != nil && r.finished {
		r.silence.Stop()
	} else if r.silence != nil {
		r.silence.Reset(r.interval)
	}
	return err
}
