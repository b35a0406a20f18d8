package reply

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// keepaliveEvery is well inside the idle timeouts of clients and load balancers.
const keepaliveEvery = 5 * time.Second

// Work makes a reply, and may take long over it.
type Work func(context.Context) (*Reply, error)

// A later is the Origin of a stream that keeps its client waiting until some work is done.
type later struct {
	first     []*responses.Event
	keepalive func() *responses.Event
	events    func(result *Reply) Source

	cancel context.CancelFunc
	done   chan struct{} // closed once result and err are set
	result *Reply
	err    error

	flushed bool
	source  Source // of the result; nil until the work is done
}

// patience is how long a client is left with no headers. What is ready by then keeps its status and its headers.
const patience = 10 * time.Second

// Later runs work for a client that has asked for a stream, and keeps that
// client waiting if the work takes long. Before a response has begun, some
// clients take only comments, and Codex heeds only events.
func Later(ctx context.Context, model string, withEvents bool, work Work) (*Reply, error) {
	l := begin(ctx, work)
	if l.wait(patience) {
		return l.result, l.err // a stream still needs ctx, which ends with its parent
	}
	l.keepalive = func() *responses.Event {
		if withEvents {
			return responses.NewEvent(responses.EventKeepalive)
		}
		return &responses.Event{Wire: []byte(": waiting\n\n")}
	}
	l.first = []*responses.Event{l.keepalive()}
	l.events = (*Reply).Events
	return l.reply(model), nil
}

func begin(ctx context.Context, work Work) *later {
	ctx, cancel := context.WithCancel(ctx)
	l := &later{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(l.done)
		l.result, l.err = work(ctx)
	}()
	return l
}

func (l *later) reply(model string) *Reply {
	header := http.Header{"Content-Type": {"text/event-stream"}, "Cache-Control": {"no-cache"}}
	return &Reply{Form: Stream, Status: http.StatusOK, Header: header, Origin: l, Model: model}
}

// wait reports whether the work ended within a limit.
func (l *later) wait(limit time.Duration) bool {
	select {
	case <-l.done:
		return true
	case <-time.After(limit):
		return false
	}
}

func (l *later) Next() (*responses.Event, error) {
	if len(l.first) > 0 {
		event := l.first[0]
		l.first = l.first[1:]
		return event, nil
	}
	if l.source != nil {
		return l.source.Next()
	}
	l.flushed = !l.flushed
	if l.flushed {
		return nil, nil
	}
	if !l.wait(keepaliveEvery) {
		return l.keepalive(), nil
	}
	switch {
	case errors.Is(l.err, transport.ErrClientLeft):
		l.source = &list{err: l.err}
	case l.err != nil:
		l.source = &list{err: FailureOf(l.err)}
	default:
		l.source = l.events(l.result)
	}
	return l.source.Next()
}

func (l *later) Progress() Progress {
	if l.source == nil {
		return Progress{}
	}
	if l.err != nil {
		return Progress{Err: l.err, Settled: true}
	}
	progress := l.result.endSoFar().Progress
	progress.Settled = progress.Settled || l.result.Form != Stream
	return progress
}

func (l *later) Close() {
	l.cancel()
	<-l.done
	if l.result != nil {
		l.result.Close()
	}
}
