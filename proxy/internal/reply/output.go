package reply

import (
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

const (
	maxBatch      = 32 << 10 // bytes of events that are written together
	maxIdleBuffer = 4 << 10  // what an open stream keeps between writes
)

// An eventSource is where a Stream's events come from: a provider, or work of ours.
type eventSource interface {
	hasEvents() bool
	undecided() bool
	copyTo(*output) error
	close()
}

// HasEvents reports whether a Stream has events to write at once. If it has
// none, its headers should not wait for them.
func (r *Reply) HasEvents() bool { return r.events.hasEvents() }

// WriteEvents passes a Stream's events through the editors to w, until the
// stream is over. After an error, the client's connection must be aborted.
func (r *Reply) WriteEvents(w io.Writer) error { return r.events.copyTo(r.newOutput(w)) }

func (r *Reply) newOutput(w io.Writer) *output {
	out := &output{reply: r, w: w}
	out.add = out.buffer
	for _, editor := range slices.Backward(r.editors) {
		emit := out.add
		out.add = func(event responses.Event) {
			if err := editor.EditEvent(event, emit); err != nil {
				out.stopped = err
			}
		}
	}
	return out
}

// An output is the way from an eventSource to the client.
type output struct {
	reply   *Reply
	w       io.Writer
	add     func(responses.Event) // passes an event through the editors to buffer
	pending []byte
	final   []byte // the data of the last event, if that is a terminal one
	stopped error  // why an editor has stopped the stream, or nil
}

func (o *output) buffer(event responses.Event) {
	o.pending = append(o.pending, event.Raw...)
	o.final = nil
	if event.Terminal() {
		o.final = event.Data
	}
}

// addText adds events that we made, given as they are written on the wire.
func (o *output) addText(events string) {
	reader := responses.NewEventReader(strings.NewReader(events))
	for {
		event, err := reader.Next()
		if err != nil {
			return
		}
		o.add(event)
	}
}

func (o *output) full() bool { return len(o.pending) >= maxBatch }

func (o *output) flush() error {
	if len(o.pending) == 0 {
		return nil
	}
	if _, err := o.w.Write(o.pending); err != nil {
		return transport.ErrClientLeft
	}
	o.final = nil
	o.pending = o.pending[:0]
	if cap(o.pending) > maxIdleBuffer {
		o.pending = nil
	}
	return nil
}

// end tells the listeners, unless they were told already. Call it after adding
// the last event and before flushing it.
func (o *output) end(end End) {
	r := o.reply
	if len(r.listeners) == 0 {
		return
	}
	if end.Status == 0 {
		end.Status = r.Status
	}
	if response := gjson.GetBytes(o.final, "response"); response.IsObject() {
		end.Response = o.final[response.Index:][:len(response.Raw)]
	}
	end.Late = end.Rejection != nil && r.Rejection == nil && r.upstream != nil
	r.notify(end)
}
