// Package websocket speaks the Responses protocol over a client's WebSocket:
// messages, lanes, error frames, keep-alives and limits. What a response says
// is up to a [Handler]. docs/clients.md describes the protocol.
package websocket

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// The limits of one socket. The first two are OpenAI's.
const (
	maxLanes   = 32 // named ones, in the socket's life
	maxRunning = 16
	maxOpen    = 128 // responses that run or wait
)

// What every proxy uses for the times in its Options.
const (
	// DefaultIdle is long, since the Agents SDK cannot go on with a chain on a new socket.
	DefaultIdle = time.Hour
	// DefaultKeepAlive is well inside the 60 s after which nginx cuts a silent socket.
	DefaultKeepAlive = 15 * time.Second
)

// A Handler answers the messages of one socket.
type Handler interface {
	// Parse indexes a message.
	Parse(*transport.Body) (*responses.Request, error)
	// Respond answers a response.create, with Deliver or Fail. Calls for different lanes overlap.
	Respond(context.Context, *Message, *Response)
	// Refuse answers, with Fail, a message that cannot be served.
	Refuse(*apierror.Error, *Response)
}

// Options are the limits that a caller chooses.
type Options struct {
	Budget     *transport.Budget
	MaxMessage int
	Idle       time.Duration // with no response open, until the socket is closed
	KeepAlive  time.Duration // between pings, and between the keepalive events of a silent response
}

// A session is one socket while it is served. Only the goroutine of Serve uses its fields, unless they say otherwise.
type session struct {
	call    *transport.Call
	conn    *transport.WebSocket
	handler Handler
	options Options

	lanes    map[string]*Response // the last of each
	open     map[*Response]bool
	draining bool

	running chan struct{}  // holds a token for each response that runs
	ended   chan *Response // from the responses' goroutines
}

// Serve answers a socket's messages until the client leaves, a limit is passed
// or the server has drained. It closes the socket, and returns when no call of
// the handler is left.
func Serve(call *transport.Call, conn *transport.WebSocket, handler Handler, options Options) {
	s := &session{
		call: call, conn: conn, handler: handler, options: options,
		lanes: map[string]*Response{}, open: map[*Response]bool{},
		running: make(chan struct{}, maxRunning), ended: make(chan *Response, maxOpen),
	}
	ctx, cancel := context.WithCancelCause(call.Context())
	incoming := make(chan received)
	call.Go(func() { s.read(incoming) })
	var pings sync.WaitGroup
	pingCtx, stopPings := context.WithCancel(context.Background())
	pings.Go(func() { s.ping(pingCtx) })

	code, reason := s.dispatch(ctx, incoming)

	cancel(transport.ErrClientLeft)
	conn.Close(code, reason)
	stopPings()
	for r := range incoming {
		r.message.Release()
	}
	for range s.open {
		<-s.ended
	}
	pings.Wait()
}

// received is a message, or why no more can be read.
type received struct {
	message *Message
	err     error
}

// read goes on during a response, since that is also how pings get their pongs.
func (s *session) read(incoming chan<- received) {
	defer close(incoming)
	for {
		body, err := s.conn.Read(s.options.Budget, s.options.MaxMessage)
		if err != nil {
			incoming <- received{err: err}
			return
		}
		incoming <- received{message: readMessage(body, s.handler.Parse)}
	}
}

func (s *session) ping(ctx context.Context) {
	ticker := time.NewTicker(s.options.KeepAlive)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			pongCtx, cancel := context.WithTimeout(ctx, DefaultKeepAlive)
			s.conn.Ping(pongCtx)
			cancel()
		}
	}
}

// dispatch returns what to close the socket with.
func (s *session) dispatch(ctx context.Context, incoming <-chan received) (transport.CloseCode, string) {
	idle := time.NewTimer(s.options.Idle)
	defer idle.Stop()
	drain := s.call.Draining()
	for !s.draining || len(s.open) > 0 {
		select {
		case r, ok := <-incoming:
			if !ok || r.err != nil {
				return s.giveUp(r.err)
			}
			if len(s.open) == maxOpen {
				r.message.Release()
				return s.giveUp(apierror.TooManyResponses)
			}
			s.take(ctx, r.message)
		case response := <-s.ended:
			delete(s.open, response)
			idle.Reset(s.options.Idle)
		case <-drain:
			s.draining = true
			drain = nil
		case <-idle.C:
			if len(s.open) == 0 {
				return transport.GoingAway, "The socket was idle for too long."
			}
		}
	}
	return transport.GoingAway, "The proxy is shutting down."
}

// giveUp ends a socket whose next message cannot be taken. An error frame alone
// would not do, since it could not say which response it is about.
func (s *session) giveUp(err error) (transport.CloseCode, string) {
	fault, ok := errors.AsType[*apierror.Error](err)
	if !ok {
		return transport.GoingAway, ""
	}
	response := newResponse(s.conn, "")
	code := transport.TryAgainLater
	if fault.Status == http.StatusRequestEntityTooLarge {
		// On a bare 1009 Codex turns to HTTP at once. After a 413 it would try five more sockets.
		response.finish()
		code = transport.MessageTooBig
	}
	s.handler.Refuse(fault, response)
	return code, fault.Message
}

func (s *session) take(ctx context.Context, m *Message) {
	if m.fault == nil && m.kind == interrupt {
		for response := range s.open { // one that has just ended is no error
			response.interruptIfNamed(m.responseID)
		}
		m.Release()
		return
	}
	if _, known := s.lanes[m.lane]; !known && m.lane != "" && s.namedLanes() == maxLanes {
		m.fault = apierror.TooManyLanes
		s.start(ctx, m, nil)
		return
	}
	if m.fault != nil && m.kind != create || m.kind == steer {
		s.start(ctx, m, nil)
		return
	}
	if m.fault == nil && s.draining {
		m.fault = apierror.ShuttingDown
	}
	s.lanes[m.lane] = s.start(ctx, m, s.lanes[m.lane])
}

func (s *session) namedLanes() int {
	if s.lanes[""] != nil {
		return len(s.lanes) - 1
	}
	return len(s.lanes)
}

// start answers a message in a goroutine, once the response before it, if any, is over.
func (s *session) start(ctx context.Context, m *Message, before *Response) *Response {
	response := newResponse(s.conn, m.lane)
	ctx, response.interrupt = context.WithCancelCause(ctx)
	s.open[response] = true
	s.call.Go(func() {
		defer func() { s.ended <- response }()
		defer close(response.over)
		defer response.interrupt(nil)
		defer m.Release()
		defer response.Fail(apierror.InternalError, nil) // it is sent only after a panic
		if before != nil {
			<-before.over
		}
		s.answer(ctx, m, response)
	})
	return response
}

func (s *session) answer(ctx context.Context, m *Message, response *Response) {
	if m.fault != nil {
		s.handler.Refuse(m.fault, response)
		return
	}
	if m.kind == steer {
		response.declineSteering(m.steer)
		return
	}
	response.keepAlive(s.options.KeepAlive)
	s.running <- struct{}{}
	defer func() { <-s.running }()
	s.handler.Respond(ctx, m, response)
}
