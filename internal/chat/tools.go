package chat

import (
	"cmp"

	"github.com/turnmend/turnmend/responses"
)

// writeTools writes `tools`, and the parameters that servers reject without it.
func (t *translation) writeTools() error {
	choice, allowed, err := toolChoice(t.from.Get("tool_choice"))
	if err != nil {
		return err
	}
	at := -1
	for tool := range t.from.Get("tools").All() {
		at++
		if allowed != nil && !allowed[tool.Get("name").Str()] {
			continue
		}
		if len(t.to.tools) == 0 {
			t.out.write(`,"tools":[`)
		}
		t.out.comma(len(t.to.tools))
		t.to.tools = append(t.to.tools, at)
		if err := t.writeTool(tool); err != nil {
			return err
		}
	}
	if len(t.to.tools) > 0 {
		t.out.write("]")
		t.out.member("tool_choice", choice)
		t.out.member("parallel_tool_calls", t.from.Get("parallel_tool_calls").Raw())
		return nil
	}
	if t.from.Settings().DemandsCall() {
		return cannotSay("a `tool_choice` that demands a call when no function is on offer")
	}
	return nil
}

// toolChoice returns the JSON of Chat's tool_choice, and the names of the tools that may be offered, or nil for all.
func toolChoice(choice responses.Value) (raw string, allowed map[string]bool, err error) {
	chosen, mode := responses.ChosenTools(choice)
	switch choiceType := choice.Get("type").Str(); {
	case choice.IsEmpty():
		return "", nil, nil
	case mode == "":
		return choice.Raw(), nil, nil
	case choiceType == "function":
		return `{"type":"function","function":{"name":` + responses.Quote(choice.Get("name").Str()) + "}}", nil, nil
	case choiceType != "allowed_tools":
		return "", nil, cannotSay("a `tool_choice` that forces a tool of the type " + shown(choiceType))
	}
	allowed = map[string]bool{}
	for _, entry := range chosen {
		allowed[entry.Get("name").Str()] = true
	}
	return responses.Quote(mode), allowed, nil
}

func (t *translation) writeTool(tool responses.Value) error {
	var toolType, name, description, parameters, strict responses.Value
	for member := range tool.All() {
		switch member.Key() {
		case "type":
			toolType = member
		case "name":
			name = member
		case "description":
			description = member
		case "parameters":
			parameters = member
		case "strict":
			strict = member
		}
	}
	if toolType.Str() != "function" {
		return cannotSay("a tool of the type " + shown(toolType.Str()))
	}
	if strict.IsTrue() && t.Has(responses.IgnoresStrict) {
		return cannotSay("`strict` on the tool " + shown(name.Str()) + ", which this provider would ignore")
	}
	t.out.write(`{"type":"function","function":{"name":`, cmp.Or(name.Raw(), `""`))
	t.out.member("description", description.Raw())
	t.out.member("parameters", parameters.Raw())
	if strict.IsTrue() { // false is the default here, and some servers do not know the key
		t.out.member("strict", "true")
	}
	t.out.write("}}")
	return nil
}
