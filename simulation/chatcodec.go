package simulation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A chatCodec is the wire format of a server that has only Chat Completions.
type chatCodec struct{ *server }

type chatRequest struct {
	Model    string        `json:"model"`
	Messages []chatMessage `json:"messages"`
	Tools    []struct {
		Function tool `json:"function"`
	} `json:"tools"`
	ToolChoice string `json:"tool_choice"`
	Effort     string `json:"reasoning_effort"`
	Stream     bool   `json:"stream"`
}

type chatMessage struct {
	Role      string     `json:"role,omitempty"`
	Content   flatText   `json:"content,omitempty"`
	Reasoning string     `json:"reasoning_content,omitempty"`
	Calls     []chatCall `json:"tool_calls,omitempty"`
	CallID    string     `json:"tool_call_id,omitempty"`
}

type chatCall struct {
	Index    *int         `json:"index,omitempty"`
	ID       string       `json:"id,omitempty"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments"`
}

func (c chatCodec) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", c.complete)
	return mux
}

func (c chatCodec) complete(w http.ResponseWriter, r *http.Request) {
	var asked chatRequest
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		writeRefusal(w, invalid("", "", "The body could not be read: %v", err))
		return
	}
	o := outcome{refusal: c.refuseMessages(asked.Messages)}
	if o.refusal == nil {
		o = c.serve(accountOf(r), asked.request())
	}
	streams := asked.Stream || c.has(alwaysStreams)
	switch {
	case o.refusal != nil:
		writeRefusal(w, o.refusal)
	case o.mishap == overload && streams:
		var e chunks
		e.add(fields{"error": refusal{Type: "server_error", Code: overloadCode, Message: "Our servers are currently overloaded. Please try again later."}})
		writeBody(w, http.StatusOK, "text/event-stream", e.done())
	case o.mishap == overload, o.mishap == unavailable:
		writeRefusal(w, &refusal{status: http.StatusServiceUnavailable, Type: "unavailable_error", Message: "Loading model"})
	case streams:
		writeBody(w, http.StatusOK, "text/event-stream", c.stream(o.response, o.mishap))
	default:
		body := encode(fields{"choices": []fields{{"message": c.messageOf(o.response), "finish_reason": "stop"}}, "usage": chatUsage(o.response)})
		if o.mishap != "" {
			body = body[:len(body)/2]
		}
		writeBody(w, http.StatusOK, "application/json", body)
	}
	if o.mishap == brokenStream {
		_ = http.NewResponseController(w).Flush() // the proxy may have left
		panic(http.ErrAbortHandler)
	}
}

// request returns what the messages say, as items.
func (asked chatRequest) request() request {
	r := request{Model: asked.Model, ToolChoice: asked.ToolChoice, Reasoning: reasoning{asked.Effort}}
	for _, offered := range asked.Tools {
		offered.Function.Type = toolFunction
		r.Tools = append(r.Tools, offered.Function)
	}
	for at, m := range asked.Messages {
		switch {
		case at == 0 && m.Role == "system":
			r.Instructions = string(m.Content)
		case m.Role == "tool":
			r.Input = append(r.Input, item{Type: typeFunctionCall + outputSuffix, CallID: m.CallID, Output: m.Content})
		case m.Content != "":
			r.Input = append(r.Input, message(m.Role, string(m.Content)))
		}
		for _, call := range m.Calls {
			r.Input = append(r.Input, item{Type: typeFunctionCall, CallID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		}
	}
	return r
}

// refuseMessages wants each call answered at once, and reasoning back on the message that it came with.
func (c chatCodec) refuseMessages(messages []chatMessage) *refusal {
	var open []chatCall
	for at, m := range append(messages, chatMessage{}) {
		param := fmt.Sprintf("messages.[%d].role", at)
		answered := slices.IndexFunc(open, func(call chatCall) bool { return call.ID == m.CallID })
		switch {
		case m.Role == "tool" && answered < 0:
			return invalid(param, "", "Invalid parameter: messages with role 'tool' must be a response to a preceding message with 'tool_calls'.")
		case m.Role == "tool":
			open = slices.Delete(open, answered, answered+1)
		case len(open) > 0:
			return invalid(param, "", "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.")
		case c.has(reasons) && len(m.Calls) > 0 && m.Reasoning == "":
			return invalid("", "", "The `reasoning_content` in the thinking mode must be passed back to the API.")
		case strings.HasPrefix(m.Reasoning, thoughtStart) && !strings.Contains(string(m.Content), m.Reasoning[len(thoughtStart):]):
			return invalid("", "", "This reasoning came with another message.")
		default:
			open = slices.Clone(m.Calls)
		}
	}
	return nil
}

const thoughtStart = "I will begin with "

func (c chatCodec) messageOf(r response) chatMessage {
	m := chatMessage{Role: "assistant", Content: flatText(said(r.Output))}
	if c.has(reasons) {
		m.Reasoning = thoughtStart + strings.Fields(string(m.Content))[0]
	}
	for _, it := range r.Output {
		if it.isCall() {
			m.Calls = append(m.Calls, chatCall{ID: it.CallID, Function: chatFunction{it.Name, it.Arguments}})
		}
	}
	return m
}

func chatUsage(r response) fields {
	return fields{"prompt_tokens": r.Usage.Input, "completion_tokens": r.Usage.Output, "total_tokens": r.Usage.Total}
}

type chunks struct{ bytes.Buffer }

func (e *chunks) add(chunk fields) { fmt.Fprintf(e, "data: %s\n\n", encode(chunk)) }

func (e *chunks) addDelta(delta chatMessage) { e.add(fields{"choices": []fields{{"delta": delta}}}) }

func (e *chunks) done() []byte { return append(e.Bytes(), "data: [DONE]\n\n"...) }

// stream returns a response's chunks. A mishap comes halfway through the text.
func (c chatCodec) stream(r response, met mishap) []byte {
	var e chunks
	m := c.messageOf(r)
	half := len(m.Content) / 2
	e.addDelta(chatMessage{Role: m.Role, Reasoning: m.Reasoning})
	e.addDelta(chatMessage{Content: m.Content[:half]})
	switch met {
	case brokenStream:
		return e.Bytes()
	case shortStream:
		return e.done()
	case errorThenCompleted:
		e.add(fields{"error": refusal{Type: "server_error", Message: "The upstream connection was reset."}})
	default:
		e.addDelta(chatMessage{Content: m.Content[half:]})
		for _, piece := range c.piecesOf(m.Calls) {
			e.addDelta(chatMessage{Calls: []chatCall{piece}})
		}
	}
	e.add(fields{"choices": []fields{{"delta": fields{}, "finish_reason": "stop"}}})
	e.add(fields{"choices": []fields{}, "usage": chatUsage(r)})
	return e.done()
}

// piecesOf cuts each call in two.
func (c chatCodec) piecesOf(calls []chatCall) []chatCall {
	var pieces, late []chatCall
	for at, call := range calls {
		if !c.has(omitsIndex) {
			call.Index = &at
		}
		arguments := call.Function.Arguments
		rest := chatCall{Index: call.Index}
		if c.has(repeatsNames) {
			rest = call
		}
		call.Function.Arguments = arguments[:len(arguments)/2]
		rest.Function.Arguments = arguments[len(arguments)/2:]
		pieces = append(pieces, call)
		if c.has(interleavesCalls) && !c.has(omitsIndex) {
			late = append(late, rest)
		} else {
			pieces = append(pieces, rest)
		}
	}
	return append(pieces, late...)
}
