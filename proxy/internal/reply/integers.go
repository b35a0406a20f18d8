package reply

import (
	"strings"

	"github.com/turnmend/turnmend/internal/toolmap"
	"github.com/turnmend/turnmend/responses"
)

// IntegerArguments is the editor that turns 120000.0 into 120000 where a function
// takes an integer, since Codex cannot parse the first. Deltas pass as they come.
// It goes after a Completer, whose ids it needs, and before ToolCalls renames anything.
type IntegerArguments struct {
	Integers toolmap.Integers
	Repairs  Repairs

	announced map[string]toolmap.Outline // by the call's id, since an event about arguments may name no function
}

// EditEvent implements Editor.
func (n *IntegerArguments) EditEvent(event *responses.Event, emit func(*responses.Event)) error {
	switch {
	case event.Type == responses.EventItemAdded:
		n.note(event.In("item"))
	case event.Type == "response.function_call_arguments.done":
		if mended, changed := withIntegers(n.announced[event.Get("item_id").Str()], event.Get("arguments")); changed {
			event.Str("arguments", mended)
		}
	case event.Type == responses.EventItemDone:
		if n.mendCall(event.In("item")) {
			n.Repairs[integerArgument]++
		}
	case event.IsFinal():
		if response := event.In("response"); response != nil {
			n.mendOutput(response)
		}
	}
	emit(event)
	return nil
}

// EditBody implements Editor.
func (n *IntegerArguments) EditBody(_ *Reply, body *responses.Object) {
	if count := n.mendOutput(body); count > 0 {
		n.Repairs[integerArgument] += count
	}
}

func (n *IntegerArguments) note(item *responses.Object) {
	outline := n.Integers.Of(item)
	if outline == "" || len(n.announced) >= maxItems {
		return
	}
	if n.announced == nil {
		n.announced = map[string]toolmap.Outline{}
	}
	n.announced[strings.Clone(item.Get("id").Str())] = outline
}

func (n *IntegerArguments) mendOutput(response *responses.Object) (count int) {
	output := responses.MapArray(response.Get("output"), func(given responses.Value) string {
		item := responses.Edit(given)
		if n.mendCall(item) {
			count++
		}
		return item.String()
	})
	if count > 0 {
		response.Raw("output", output)
	}
	return count
}

func (n *IntegerArguments) mendCall(item *responses.Object) bool {
	if item == nil {
		return false
	}
	mended, changed := withIntegers(n.Integers.Of(item), item.Get("arguments"))
	if changed {
		item.Str("arguments", mended)
	}
	return changed
}

func withIntegers(outline toolmap.Outline, arguments responses.Value) (mended string, changed bool) {
	if outline == "" {
		return "", false
	}
	given := arguments.Str()
	mended = outline.Mend(given)
	return mended, mended != given
}
