package reply

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// An sseWriter writes a stream to an HTTP client.
type sseWriter struct {
	to      io.Writer
	pending transport.Batch
	ending  maker // goes on from what the client has seen
	opened  bool
	ended   bool
}

// WriteSSE writes the reply's events until the stream is over. Those that arrive
// together are written together. After an error, the client's connection must be aborted.
func (r *Reply) WriteSSE(to io.Writer) error {
	w := &sseWriter{to: to, ending: maker{model: r.Model}}
	source := r.Events()
	for {
		event, err := source.Next()
		if err != nil {
			return w.finish(err, r.Verbatim || r.Resumable)
		}
		if event != nil {
			w.add(event)
		}
		if event != nil && !w.pending.IsFull() {
			continue
		}
		if err := w.flush(); err != nil {
			return err
		}
	}
}

func (w *sseWriter) add(event *responses.Event) {
	w.pending.Add(event.AppendSSE)
	if event.Type == "" {
		return
	}
	w.ending.sequence++
	w.opened = w.opened || strings.HasPrefix(event.Type, "response.") && !event.IsBookkeeping()
	w.ended = w.ended || event.IsFinal()
	if w.ending.id == "" && event.IsOpening() {
		w.ending.id = ResponseID(event)
	}
}

// ResponseID returns the id of the response that an event holds, or "".
func ResponseID(event *responses.Event) string {
	if response := event.In("response"); response != nil {
		return strings.Clone(response.Get("id").Str())
	}
	return ""
}

func (w *sseWriter) flush() error {
	defer w.pending.Reset()
	if len(w.pending.Bytes()) == 0 {
		return nil
	}
	if _, err := w.to.Write(w.pending.Bytes()); err != nil {
		return transport.ErrClientLeft
	}
	return nil
}

// finish makes sure that a broken stream never ends cleanly. After a clean
// end in the middle of a call's arguments, pi runs the half call and LangChain
// returns it. An error event, response.failed and an aborted connection together
// stop every client that was tried.
func (w *sseWriter) finish(cause error, addsNothing bool) error {
	failure, failed := errors.AsType[*Failure](cause)
	switch {
	case errors.Is(cause, io.EOF):
		cause = nil
	case addsNothing || w.ended || errors.Is(cause, transport.ErrClientLeft):
	case failed && failure.needsNoMore():
	case failed:
		w.fail(failure.wire, failure.Told)
	case errors.Is(cause, apierror.PreviousResponseNotFound):
		w.fail(apierror.Of(cause).Wire(), false) // a retry would meet it again
	default:
		// pi retries only if the message says "server error".
		w.fail(apierror.StreamBroke.With(apierror.Of(cause)).Wire(), false)
	}
	if failed && !failure.MidAnswer {
		cause = nil // the request was refused, and nothing was cut
	}
	return cmp.Or(w.flush(), cause)
}

// fail ends with response.failed, since Codex reads a failure from no other event.
func (w *sseWriter) fail(e responses.Error, told bool) {
	var events []*responses.Event
	if !w.opened && !told {
		events = w.ending.opening()
	}
	if !told {
		events = append(events, w.ending.errorEvent(e))
	}
	for _, event := range append(events, w.ending.failed(e)) {
		w.pending.Add(event.AppendSSE)
	}
}
