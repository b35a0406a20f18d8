package toolmap

import (
	"cmp"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A kind is one kind of tool that the client runs, and its form as a function.
type kind struct {
	tool     string // the type of its definition, and the function's name if it has no name of its own
	call     string // the type of its call
	idPrefix string
	// define returns the function's description and the JSON of its parameters.
	define func(tool responses.Value) (description, parameters string)
	// arguments returns a call's arguments as the function takes them.
	arguments func(call responses.Value) string
	// fields returns the members that the client's form of a call has in the place of arguments.
	fields func(arguments string) string
}

var kinds = []kind{
	{
		tool: "function", call: responses.FunctionCall,
		define: func(tool responses.Value) (string, string) {
			return tool.Get("description").Str(), tool.Get("parameters").Raw()
		},
	},
	{
		tool: "custom", call: responses.CustomToolCall, idPrefix: "ctc",
		define:    defineCustom,
		arguments: func(call responses.Value) string { return `{"input":` + responses.Quote(call.Get("input").Str()) + `}` },
		fields:    func(arguments string) string { return `"input":` + responses.Quote(customInput(arguments)) },
	},
	{
		tool: "tool_search", call: responses.ToolSearchCall, idPrefix: "tsc",
		define: func(tool responses.Value) (string, string) {
			return cmp.Or(tool.Get("description").Str(), "Finds more tools, and makes them available."), cmp.Or(tool.Get("parameters").Raw(), searchParameters)
		},
		arguments: member("arguments"),
		fields:    func(arguments string) string { return `"execution":"client","arguments":` + asObject(arguments) },
	},
	{
		tool: "shell", call: "shell_call", idPrefix: "sh",
		define:    fixed("Runs shell commands, one after another, and returns the output and exit code of each.", shellParameters),
		arguments: member("action"),
		fields:    func(arguments string) string { return `"action":` + withList(asObject(arguments), "commands") },
	},
	{
		tool: "apply_patch", call: "apply_patch_call", idPrefix: "apc",
		define:    fixed(patchDescription, patchParameters),
		arguments: member("operation"),
		fields:    func(arguments string) string { return `"operation":` + patchOperation(arguments) },
	},
	{
		tool: "local_shell", call: responses.LocalShellCall, idPrefix: "lsh",
		define:    fixed("Runs one program with its arguments, and returns its output.", localShellParameters),
		arguments: func(call responses.Value) string { return responses.Delete(member("action")(call), "type") },
		fields:    func(arguments string) string { return `"action":` + execAction(arguments) },
	},
}

const (
	inputParameters  = `{"type":"object","properties":{"input":{"type":"string","description":"The tool's whole input, as plain text."}},"required":["input"],"additionalProperties":false}`
	searchParameters = `{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`
	shellParameters  = `{"type":"object","properties":{"commands":{"type":"array","items":{"type":"string"}},` +
		`"timeout_ms":{"type":"integer"},"max_output_length":{"type":"integer"}},"required":["commands"]}`
	localShellParameters = `{"type":"object","properties":{"command":{"type":"array","items":{"type":"string"}},` +
		`"env":{"type":"object","additionalProperties":{"type":"string"}},"timeout_ms":{"type":"integer"},"working_directory":{"type":"string"}},"required":["command"]}`
	patchParameters = `{"type":"object","properties":{"type":{"type":"string","enum":["create_file","update_file","delete_file"]},` +
		`"path":{"type":"string"},"diff":{"type":"string"}},"required":["type","path"]}`
	patchDescription = "Creates, changes or deletes one file. To create one, start each line of the diff with +. To change one, start each hunk with a line of @@, " +
		"and each of its lines with a space (unchanged), - (removed) or + (added). Give three unchanged lines around a change, and no line numbers or file headers."
)

func kindOfTool(toolType string) *kind {
	for at := range kinds {
		if kinds[at].tool == toolType {
			return &kinds[at]
		}
	}
	return nil
}

func kindOfCall(callType string) *kind {
	for at := range kinds {
		if kinds[at].call == callType {
			return &kinds[at]
		}
	}
	return nil
}

// IsMapped reports whether calls of a type are given as a function's.
func IsMapped(callType string) bool { return kindOfCall(callType) != nil }

// named reports whether tools of the kind have names of their own.
func (k *kind) named() bool {
	return k.call == responses.FunctionCall || k.call == responses.CustomToolCall
}

func fixed(description, parameters string) func(responses.Value) (string, string) {
	return func(responses.Value) (string, string) { return description, parameters }
}

// member returns a function that takes a call's arguments from one of its fields.
func member(key string) func(responses.Value) string {
	return func(call responses.Value) string {
		if v := call.Get(key); v.IsString() {
			return asObject(v.Str())
		}
		return asObject(call.Get(key).Raw())
	}
}

// defineCustom puts a grammar in the description, where the model can at least read it.
func defineCustom(tool responses.Value) (string, string) {
	description := tool.Get("description").Str()
	format := tool.Get("format")
	if definition := format.Get("definition").Str(); definition != "" {
		description += "\n\nThe input must follow this " + format.Get("syntax").Str() + " grammar:\n" + definition
	}
	return strings.TrimSpace(description), inputParameters
}

// customInput unwraps a custom tool's input. A model that has named the one
// argument otherwise, or has written no JSON, has still written the input.
func customInput(arguments string) string {
	parsed, err := responses.ParseValue(arguments)
	if err != nil || !parsed.IsObject() {
		return cmp.Or(parsed.Str(), arguments)
	}
	if input := parsed.Get("input"); input.IsString() {
		return input.Str()
	}
	var members []responses.Value
	for member := range parsed.All() {
		members = append(members, member)
	}
	if len(members) == 1 && members[0].IsString() {
		return members[0].Str()
	}
	return arguments
}

// asObject returns text if it is a JSON object, spelled as it is, and else an empty one.
func asObject(text string) string {
	if parsed, err := responses.ParseValue(text); err == nil && parsed.IsObject() {
		return parsed.Raw()
	}
	return "{}"
}

// withList makes a member a list, which clients insist on: a string becomes its one element.
func withList(object, key string) string {
	parsed, _ := responses.ParseValue(object) // asObject has checked it
	switch v := parsed.Get(key); {
	case v.IsArray():
		return object
	case v.IsString():
		return responses.Set(object, key, responses.Array(v.Raw()))
	}
	return responses.Set(object, key, "[]")
}

// withDefault sets a member that is absent.
func withDefault(object, key, value string) string {
	if parsed, _ := responses.ParseValue(object); parsed.Get(key).Exists() {
		return object
	}
	return responses.Set(object, key, value)
}

func patchOperation(arguments string) string {
	operation := withDefault(withDefault(asObject(arguments), "type", `"update_file"`), "path", `""`)
	if parsed, _ := responses.ParseValue(operation); parsed.Get("type").Str() == "delete_file" {
		return operation
	}
	return withDefault(operation, "diff", `""`)
}

func execAction(arguments string) string {
	return withDefault(responses.Set(withList(asObject(arguments), "command"), "type", `"exec"`), "env", "{}")
}
