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
	// retyped holds the ids of the calls that are no function's for the client.
	// Their arguments mean nothing until they are whole, so those events are left out.
	retyped map[string]bool
}

// EditEvent implements Editor.
func (t *ToolCalls) EditEvent(event responses.Event, emit func(responses.Event)) error {
	switch {
	case strings.HasPrefix(event.Type, "response.function_call_arguments."):
		t.argumentsEvent(event, emit)
	case strings.HasPrefix(event.Type, "response.output_item.") && peek(event, "item.type").Str == responses.FunctionCall:
		t.itemEvent(event, emit)
	case event.Terminal() && !event.IsError():
		emit(t.finalEvent(event))
	default:
		emit(event)
	}
	return nil
}

func (t *ToolCalls) argumentsEvent(event responses.Event, emit func(responses.Event)) {
	if t.retyped[peek(event, "item_id").Str] {
		return
	}
	if name := peek(event, "name"); name.Str != "" {
		call := parse(`{"type":"function_call","name":` + responses.Quote(name.Str) + `}`)
		if restored := parse(t.Map.Restore(call)).Get("name"); restored.Str() != name.Str && restored.Exists() {
			event = withFields(event, field{"name", restored.Raw()})
		}
	}
	emit(event)
}

func (t *ToolCalls) itemEvent(event responses.Event, emit func(responses.Event)) {
	data := patch{Value: parse(view(event.Data))}
	call := data.Get("item")
	raw := t.Map.Restore(call)
	if raw == call.Raw() {
		emit(event)
		return
	}
	restored := parse(raw)
	if restored.Get("type").Str() != responses.FunctionCall && len(t.retyped) < maxItems {
		if t.retyped == nil {
			t.retyped = map[string]bool{}
		}
		t.retyped[strings.Clone(call.Get("id").Str())] = true
	}
	if event.Type == responses.EventItemDone {
		t.Repairs[toolCall]++
		emitCustomInput(restored, data.Get("output_index"), emit)
	}
	data.set("item", raw)
	emit(newEvent(event.Type, data.String()))
}

// emitCustomInput gives a custom call's input in one delta, for the clients that read only those.
func emitCustomInput(call, index responses.Value, emit func(responses.Event)) {
	if call.Get("type").Str() != responses.CustomToolCall || !index.Exists() {
		return
	}
	for _, f := range [...]field{{"response.custom_tool_call_input.delta", "delta"}, {"response.custom_tool_call_input.done", "input"}} {
		emit(newEvent(f.key, `{"type":"`+f.key+`","item_id":`+call.Get("id").Raw()+`,"output_index":`+index.Raw()+`,"`+f.value+`":`+call.Get("input").Raw()+`}`))
	}
}

func (t *ToolCalls) finalEvent(event responses.Event) responses.Event {
	data := patch{Value: parse(view(event.Data))}
	response := patch{Value: data.Get("response")}
	response.set("output", responses.MapArray(response.Get("output"), t.Map.Restore))
	if len(response.changes) == 0 {
		return event
	}
	data.set("response", response.String())
	return newEvent(event.Type, data.String())
}

// EditBody implements Editor.
func (t *ToolCalls) EditBody(whole *Reply) {
	response := patch{Value: parse(view(whole.Body))}
	response.set("output", responses.MapArray(response.Get("output"), func(item responses.Value) string {
		restored := t.Map.Restore(item)
		if restored != item.Raw() {
			t.Repairs[toolCall]++
		}
		return restored
	}))
	if len(response.changes) > 0 {
		whole.Body = []byte(response.String())
	}
}
