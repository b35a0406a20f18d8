package reply

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

// CutCallGuard is the editor that keeps half a call from passing as a whole one.
// llama-server reports a call that the token limit has cut as completed, and pi
// then runs the half command.
//
// The events that would finish such a call are held until it is known whether
// the call is the last. If it is, the stream gets the broken ending.
type CutCallGuard struct {
	Repairs Repairs
	held    []responses.Event
	size    int
	// lastCall is the output_index of the newest call. llama-server finishes all of its items at the end.
	lastCall int64
	// open has the arguments so far of the newest item, while that is a call which no event has finished.
	open *strings.Builder
}

// isUnfinished reports whether text is the start of a JSON value, and no more.
func isUnfinished(arguments string) bool {
	err := json.NewDecoder(strings.NewReader(arguments)).Decode(new(json.RawMessage))
	return errors.Is(err, io.ErrUnexpectedEOF)
}

func isCutCall(item gjson.Result) bool {
	return item.Get("type").Str == responses.FunctionCall && isUnfinished(item.Get("arguments").Str)
}

func lastOf(array gjson.Result) (last gjson.Result) {
	array.ForEach(func(_, element gjson.Result) bool {
		last = element
		return true
	})
	return last
}

// EditEvent implements Editor.
func (g *CutCallGuard) EditEvent(event responses.Event, emit func(responses.Event)) error {
	switch event.Type {
	case responses.EventCompleted, "response.done":
		if len(g.held) > 0 || g.openCallIsCut() || isCutCall(lastOf(peek(event, "response.output"))) {
			return g.cut()
		}
	case responses.EventIncomplete, "response.output_item.added":
		g.release(emit) // the provider has said that it is cut, or the model has gone on after it
	case responses.EventFailed, responses.EventError:
		g.held = nil
	}
	g.follow(event)
	if !g.holds(event) {
		emit(event)
		return nil
	}
	g.held = append(g.held, responses.Event{Raw: bytes.Clone(event.Raw), Data: bytes.Clone(event.Data), Type: event.Type})
	g.size += len(event.Raw)
	if g.size > 2*responses.MaxEventSize {
		return g.cut()
	}
	return nil
}

// follow keeps track of the newest call. A stream may end with nothing but deltas to show that it is cut.
func (g *CutCallGuard) follow(event responses.Event) {
	switch event.Type {
	case "response.output_item.added":
		g.open = nil
		if peek(event, "item.type").Str == responses.FunctionCall {
			g.lastCall = peek(event, "output_index").Int()
			g.open = &strings.Builder{}
			g.open.WriteString(peek(event, "item.arguments").Str)
		}
	case "response.function_call_arguments.delta":
		if g.open != nil && g.open.Len() <= responses.MaxEventSize && !g.isOfEarlierItem(event) {
			g.open.WriteString(peek(event, "delta").Str)
		}
	case "response.function_call_arguments.done", responses.EventItemDone:
		if !g.isOfEarlierItem(event) {
			g.open = nil
		}
	}
}

func (g *CutCallGuard) openCallIsCut() bool {
	return g.open != nil && isUnfinished(g.open.String())
}

func (g *CutCallGuard) isOfEarlierItem(event responses.Event) bool {
	index := peek(event, "output_index")
	return index.Exists() && index.Int() < g.lastCall
}

// holds reports whether an event would finish the newest call though it is cut, or must wait behind one that would.
func (g *CutCallGuard) holds(event responses.Event) bool {
	if !strings.HasSuffix(event.Type, ".done") {
		return false
	}
	if len(g.held) > 0 {
		return true
	}
	if g.isOfEarlierItem(event) {
		return false
	}
	if event.Type == "response.function_call_arguments.done" {
		return isUnfinished(peek(event, "arguments").Str)
	}
	return event.Type == responses.EventItemDone && isCutCall(peek(event, "item"))
}

func (g *CutCallGuard) cut() error {
	g.held = nil
	g.Repairs[cutCall]++
	return apierror.CallCut
}

func (g *CutCallGuard) release(emit func(responses.Event)) {
	for _, event := range g.held {
		emit(event)
	}
	g.held = nil
	g.size = 0
}

// EditBody implements Editor. The reply becomes incomplete, without the call.
func (g *CutCallGuard) EditBody(whole *Reply) {
	body := view(whole.Body)
	if gjson.Get(body, "status").Str != "completed" || !isCutCall(lastOf(gjson.Get(body, "output"))) {
		return
	}
	response := patch{Value: parse(body)}
	var last responses.Value
	for item := range response.Get("output").All() {
		last = item
	}
	response.set("status", statusIncomplete)
	response.set("incomplete_details", `{"reason":"max_output_tokens"}`)
	response.set("output", responses.MapArray(response.Get("output"), func(item responses.Value) string {
		if item == last {
			return ""
		}
		return item.Raw()
	}))
	if response.IsObject() {
		g.Repairs[cutCall]++
		whole.Body = []byte(response.String())
	}
}
