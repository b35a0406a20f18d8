package toolmap

import (
	"cmp"
	"slices"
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
	// restore sets the members that the client's form of a call has in the place of arguments.
	restore func(call *responses.Object, arguments string)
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
		define: defineCustom,
		arguments: func(call responses.Value) string {
			return responses.NewObject().Str("input", call.Get("input").Str()).String()
		},
		restore: func(call *responses.Object, arguments string) { call.Str("input", customInput(arguments)) },
	},
	{
		tool: "tool_search", call: responses.ToolSearchCall, idPrefix: "tsc",
		define: func(tool responses.Value) (string, string) {
			return cmp.Or(tool.Get("description").Str(), "Finds more tools, and makes them available."), cmp.Or(tool.Get("parameters").Raw(), searchParameters)
		},
		arguments: member("arguments"),
		restore: func(call *responses.Object, arguments string) {
			call.Str("execution", "client").Object("arguments", asObject(arguments))
		},
	},
	{
		tool: "shell", call: "shell_call", idPrefix: "sh",
		define:    defineShell,
		arguments: member("action"),
		restore:   func(call *responses.Object, arguments string) { call.Object("action", withList(arguments, "commands")) },
	},
	{
		tool: "apply_patch", call: "apply_patch_call", idPrefix: "apc",
		define:    fixed(patchDescription, patchParameters),
		arguments: member("operation"),
		restore:   func(call *responses.Object, arguments string) { call.Object("operation", patchOperation(arguments)) },
	},
	{
		tool: "local_shell", call: responses.LocalShellCall, idPrefix: "lsh",
		define:    fixed("Runs one program with its arguments, and returns its output.", localShellParameters),
		arguments: func(call responses.Value) string { return objectIn(call.Get("action")).Delete("type").String() },
		restore:   func(call *responses.Object, arguments string) { call.Object("action", execAction(arguments)) },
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
	return func(call responses.Value) string { return objectIn(call.Get(key)).String() }
}

// objectIn returns the object that a value is, or that its string holds.
func objectIn(v responses.Value) *responses.Object { return asObject(cmp.Or(v.Str(), v.Raw())) }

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
	parsed := responses.Read(arguments)
	if !parsed.IsObject() {
		return cmp.Or(parsed.Str(), arguments)
	}
	if input := parsed.Get("input"); input.IsString() {
		return input.Str()
	}
	if members := slices.Collect(parsed.All()); len(members) == 1 && members[0].IsString() {
		return members[0].Str()
	}
	return arguments
}

// asObject returns text if it is a JSON object, spelled as it is, and else an empty one.
func asObject(text string) *responses.Object {
	if parsed := responses.Read(text); parsed.IsObject() {
		return responses.Edit(parsed)
	}
	return responses.NewObject()
}

// withList makes an argument a list, which clients insist on: a string becomes its one element.
func withList(arguments, key string) *responses.Object {
	object := asObject(arguments)
	switch v := object.Get(key); {
	case v.IsArray():
		return object
	case v.IsString():
		return object.Raw(key, responses.Array(v.Raw()))
	}
	return object.Raw(key, "[]")
}

// setDefault sets a member that is absent.
func setDefault(object *responses.Object, key, raw string) {
	if !object.Get(key).Exists() {
		object.Raw(key, raw)
	}
}

func patchOperation(arguments string) *responses.Object {
	operation := asObject(arguments)
	setDefault(operation, "type", `"update_file"`)
	setDefault(operation, "path", `""`)
	if operation.Get("type").Str() != "delete_file" {
		setDefault(operation, "diff", `""`)
	}
	return operation
}

func execAction(arguments string) *responses.Object {
	action := withList(arguments, "command").Str("type", "exec")
	setDefault(action, "env", "{}")
	return action
}
