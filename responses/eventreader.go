package responses

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tidwall/gjson"
)

// MaxEventSize is the most that one stream event may hold.
const MaxEventSize = 32 << 20

// ErrEventTooLarge is returned for an event over MaxEventSize.
var ErrEventTooLarge = fmt.Errorf("a stream event is over %d MiB", MaxEventSize>>20)

// An Event is one whole server-sent event.
type Event struct {
	Raw  []byte // as it arrived, with its blank line
	Data []byte // its data lines, joined; empty for a comment
	Name []byte // the value of its event line, if any
	Type string // the data's type, or else the event's name
}

// Terminal reports whether the event ends a response, well or badly.
func (e Event) Terminal() bool {
	switch e.Type {
	case EventCompleted, EventIncomplete, EventFailed, "response.done", "response.cancelled":
		return true
	}
	return e.IsError()
}

// IsError reports whether the event is an error alone, which response.failed may follow.
func (e Event) IsError() bool { return e.Type == EventError || e.Type == "response.error" }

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
	end     int  // the end of a whole event that was found; 0 if none
	err     error
}

const eventBuffer = 2 << 10

// NewEventReader reads events from source.
func NewEventReader(source io.Reader) *EventReader { return &EventReader{source: source} }

// Next returns the next event, which is valid until the following call. Half
// an event is never returned: the stream then ends in io.ErrUnexpectedEOF.
func (r *EventReader) Next() (Event, error) {
	for !r.Ready() {
		if r.err != nil {
			return r.finalEvent()
		}
		r.fill()
	}
	raw := r.buf[r.start:r.end]
	r.start = r.end
	r.end = 0
	return parseEvent(raw), nil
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
		length, width := lineEnd(r.buf[r.seen:])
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
func lineEnd(text []byte) (length, width int) {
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
	switch {
	case len(unread) > MaxEventSize:
		r.err = ErrEventTooLarge
		return
	case len(unread) == 0 && cap(r.buf) > 4*eventBuffer || r.buf == nil:
		r.buf = make([]byte, 0, eventBuffer) // an open stream does not keep its largest event's memory
	case len(unread) > cap(r.buf)/2 && len(r.buf) == cap(r.buf):
		r.buf = append(make([]byte, 0, min(4*cap(r.buf), MaxEventSize+1)), unread...)
	case r.start > 0:
		r.buf = append(r.buf[:0], unread...)
	}
	r.line -= r.start
	r.seen -= r.start
	r.start = 0
	n, err := r.source.Read(r.buf[len(r.buf):cap(r.buf)])
	r.buf = r.buf[:len(r.buf)+n]
	r.err = err
}

// finalEvent handles what is left when the stream ends. Some servers leave out the
// blank line after their final event; it counts if its JSON is whole.
func (r *EventReader) finalEvent() (Event, error) {
	rest := r.buf[r.start:]
	if len(rest) == 0 || !errors.Is(r.err, io.EOF) {
		return Event{}, r.err
	}
	event := parseEvent(rest)
	if len(event.Data) == 0 && len(bytes.TrimSpace(rest)) == 0 || string(event.Data) == "[DONE]" {
		r.start = len(r.buf)
		return event, nil
	}
	if _, err := ParseValue(string(event.Data)); err == nil && event.Terminal() {
		r.start = len(r.buf)
		if !r.Verbatim {
			event.Raw = slices.Concat(rest, []byte("\n\n"))
		}
		return event, nil
	}
	r.err = io.ErrUnexpectedEOF
	return Event{}, r.err
}

func parseEvent(raw []byte) Event {
	event := Event{Raw: raw}
	hasData := false
	for rest := bytes.TrimPrefix(raw, []byte("\ufeff")); len(rest) > 0; {
		length, width := lineEnd(rest)
		key, value, _ := bytes.Cut(rest[:length], []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		rest = rest[length+width:]
		switch string(key) {
		case "event":
			event.Name = value
		case "data":
			if hasData {
				event.Data = append(append(event.Data, '\n'), value...)
			} else {
				event.Data = slices.Clip(value) // so that appending copies, and leaves Raw alone
			}
			hasData = true
		}
	}
	event.Type = gjson.GetBytes(event.Data, "type").Str
	if event.Type == "" {
		event.Type = string(event.Name)
	}
	if event.Type == "" && gjson.GetBytes(event.Data, "error").Type > gjson.Number {
		event.Type = EventError // a bare error envelope
	}
	return event
}
