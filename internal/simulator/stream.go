package simulator

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

// deltaSize is the most characters in one delta event.
const deltaSize = 24

// events is a stream in the making.
type events []Object

// add appends the event "response."+name, with the fields of all the objects.
func (e *events) add(name string, fields ...Object) {
	event := Object{"type": "response." + name}
	for _, f := range fields {
		maps.Copy(event, f)
	}
	*e = append(*e, event)
}

// deltas spells out a text, in at least two deltas where it has two characters.
func (e *events) deltas(name, text string, where Object) {
	runes := []rune(text)
	for piece := range slices.Chunk(runes, max(1, min(deltaSize, len(runes)/2))) {
		e.add(name+".delta", where, Object{"delta": string(piece)})
	}
}

func openingEvents(opening Object) events {
	var e events
	e.add("created", Object{"response": opening})
	e.add("in_progress", Object{"response": opening})
	return e
}

func responseEvents(opening Object, output []Item, final Object) events {
	e := openingEvents(opening)
	for i, item := range output {
		e.add("output_item.added", Object{"output_index": i, "item": emptyItem(item)})
		e.fill(item, Object{"output_index": i, "item_id": item.ID()})
		e.add("output_item.done", Object{"output_index": i, "item": item})
	}
	e.add(final.Str("status"), Object{"response": final})
	return e
}

func failureEvents(opening Object, no *Rejection) events {
	e := append(openingEvents(opening), Object{"type": "error", "error": no.object()})
	failed := opening.With("status", "failed").With("error", no.object().Without("type", "param"))
	e.add("failed", Object{"response": failed})
	return e
}

// emptyItem returns an item as it is before its first delta.
func emptyItem(item Item) Item {
	if item.Has("status") {
		item = item.With("status", "in_progress")
	}
	switch item.Type() {
	case "message":
		return item.With("content", []any{})
	case "reasoning":
		return item.Without("content").With("summary", []any{})
	case "function_call":
		return item.With("arguments", "")
	case "custom_tool_call":
		return item.With("input", "")
	}
	return item
}

// fill adds the events that turn a begun item into the whole one.
func (e *events) fill(item Item, where Object) {
	switch item.Type() {
	case "function_call":
		e.deltas("function_call_arguments", item.Str("arguments"), where)
		e.add("function_call_arguments.done", where, Object{"name": item["name"], "arguments": item["arguments"]})
	case "custom_tool_call":
		e.deltas("custom_tool_call_input", item.Str("input"), where)
		e.add("custom_tool_call_input.done", where, Object{"input": item["input"]})
	case "message", "reasoning":
		for i, part := range item.List("summary") {
			e.part("reasoning_summary_part", "reasoning_summary_text", part, where.With("summary_index", i))
		}
		for i, part := range item.List("content") {
			e.part("content_part", part.Str("type"), part, where.With("content_index", i))
		}
	}
}

func (e *events) part(partEvent, textEvent string, part, where Object) {
	field := "text"
	inText := where
	switch textEvent {
	case "refusal":
		field = "refusal"
	case "output_text":
		inText = where.With("logprobs", []any{})
	}
	e.add(partEvent+".added", where, Object{"part": part.With(field, "")})
	e.deltas(textEvent, part.Str(field), inText)
	e.add(textEvent+".done", inText, Object{field: part[field]})
	e.add(partEvent+".done", where, Object{"part": part})
}

// cut returns the events that the reply's faults let through.
func (e events) cut(reply Reply) events {
	if reply.CutInArguments {
		inArguments := func(event Object) bool {
			return event["type"] == "response.function_call_arguments.delta" || event["type"] == "response.custom_tool_call_input.delta"
		}
		if first := slices.IndexFunc(e, inArguments); first >= 0 {
			n := slices.IndexFunc(e[first:], func(event Object) bool { return !inArguments(event) })
			e = e[:first+(n+1)/2]
		}
	}
	if reply.CutAfter > 0 {
		e = e[:min(reply.CutAfter, len(e))]
	}
	return e
}

func sendEvents(ctx context.Context, w http.ResponseWriter, e events, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	for i, event := range e.cut(reply) {
		if i > 0 && reply.Pace > 0 {
			select {
			case <-time.After(reply.Pace):
			case <-ctx.Done():
				return
			}
		}
		event["sequence_number"] = i
		// As on the real wire, the type is the first field.
		rest := event.Without("type").JSON()[1:]
		if _, err := fmt.Fprintf(w, "event: %[1]s\ndata: {\"type\":%[1]q,%[2]s\n\n", event.Str("type"), rest); err != nil {
			return
		}
		_ = http.NewResponseController(w).Flush()
	}
	end(w, reply)
}

// end sends what was written, and breaks the connection if the reply asks for it.
func end(w http.ResponseWriter, reply Reply) {
	_ = http.NewResponseController(w).Flush()
	if reply.Abort {
		panic(http.ErrAbortHandler)
	}
}
