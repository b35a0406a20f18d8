package chat

import (
	"slices"
	"strconv"

	"github.com/turnmend/turnmend/responses"
)

// paramPaths lead from Chat's parameters to those that they were made of.
var paramPaths = map[string][]string{
	"max_tokens": {"max_output_tokens"}, "max_completion_tokens": {"max_output_tokens"}, "reasoning_effort": {"reasoning", "effort"},
	"verbosity": {"text", "verbosity"}, "response_format": {"text", "format"},
}

// Locate turns a path into the Chat request, such as messages.3.tool_calls.0.id, into
// one into the request that it was made from. A path that leads nowhere comes back as it is.
func (r *Request) Locate(path []string, from *responses.Request) []string {
	if len(path) == 0 {
		return path
	}
	if param, ok := paramPaths[path[0]]; ok {
		return slices.Concat(param, without(path[1:], "json_schema"))
	}
	if tool, ok := elementOf(r.tools, "tools", path); ok {
		return slices.Concat([]string{"tools", strconv.Itoa(tool)}, without(path[2:], "function"))
	}
	if item, ok := elementOf(r.items, "messages", path); ok && item != noItem {
		item, field := locateInMessage(from.Items(), item, path[2:])
		return slices.Concat([]string{"input", strconv.Itoa(item)}, field)
	}
	return path
}

// elementOf returns the entry of a table for a path that starts with a list's name and an index.
func elementOf(table []int, list string, path []string) (int, bool) {
	if len(path) < 2 || path[0] != list {
		return 0, false
	}
	at, err := strconv.Atoi(path[1])
	if err != nil || at < 0 || at >= len(table) {
		return 0, false
	}
	return table[at], true
}

// locateInMessage returns the item and its field for a path inside the message that starts at an item.
func locateInMessage(items []*responses.Item, first int, path []string) (item int, field []string) {
	if len(path) > 1 && slices.Contains([]string{"system", "user", "assistant", "tool"}, path[0]) {
		path = path[1:] // a validator's name for the message's type
	}
	if len(path) == 0 {
		return first, nil
	}
	switch path[0] {
	case "tool_calls":
		return locateInCalls(items, first, path[1:])
	case "tool_call_id":
		return first, []string{"call_id"}
	case "reasoning", "reasoning_content", "reasoning_details":
		return inStepAt(items, first, responses.Reasoning, 0), nil
	case "content":
		return locateInContent(items, first, path[1:])
	}
	return first, path
}

func locateInCalls(items []*responses.Item, first int, path []string) (item int, field []string) {
	position := 0
	if len(path) > 0 {
		position, _ = strconv.Atoi(path[0]) // with no index, it is the first
		field = without(path[1:], "function")
	}
	if slices.Equal(field, []string{"id"}) {
		field = []string{"call_id"}
	}
	return inStepAt(items, first, responses.FunctionCall, position), field
}

func locateInContent(items []*responses.Item, first int, path []string) (item int, field []string) {
	if items[first].Type == responses.FunctionCallOutput {
		return first, []string{"output"}
	}
	if slices.Contains(path, "detail") {
		path = without(path, "image_url")
	}
	return inStepAt(items, first, responses.Message, 0), append([]string{"content"}, without(path, "url", "file")...)
}

// inStepAt returns the index of a step's item with a type and a position among those, or else of the step's first.
func inStepAt(items []*responses.Item, first int, itemType string, position int) int {
	for at := first; at < len(items) && inStep(items[at]); at++ {
		if items[at].Type != itemType {
			continue
		}
		if position == 0 {
			return at
		}
		position--
	}
	return first
}

// without returns a path without the steps that only Chat's form has.
func without(path []string, steps ...string) []string {
	return slices.DeleteFunc(slices.Clone(path), func(step string) bool { return slices.Contains(steps, step) })
}
