package responses

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// MaxEventSize is the most that one stream event may hold.
const MaxEventSize = 32 << 20

// ErrEventTooLarge is returned for an event over MaxEventSize.
var ErrEventTooLarge = fmt.Errorf("a stream event is over %d MiB", MaxEventSize>>20)

// An EventReader splits a stream into whole events. Lines may end in LF, CRLF or CR.
type EventReader struct {
	// Verbatim leaves a last event without its blank line, if it came so.
	Verbatim bool

	source  io.Reader
	buf     []byte // buf[start:] is unread
	start   int
	line    int  // where the first unfinished line begins
	seen    int  // how far buf was searched for line ends
	afterCR bool // the last line ended in CR, so an LF may belong to it
	hasCR   bool // the stream has had one, so lines may end in it
	end     int  // the end of a whole event that was found; 0 if none
	err     error
	filled  bool // the last read took all the room, so more is probably waiting

	event Event
	index scanner
}

// A stream that waits has a small buffer, and one whose events come in bursts a larger one.
const (
	eventBuffer = 2 << 10
	burstBuffer = 32 << 10
)

// NewEventReader reads events from source.
func NewEventReader(source io.Reader) *EventReader { return &EventReader{source: source} }

// Next returns the next event, which is valid until the following call. Half
// an event is never returned: the stream then ends in io.ErrUnexpectedEOF.
func (r *EventReader) Next() (*Event, error) {
	for !r.Ready() {
		if r.err != nil {
			return r.finalEvent()
		}
		r.fill()
	}
	raw := r.buf[r.start:r.end]
	r.start = r.end
	r.end = 0
	return r.parse(raw), nil
}

// Rest returns all of the stream that Next has not returned.
func (r *EventReader) Rest() io.Reader {
	return io.MultiReader(bytes.NewReader(r.buf[r.start:]), r.source)
}

// Ready reports whether Next would return an event without reading.
func (r *EventReader) Ready() bool {
	for r.end == 0 && r.seen < len(r.buf) {
		if r.afterCR && r.buf[r.seen] == '\n' {
			r.seen++
			r.line++
		}
		r.afterCR = false
		if r.seen == len(r.buf) {
			break
		}
		length, width := lineEnd(r.buf[r.seen:], r.hasCR)
		if width == 0 {
			r.seen = len(r.buf)
			break
		}
		blank := r.seen+length == r.line
		r.seen += length + width
		r.line = r.seen
		r.afterCR = r.buf[r.seen-1] == '\r'
		if blank {
			r.end = r.seen
		}
	}
	return r.end != 0
}

// lineEnd returns the length of the first line and of its ending, 0 if it has none.
func lineEnd(text []byte, mayHaveCR bool) (length, width int) {
	if text[0] == '\n' {
		return 0, 1
	}
	if mayHaveCR {
		return anyLineEnd(text)
	}
	if at := bytes.IndexByte(text, '\n'); at >= 0 {
		return at, 1
	}
	return len(text), 0
}

func anyLineEnd(text []byte) (length, width int) {
	// Search a window at a time, so that a stream with only one of the two
	// endings is not searched to its end for the other on every line.
	for from := 0; from < len(text); from += 512 {
		window := text[from:min(from+512, len(text))]
		at := bytes.IndexByte(window, '\n')
		if at >= 0 {
			window = window[:at]
		}
		if cr := bytes.IndexByte(window, '\r'); cr >= 0 {
			at = cr
		}
		if at < 0 {
			continue
		}
		if bytes.HasPrefix(text[from+at:], []byte("\r\n")) {
			return from + at, 2
		}
		return from + at, 1
	}
	return len(text), 0
}

func (r *EventReader) fill() {
	unread := r.buf[r.start:]
	idle := len(unread) == 0 && !r.filled
	switch {
	case len(unread) > MaxEventSize:
		r.err = ErrEventTooLarge
		return
	case r.buf == nil || idle && cap(r.buf) > 4*eventBuffer: // an open stream does not keep its largest event's memory
		r.buf = make([]byte, 0, eventBuffer)
		r.event = Event{}
		r.index = scanner{}
	case r.filled && (len(unread) > cap(r.buf)/2 || cap(r.buf) < burstBuffer):
		r.buf = append(make([]byte, 0, min(4*cap(r.buf), MaxEventSize+1)), unread...)
	case r.start > 0:
		r.buf = append(r.buf[:0], unread...)
	}
	r.line -= r.start
	r.seen -= r.start
	r.start = 0
	n, err := r.source.Read(r.buf[len(r.buf):cap(r.buf)])
	r.hasCR = r.hasCR || bytes.IndexByte(r.buf[len(r.buf):len(r.buf)+n], '\r') >= 0
	r.buf = r.buf[:len(r.buf)+n]
	r.filled = len(r.buf) == cap(r.buf)
	r.err = err
}

// finalEvent handles what is left when the stream ends. Some servers leave out the
// blank line after their final event; it counts if its JSON is whole.
func (r *EventReader) finalEvent() (*Event, error) {
	rest := r.buf[r.start:]
	if len(rest) == 0 || !errors.Is(r.err, io.EOF) {
		return nil, r.err
	}
	event := r.parse(rest)
	if len(event.Data) == 0 && len(bytes.TrimSpace(rest)) == 0 || string(event.Data) == "[DONE]" {
		r.start = len(r.buf)
		return event, nil
	}
	if event.IsJSON() && (event.IsFinal() || event.IsError()) {
		r.start = len(r.buf)
		if !r.Verbatim {
			event.Wire = slices.Concat(rest, []byte("\n\n"))
		}
		return event, nil
	}
	r.err = io.ErrUnexpectedEOF
	return nil, r.err
}

// parse makes the reader's event of some whole lines. It reuses the memory of the one before.
func (r *EventReader) parse(wire []byte) *Event {
	e := &r.event
	e.split(wire, r.hasCR)
	clear(e.data.changes)
	e.data = Object{changes: e.data.changes[:0]}
	e.unscanned = &r.index
	if eventType := e.typeAsItCame(); eventType != e.Type {
		e.Type = strings.Clone(eventType)
	}
	return e
}

func (e *Event) typeAsItCame() string {
	if eventType := evidentType(view(e.Data)); eventType != "" {
		return eventType
	}
	eventType := e.Get("type").Str()
	if !e.data.base.Exists() { // a malformed event may still say what it was meant to be
		eventType = gjson.Get(view(e.Data), "type").Str
	}
	eventType = cmp.Or(eventType, view(e.Name))
	if bare := e.data.base; eventType == "" && !bare.Get("error").IsNull() && !bare.Get("error").IsFalse() {
		return EventError
	}
	return eventType
}

// evidentType returns the type of data that begins with it and cannot name another, or else "".
func evidentType(data string) string {
	rest, isFirst := strings.CutPrefix(data, `{"type":"`)
	end := strings.IndexByte(rest, '"')
	if !isFirst || end < 0 || strings.IndexByte(rest[:end], '\\') >= 0 {
		return ""
	}
	// A later key would win, and may be spelled with escapes. The search starts at its rarest letter.
	if strings.Contains(rest[end:], `ype"`) || strings.Contains(rest[end:], `\u00`) {
		return ""
	}
	return rest[:end]
}
