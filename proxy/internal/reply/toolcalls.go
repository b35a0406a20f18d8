package reply

import (
	"strings"

	"github.com/turnmend/turnmend/internal/toolmap"
	"github.com/turnmend/turnmend/responses"
)

// ToolCalls is the editor that gives function calls back in the form in which
// the client offered their tools. It goes after a Completer, whose ids it needs.
type ToolCalls struct {
	Map     *toolmap.Map
	Repairs Repairs
	// OnFirst, if set, is called before the first call is given back.
	OnFirst func()
	// retyped holds the ids of the calls that are no function's for the client.
	// Their arguments mean nothing until they are whole, so those events are left out.
	retyped map[string]bool
}

// EditEvent implements Editor.
func (t *ToolCalls) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	switch {
	case strings.HasPrefix(event.Type, "response.function_call_arguments."):
		if len(t.retyped) > 0 && t.retyped[event.Get("item_id").Str()] {
			return nil
		}
		t.restoreName(event)
	case event.Type == responses.EventItemAdded || event.Type == responses.EventItemDone:
		t.itemEvent(event, emit)
	case event.IsFinal():
		if response := event.In("response"); response != nil {
			response.Raw("output", responses.MapArray(response.Get("output"), t.Map.Restore))
		}
	}
	emit(event)
	return nil
}

func (t *ToolCalls) restoreName(event *responses.Event) {
	name := event.Get("name").Str()
	if name == "" {
		return
	}
	call := responses.NewObject().Str("type", responses.FunctionCall).Str("name", name).Value()
	if restored := responses.Read(t.Map.Announce(call)).Get("name").Str(); restored != "" && restored != name {
		event.Str("name", restored)
	}
}

func (t *ToolCalls) itemEvent(event *responses.Event, emit func(*responses.Event)) {
	item := event.In("item")
	if item == nil || item.Get("type").Str() != responses.FunctionCall {
		return
	}
	call := item.Value()
	var raw string
	if event.Type == responses.EventItemDone {
		raw = t.restore(call)
	} else {
		raw = t.Map.Announce(call)
	}
	if raw == call.Raw() {
		return
	}
	restored := responses.Read(raw)
	if restored.Get("type").Str() != responses.FunctionCall && len(t.retyped) < maxItems {
		if t.retyped == nil {
			t.retyped = map[string]bool{}
		}
		t.retyped[strings.Clone(call.Get("id").Str())] = true
	}
	if event.Type == responses.EventItemDone {
		emitCustomInput(restored, event.Get("output_index"), emit)
	}
	event.Raw("item", raw)
}

// emitCustomInput gives a custom call's input in one delta, for the clients that read only those.
func emitCustomInput(call, index responses.Value, emit func(*responses.Event)) {
	if call.Get("type").Str() != responses.CustomToolCall || !index.Exists() {
		return
	}
	for _, f := range [...]field{{"response.custom_tool_call_input.delta", "delta"}, {"response.custom_tool_call_input.done", "input"}} {
		emit(responses.NewEvent(f.key).Raw("item_id", call.Get("id").Raw()).Raw("output_index", index.Raw()).Raw(f.value, call.Get("input").Raw()))
	}
}

// EditBody implements Editor.
func (t *ToolCalls) EditBody(_ *Reply, body *responses.Object) {
	body.Raw("output", responses.MapArray(body.Get("output"), t.restore))
}

// restore gives a finished call back, and counts it.
func (t *ToolCalls) restore(call responses.Value) string {
	restored, isBad := t.Map.RestoreChecked(call)
	if restored == call.Raw() {
		return restored
	}
	if t.OnFirst != nil && t.Repairs[toolCall] == 0 {
		t.OnFirst()
	}
	t.Repairs[toolCall]++
	if isBad {
		t.Repairs[badCall]++
	}
	return restored
}
