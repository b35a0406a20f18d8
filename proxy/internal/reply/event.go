package reply

import (
	"bytes"
	"slices"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/turnmend/turnmend/responses"
)

// view returns data as a string without copying it. It is valid as long as the event is.
func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// peek reads one field of an event, at no cost in memory.
func peek(event responses.Event, path string) gjson.Result { return gjson.Get(view(event.Data), path) }

// newEvent returns an event of a type. The pieces of JSON, joined, are its data.
func newEvent(eventType string, pieces ...string) responses.Event {
	size := len("event: \ndata: \n\n") + len(eventType)
	for _, piece := range pieces {
		size += len(piece)
	}
	raw := append(make([]byte, 0, size), "event: "...)
	raw = appendAsOneLine(raw, eventType)
	raw = append(raw, "\ndata: "...)
	start := len(raw)
	raw = appendAsOneLine(raw, pieces...)
	raw = append(raw, "\n\n"...)
	return responses.Event{Raw: raw, Data: raw[start : len(raw)-2], Type: eventType}
}

func appendAsOneLine(raw []byte, pieces ...string) []byte {
	start := len(raw)
	for _, piece := range pieces {
		raw = append(raw, piece...)
	}
	line := raw[start:]
	if bytes.IndexByte(line, '\n') >= 0 || bytes.IndexByte(line, '\r') >= 0 {
		line = slices.DeleteFunc(line, func(b byte) bool { return b == '\n' || b == '\r' })
	}
	return raw[:start+len(line)]
}

// withFields returns a small event with some fields set. A key may be a path.
func withFields(event responses.Event, fields ...field) responses.Event {
	if extended, ok := withNewFields(event, fields); ok {
		return extended
	}
	data := view(event.Data)
	for _, f := range fields {
		edited, err := sjson.SetRaw(data, f.key, f.value)
		if err != nil {
			return event
		}
		data = edited
	}
	return newEvent(event.Type, data)
}

// withNewFields adds top-level fields with one copy, if the event has other fields and none
// of these. Some servers leave the same fields out of every delta.
func withNewFields(event responses.Event, fields []field) (responses.Event, bool) {
	members, closed := strings.CutSuffix(view(event.Data), "}")
	if !closed || !strings.HasPrefix(members, `{"`) {
		return event, false
	}
	pieces := append(make([]string, 0, 16), members)
	for _, f := range fields {
		if strings.Contains(f.key, ".") || peek(event, f.key).Exists() {
			return event, false
		}
		pieces = append(pieces, `,"`, f.key, `":`, f.value)
	}
	return newEvent(event.Type, append(pieces, "}")...), true
}
