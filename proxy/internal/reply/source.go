package reply

import (
	"errors"
	"io"

	"github.com/turnmend/turnmend/responses"
)

// A Source is the events of one response.
type Source interface {
	// Next returns the next event, which is valid until the following call. It
	// returns neither an event nor an error before it waits, so that a writer can
	// flush. After a whole response the error is io.EOF. A [*Failure] is an error
	// that the response ended in, and any other has broken it off.
	Next() (*responses.Event, error)
}

// An Origin is where a stream's events come from: a provider, or work of ours.
type Origin interface {
	Source
	Progress() Progress
	Close()
}

// An Editor changes a reply on its way to the client.
type Editor interface {
	// EditEvent calls emit for each event that takes the place of one: never to
	// drop it, more than once to add some. An error breaks the stream off.
	EditEvent(event *responses.Event, emit func(*responses.Event)) error
	// EditBody changes the body of a Whole reply.
	EditBody(whole *Reply, body *responses.Object)
}

// edited is a Source that is wrapped by an Editor.
type edited struct {
	source Source
	editor Editor
	emit   func(*responses.Event)
	queue  []*responses.Event
	taken  int
}

func wrap(source Source, editor Editor) *edited {
	e := &edited{source: source, editor: editor}
	e.emit = func(event *responses.Event) { e.queue = append(e.queue, event) }
	return e
}

func (e *edited) Next() (*responses.Event, error) {
	for e.taken == len(e.queue) {
		e.queue = e.queue[:0]
		e.taken = 0
		event, err := e.source.Next()
		if event == nil {
			return nil, err
		}
		if err := e.editor.EditEvent(event, e.emit); err != nil {
			return nil, err
		}
	}
	event := e.queue[e.taken]
	e.queue[e.taken] = nil
	e.taken++
	return event, nil
}

// Events returns the reply as its client is to get it. Call it once. A reply
// that is no stream gives the events of its response, or else its Failure.
func (r *Reply) Events() Source {
	if r.Form != Stream {
		return r.bodyAsEvents()
	}
	var source Source = r.Origin
	for _, editor := range r.editors {
		source = wrap(source, editor)
	}
	d := &delivery{reply: r}
	if r.needsTruth && r.truth == nil {
		d.witness = newWitness()
		r.truth = &d.witness.truth
		source = wrap(source, d.witness)
	}
	d.source = source
	return d
}

// A delivery is the outermost Source. It tells the reply's listeners of the end.
type delivery struct {
	reply   *Reply
	source  Source
	witness *witness         // nil if the final event is the truth
	final   *responses.Event // waits for a flush
	ended   bool
}

func (d *delivery) Next() (*responses.Event, error) {
	if final := d.final; final != nil {
		d.final = nil
		d.end(final)
		return final, nil
	}
	event, err := d.source.Next()
	switch {
	case err != nil:
		return nil, d.stop(err)
	case event == nil || !event.IsFinal():
	case d.reply.needsTruth: // a listener may wait for a store, and the deltas must not
		d.final = event
		return nil, nil
	default:
		d.end(event)
	}
	return event, nil
}

func (d *delivery) end(final *responses.Event) {
	d.ended = true
	end := d.reply.endSoFar()
	if !end.Settled {
		return // the words of its error may follow
	}
	if d.witness != nil {
		final = d.witness.final
	}
	if d.reply.needsTruth && !hasFailed(end.Rejection) && !d.reply.truth.lost {
		end.Response = final.In("response")
	}
	d.reply.notify(end)
}

func (d *delivery) stop(err error) error {
	_, failed := errors.AsType[*Failure](err)
	if d.ended || failed || errors.Is(err, io.EOF) {
		d.reply.endIn(nil)
	} else {
		d.reply.endIn(err)
	}
	return err
}

// A list is a Source of events that are all known, and the error that follows them.
type list struct {
	events []*responses.Event
	err    error
}

func (l *list) Next() (*responses.Event, error) {
	if len(l.events) == 0 {
		return nil, l.err
	}
	event := l.events[0]
	l.events = l.events[1:]
	return event, nil
}
