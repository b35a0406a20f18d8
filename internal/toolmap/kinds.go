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
	// payload is the member that the client's form of a call has in the place of arguments.
	payload string
	// blank is the payload of a call that has only been announced.
	blank string
	// read returns the payload that a model's arguments mean, or else what is wrong with them.
	read func(arguments string) (payload string, wrong fault)
	// standIn returns a payload that can only fail, and that holds a note.
	standIn func(n note) string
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
		arguments: asWritten("input", inputArguments),
		payload:   "input", blank: `""`, read: readInput, standIn: inputStandIn,
	},
	{
		tool: "tool_search", call: responses.ToolSearchCall, idPrefix: "tsc",
		define: func(tool responses.Value) (string, string) {
			return cmp.Or(tool.Get("description").Str(), "Finds more tools, and makes them available."), cmp.Or(tool.Get("parameters").Raw(), searchParameters)
		},
		arguments: asWritten("arguments", objectJSON),
		payload:   "arguments", blank: "{}", read: readSearch, standIn: searchStandIn,
	},
	{
		tool: "shell", call: "shell_call", idPrefix: "sh",
		define:    defineShell,
		arguments: asWritten("action", objectJSON),
		payload:   "action", blank: `{"commands":[]}`, read: readShell, standIn: shellStandIn,
	},
	{
		tool: "apply_patch", call: "apply_patch_call", idPrefix: "apc",
		define:    fixed(patchDescription, patchParameters),
		arguments: asWritten("operation", objectJSON),
		payload:   "operation", blank: `{"type":"update_file","path":"","diff":""}`, read: readPatch, standIn: patchStandIn,
	},
	{
		tool: "local_shell", call: responses.LocalShellCall, idPrefix: "lsh",
		define:    fixed("Runs one program with its arguments, and returns its output.", localShellParameters),
		arguments: asWritten("action", func(action responses.Value) string { return objectIn(action).Delete("type").String() }),
		payload:   "action", blank: `{"type":"exec","command":[],"env":{}}`, read: readExec, standIn: execStandIn,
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

// asWritten returns a function that makes a call's arguments from its payload. For a stand-in, they are what the model wrote.
func asWritten(payload string, convert func(responses.Value) string) func(responses.Value) string {
	return func(call responses.Value) string {
		if written, isStandIn := writtenIn(call.Get(payload)); isStandIn {
			return written
		}
		return convert(call.Get(payload))
	}
}

func inputArguments(input responses.Value) string { return `{"input":` + input.Requoted() + `}` }

func objectJSON(v responses.Value) string { return objectIn(v).String() }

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

// asObject returns text if it is a JSON object, spelled as it is, and else an empty one.
func asObject(text string) *responses.Object {
	if parsed := responses.Read(text); parsed.IsObject() {
		return responses.Edit(parsed)
	}
	return responses.NewObject()
}
