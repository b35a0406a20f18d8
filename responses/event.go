package responses

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// The event types that code refers to by name.
const (
	EventCreated    = "response.created"
	EventQueued     = "response.queued"
	EventInProgress = "response.in_progress"
	EventItemAdded  = "response.output_item.added"
	EventItemDone   = "response.output_item.done"
	EventCompleted  = "response.completed"
	EventIncomplete = "response.incomplete"
	EventFailed     = "response.failed"
	EventDone       = "response.done" // some servers' name for any of the last three
	EventCancelled  = "response.cancelled"
	EventError      = "error"
	EventKeepalive  = "keepalive"
)

// An Event is one whole server-sent event. Its data is indexed at most once. Edits are
// collected, and copied only when the event is written.
type Event struct {
	Type string // the data's type, or else the event's name
	// The event as it arrived. All three are empty for one that we made.
	Wire []byte // with its blank line
	Data []byte // its data lines, joined; empty for a comment
	Name []byte // the value of its event line, if any

	data Object
	// unscanned is the memory for the data's index, until something needs that.
	// Most events of a stream that is not edited are only passed on.
	unscanned *scanner
}

// object returns the data, indexed.
func (e *Event) object() *Object {
	if e.unscanned != nil {
		e.scan()
	}
	return &e.data
}

func (e *Event) scan() {
	e.data.base = e.unscanned.rescan(view(e.Data))
	e.unscanned = nil
}

// NewEvent returns an event that has only its type.
func NewEvent(eventType string) *Event {
	e := &Event{}
	e.SetType(eventType)
	return e
}

// SetType renames the event.
func (e *Event) SetType(eventType string) {
	e.Type = eventType
	e.object().Str("type", eventType)
}

// IsOurs reports whether we made the event.
func (e *Event) IsOurs() bool { return e.Wire == nil }

// IsJSON reports whether the event's data is a JSON object. No other takes an edit.
func (e *Event) IsJSON() bool { return e.IsOurs() || e.object().base.IsObject() }

// IsOpening reports whether the event says that a response has begun.
func (e *Event) IsOpening() bool {
	return e.Type == EventCreated || e.Type == EventInProgress || e.Type == EventQueued
}

// IsFinal reports whether the event ends a response, well or badly.
func (e *Event) IsFinal() bool {
	switch e.Type {
	case EventCompleted, EventIncomplete, EventFailed, EventDone, EventCancelled:
		return true
	}
	return false
}

// IsError reports whether the event is an error alone, which response.failed may follow.
func (e *Event) IsError() bool { return e.Type == EventError || e.Type == "response.error" }

// IsBookkeeping reports whether the event tells of the call or the account, and not of the response.
func (e *Event) IsBookkeeping() bool {
	return strings.HasSuffix(e.Type, ".metadata") || strings.Contains(e.Type, "rate_limit")
}

// Get returns a member of the data as it is now.
func (e *Event) Get(key string) Value { return e.object().Get(key) }

// In is [Object.In] for the data.
func (e *Event) In(key string) *Object { return e.object().In(key) }

// Raw is [Object.Raw] for the data.
func (e *Event) Raw(key, raw string) *Event {
	if e.IsJSON() {
		e.object().Raw(key, raw)
	}
	return e
}

// Str sets a member of the data to a string.
func (e *Event) Str(key, text string) *Event { return e.Raw(key, Quote(text)) }

// Int sets a member of the data to a whole number.
func (e *Event) Int(key string, n int) *Event { return e.Raw(key, strconv.Itoa(n)) }

// Changed reports whether the event differs from what arrived.
func (e *Event) Changed() bool { return e.data.Changed() }

// AppendJSON appends the event's data.
func (e *Event) AppendJSON(out []byte) []byte {
	if !e.Changed() {
		return append(out, e.Data...)
	}
	return e.data.AppendJSON(out)
}

// AppendSSE appends the event as a stream has it. One with no edit goes byte for byte.
func (e *Event) AppendSSE(out []byte) []byte {
	if !e.Changed() {
		return append(out, e.Wire...)
	}
	out = append(out, "event: "...)
	out = asOneLine(append(out, e.Type...), len(out))
	out = append(out, "\ndata: "...)
	out = asOneLine(e.data.AppendJSON(out), len(out))
	return append(out, "\n\n"...)
}

// asOneLine removes the line breaks from an offset on.
func asOneLine(text []byte, from int) []byte {
	line := text[from:]
	if bytes.IndexByte(line, '\n') >= 0 || bytes.IndexByte(line, '\r') >= 0 {
		line = slices.DeleteFunc(line, func(b byte) bool { return b == '\n' || b == '\r' })
	}
	return text[:from+len(line)]
}

// Clone returns an equal event that shares no memory with this one, and counts as having arrived so.
func (e *Event) Clone() *Event {
	clone := &Event{Type: e.Type}
	clone.split(e.AppendSSE(make([]byte, 0, len(e.Wire))), true)
	if index := e.object().base.doc; index != nil && !e.Changed() {
		clone.data.base.doc = &document{text: view(clone.Data), nodes: slices.Clone(index.nodes), optional: slices.Clone(index.optional)}
	} else {
		clone.data.base = Read(view(clone.Data))
	}
	return clone
}

// Draft makes another event the same as this one, so that it can take edits
// which this one does not get. It is valid as long as this one is.
func (e *Event) Draft(draft *Event) {
	data := Object{base: e.object().base, changes: draft.data.changes[:0]}
	*draft = *e
	draft.data = data
	if e.Changed() {
		draft.data.base = e.data.Value()
	}
}

// split finds the name and the data in an event's lines.
func (e *Event) split(wire []byte, mayHaveCR bool) {
	e.Wire = wire
	e.Data = nil
	e.Name = nil
	hasData := false
	for rest := bytes.TrimPrefix(wire, []byte("\ufeff")); len(rest) > 0; {
		length, width := lineEnd(rest, mayHaveCR)
		line := rest[:length]
		rest = rest[length+width:]
		if value, ok := fieldOf(line, "event"); ok {
			e.Name = value
		} else if value, ok := fieldOf(line, "data"); ok {
			if hasData {
				e.Data = append(append(e.Data, '\n'), value...)
			} else {
				e.Data = slices.Clip(value) // so that appending copies, and leaves Wire alone
			}
			hasData = true
		}
	}
}

// fieldOf returns a line's value, and whether the line has this name.
func fieldOf(line []byte, name string) (value []byte, ok bool) {
	if len(line) < len(name) || string(line[:len(name)]) != name {
		return nil, false
	}
	value = line[len(name):]
	if len(value) > 1 && string(value[:2]) == ": " {
		return value[2:], true
	}
	return value[min(1, len(value)):], len(value) == 0 || value[0] == ':'
}
