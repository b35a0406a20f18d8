package simulation

import (
	"encoding/json"
	"strings"
)

// The types of tool.
const (
	toolFunction  = "function"
	toolCustom    = "custom"
	toolNamespace = "namespace"
	toolPatch     = "apply_patch"
)

// awkward is in the description of the one tool that some servers reject.
const awkward = "Takes a recursive grammar."

const querySchema = `{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Members     []tool          `json:"tools,omitempty"`
	namespace   string
}

func newFunction(name, description string) tool {
	return tool{Type: toolFunction, Name: name, Description: description, Parameters: json.RawMessage(querySchema)}
}

func newTool(toolType string, marks *marker) tool {
	description := "Does one job. " + marks.next(fromTool)
	switch toolType {
	case toolCustom:
		return tool{Type: toolCustom, Name: "exec", Description: description}
	case toolNamespace:
		return tool{Type: toolNamespace, Name: "depot", Description: "The depot's tools.", Members: []tool{newFunction("locate", description)}}
	case toolPatch:
		return tool{Type: toolPatch}
	}
	return newFunction("weigh", description)
}

// callable returns the tools with each namespace replaced by its members.
func callable(tools []tool) (flat []tool) {
	for _, t := range tools {
		if t.Type != toolNamespace {
			flat = append(flat, t)
		}
		for _, member := range t.Members {
			member.namespace = t.Name
			flat = append(flat, member)
		}
	}
	return flat
}

// identity is the same for a tool and for any translation of it.
// The built-in apply_patch has no description, and so no mark.
func (t tool) identity() string {
	if marks := marksIn(t.Description); len(marks) > 0 {
		return string(marks[0])
	}
	if strings.Contains(t.Type+t.Name, toolPatch) {
		return toolPatch
	}
	return t.Name
}

// call returns a call of the tool that carries a payload.
func (t tool) call(payload string) item {
	switch t.Type {
	case toolCustom:
		return item{Type: typeCustomCall, Name: t.Name, Input: payload}
	case toolPatch:
		return item{Type: typePatchCall, Operation: operation{Type: "create_file", Path: "notes.txt", Diff: payload}}
	}
	return t.callWith(t.argument(), payload)
}

func (t tool) callWith(argument, payload string) item {
	arguments := map[string]string{argument: payload}
	if t.identity() == toolPatch {
		arguments["type"] = "create_file"
		arguments["path"] = "notes.txt"
	}
	return item{Type: typeFunctionCall, Namespace: t.namespace, Name: t.Name, Arguments: string(encode(arguments))}
}

// argument returns the parameter of a function that takes the payload.
func (t tool) argument() string {
	for _, name := range []string{"diff", "input"} {
		if strings.Contains(string(t.Parameters), `"`+name+`"`) {
			return name
		}
	}
	return "query"
}

// isTranslated reports whether a function stands for a tool of another type.
func (t tool) isTranslated() bool { return t.Type == toolFunction && t.argument() != "query" }
