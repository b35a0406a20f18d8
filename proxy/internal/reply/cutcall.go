package reply

import (
	"strings"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/responses"
)

// CutCallGuard is the editor that keeps half a call from passing as a whole one.
// llama-server reports a call that the token limit has cut as completed, and pi
// then runs the half command. It goes after a Completer, which finishes every item.
//
// The events that would finish such a call are held until it is known whether
// the call is the last. If it is, the stream gets the broken ending.
type CutCallGuard struct {
	Repairs Repairs

	held []*responses.Event
	size int
	// lastCall is the output_index of the newest call. llama-server finishes all of its items at the end.
	lastCall int
}

func isCutCall(item *responses.Object) bool {
	return item != nil && item.Get("type").Str() == responses.FunctionCall && responses.IsUnfinished(item.Get("arguments").Str())
}

// lastItem returns the last of a response's output, which may not exist.
func lastItem(response *responses.Object) (last responses.Value) {
	if response == nil {
		return last
	}
	for item := range response.Get("output").All() {
		last = item
	}
	return last
}

// EditEvent implements Editor.
func (g *CutCallGuard) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	switch event.Type {
	case responses.EventCompleted, responses.EventDone:
		if len(g.held) > 0 || isCutCall(responses.Edit(lastItem(event.In("response")))) {
			return g.cut()
		}
	case responses.EventItemAdded:
		g.release(emit) // the model has gone on after it
		if item := event.In("item"); item != nil && item.Get("type").Str() == responses.FunctionCall {
			g.lastCall = event.Get("output_index").Int()
		}
	case responses.EventIncomplete:
		if IsInterruption(event) {
			g.held = nil
		}
		g.release(emit) // the provider has said that it is cut
	case responses.EventFailed, responses.EventError:
		g.held = nil
	}
	if !g.holds(event) {
		emit(event)
		return nil
	}
	held := event.Clone()
	g.held = append(g.held, held)
	g.size += len(held.Wire)
	if g.size > 2*responses.MaxEventSize {
		return g.cut()
	}
	return nil
}

// holds reports whether an event would finish the newest call though it is cut, or must wait behind one that would.
func (g *CutCallGuard) holds(event *responses.Event) bool {
	if !strings.HasSuffix(event.Type, ".done") {
		return false
	}
	if len(g.held) > 0 {
		return true
	}
	if index := event.Get("output_index"); index.Exists() && index.Int() < g.lastCall {
		return false
	}
	if event.Type == "response.function_call_arguments.done" {
		return responses.IsUnfinished(event.Get("arguments").Str())
	}
	return event.Type == responses.EventItemDone && isCutCall(event.In("item"))
}

func (g *CutCallGuard) cut() error {
	g.held = nil
	g.Repairs[cutCall]++
	return apierror.CallCut
}

func (g *CutCallGuard) release(emit func(*responses.Event)) {
	for _, event := range g.held {
		emit(event)
	}
	g.held = nil
	g.size = 0
}

// EditBody implements Editor. The reply becomes incomplete, without the call.
func (g *CutCallGuard) EditBody(_ *Reply, body *responses.Object) {
	output := body.Get("output")
	var last responses.Value
	for item := range output.All() {
		last = item
	}
	if body.Get("status").Str() != completed || !isCutCall(responses.Edit(last)) {
		return
	}
	g.Repairs[cutCall]++
	markOutOfTokens(body)
	body.Raw("output", responses.MapArray(output, func(item responses.Value) string {
		if item == last {
			return ""
		}
		return item.Raw()
	}))
}

func markOutOfTokens(response *responses.Object) {
	response.Str("status", incomplete).Object("incomplete_details", responses.NewObject().Str("reason", "max_output_tokens"))
}
