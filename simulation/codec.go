package simulation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A responsesCodec is a server's wire format. Nothing else in a server knows of HTTP or events.
type responsesCodec struct{ *server }

func (c responsesCodec) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/responses", c.create)
	if c.has(keepsHistory) {
		mux.HandleFunc("GET /v1/responses/{id}", c.retrieve)
		mux.HandleFunc("GET /v1/responses/{id}/input_items", c.listInput)
	}
	return mux
}

// accountOf returns the part of a key that a renewal leaves as it is.
func accountOf(r *http.Request) string {
	account, _, _ := strings.Cut(r.Header.Get("Authorization"), "+")
	return account
}

func (c responsesCodec) retrieve(w http.ResponseWriter, r *http.Request) {
	found, ok := c.archive.find(accountOf(r), r.PathValue("id"))
	if !ok {
		writeRefusal(w, notFound("Response with id '%s' not found.", r.PathValue("id")))
		return
	}
	writeBody(w, http.StatusOK, "application/json", encode(found.response))
}

func (c responsesCodec) create(w http.ResponseWriter, r *http.Request) {
	var asked request
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		writeRefusal(w, invalid("", "", "The body could not be read: %v", err))
		return
	}
	o := c.serve(accountOf(r), asked)
	streams := asked.Stream || c.has(alwaysStreams)
	switch {
	case o.refusal != nil:
		writeRefusal(w, o.refusal)
	case o.mishap == overload && streams:
		writeBody(w, http.StatusOK, "text/event-stream", overloaded())
	case o.mishap == overload, o.mishap == unavailable:
		writeRefusal(w, &refusal{status: http.StatusServiceUnavailable, Type: "unavailable_error", Message: "Loading model"})
	case streams:
		writeBody(w, http.StatusOK, "text/event-stream", c.stream(o.response, o.mishap))
	case o.mishap != "":
		body := encode(o.response)
		writeBody(w, http.StatusOK, "application/json", body[:len(body)/2])
	default:
		writeBody(w, http.StatusOK, "application/json", encode(o.response))
	}
	if o.mishap == brokenStream {
		_ = http.NewResponseController(w).Flush() // the proxy may have left
		panic(http.ErrAbortHandler)
	}
}

func writeRefusal(w http.ResponseWriter, r *refusal) {
	writeBody(w, r.status, "application/json", encode(fields{"error": r}))
}

func writeBody(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // the proxy may have left
}

type fields map[string]any

type events struct {
	bytes.Buffer
	count int
}

func (e *events) add(eventType string, f fields) {
	f["type"] = eventType
	f["sequence_number"] = e.count
	e.count++
	fmt.Fprintf(e, "event: %s\ndata: %s\n\n", eventType, encode(f))
}

func (e *events) begin(r response) {
	r.Status, r.Output, r.Usage = "in_progress", []item{}, nil
	e.add("response.created", fields{"response": r})
}

const overloadCode = "server_is_overloaded"

func overloaded() []byte {
	r := response{ID: "resp_busy", Object: "response", Status: "failed", Output: []item{}}
	var e events
	e.begin(r)
	r.Error = &refusal{Type: "server_error", Code: overloadCode, Message: "Our servers are currently overloaded. Please try again later."}
	e.add("response.failed", fields{"response": r})
	return e.Bytes()
}

// stream returns a response's events. A mishap comes halfway through the message.
func (c responsesCodec) stream(r response, met mishap) []byte {
	var e events
	e.begin(r)
	r.Output = slices.Clone(r.Output)
	for at, it := range r.Output {
		if it.Type != typeMessage {
			e.addWhole(at, it)
			continue
		}
		text := it.text()
		half := len(text) / 2
		e.openMessage(at, it)
		e.addDelta(at, it, text[:half])
		if met == brokenStream || met == shortStream {
			return e.Bytes()
		}
		if met == errorThenCompleted {
			e.add("error", fields{"code": "server_error", "message": "The upstream connection was reset."})
			it.Content = parts{{Type: "output_text", Text: text[:half]}}
			e.closeMessage(at, it)
			r.Output = append(r.Output[:at], it)
			break
		}
		e.addDelta(at, it, text[half:])
		if !c.has(deltasOnly) {
			e.closeMessage(at, it)
		}
	}
	r.Output = c.finalOutput(r.Output)
	e.add("response.completed", fields{"response": r})
	return e.Bytes()
}

func (c responsesCodec) finalOutput(output []item) []item {
	if c.has(emptyFinal) || c.has(deltasOnly) {
		return []item{}
	}
	if c.has(newFinalIDs) {
		for at := range output {
			output[at].ID += "again"
		}
	}
	return output
}

func (e *events) openMessage(at int, it item) {
	it.Status, it.Content = "in_progress", parts{}
	e.add("response.output_item.added", fields{"output_index": at, "item": it})
	e.add("response.content_part.added", fields{"output_index": at, "item_id": it.ID, "content_index": 0, "part": part{Type: "output_text"}})
}

func (e *events) addDelta(at int, it item, text string) {
	e.add("response.output_text.delta", fields{"output_index": at, "item_id": it.ID, "content_index": 0, "delta": text})
}

func (e *events) closeMessage(at int, it item) {
	e.add("response.output_text.done", fields{"output_index": at, "item_id": it.ID, "content_index": 0, "text": it.text()})
	e.add("response.content_part.done", fields{"output_index": at, "item_id": it.ID, "content_index": 0, "part": it.Content[0]})
	e.add("response.output_item.done", fields{"output_index": at, "item": it})
}

func (e *events) addWhole(at int, it item) {
	opened := it
	opened.Status, opened.Arguments = "in_progress", ""
	e.add("response.output_item.added", fields{"output_index": at, "item": opened})
	if it.Type == typeFunctionCall {
		e.add("response.function_call_arguments.delta", fields{"output_index": at, "item_id": it.ID, "delta": it.Arguments})
		e.add("response.function_call_arguments.done", fields{"output_index": at, "item_id": it.ID, "arguments": it.Arguments})
	}
	e.add("response.output_item.done", fields{"output_index": at, "item": it})
}
