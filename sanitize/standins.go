package sanitize

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const (
	unknownTool = "unknown_tool"
	noResult    = "[turnmend: no result was recorded for this call. It may or may not have run.]"
)

// pairItem starts the JSON of a call or an output.
func pairItem(itemType, callID string) *responses.Object {
	return responses.NewObject().Str("type", itemType).Str("call_id", callID)
}

// functionOutput returns the JSON of a function's output, from that of its result.
func functionOutput(callID, result string) string {
	return pairItem(responses.FunctionCallOutput, callID).Raw("output", result).String()
}

func standInOutput(outputType, callID string) *responses.Item {
	output := pairItem(outputType, callID)
	switch outputType {
	case responses.LocalShellOutput:
		output.Delete("call_id").Str("id", callID).Str("output", noResult)
	case "shell_call_output":
		result := responses.NewObject().Str("stdout", "").Str("stderr", noResult).Raw("outcome", `{"type":"timeout"}`)
		output.Raw("output", responses.Array(result.String()))
	case "apply_patch_call_output":
		output.Str("output", noResult).Str("status", "failed")
	case "tool_search_output":
		output.Str("execution", "client").Str("status", "completed").Raw("tools", "[]")
	default:
		output.Str("output", noResult)
	}
	return responses.NewItem(output.String())
}

func standInCall(output *responses.Item, name string) *responses.Item {
	name = cmp.Or(name, unknownTool)
	call := pairItem(output.Kind.Call, output.CallID)
	switch output.Kind.Call {
	case responses.CustomToolCall:
		call.Str("name", name).Str("input", "")
	case responses.ComputerCall:
		call.Str("status", "completed").Raw("action", `{"type":"screenshot"}`).Raw("pending_safety_checks", "[]")
	case responses.ToolSearchCall:
		call.Str("execution", "client").Str("status", "completed").Raw("arguments", "{}")
	case responses.LocalShellCall:
		call.Str("status", "completed").Raw("action", `{"type":"exec","command":[],"env":{}}`)
	case "shell_call":
		call.Str("status", "completed").Raw("action", `{"commands":[]}`)
	case "apply_patch_call":
		call.Str("status", "completed").Raw("operation", `{"type":"update_file","path":"unknown","diff":""}`)
	default:
		call.Str("name", name).Str("arguments", "{}")
	}
	return responses.NewItem(call.String())
}

// asFunctionCall returns a function call that says what another kind of call did.
func asFunctionCall(call *responses.Item) *responses.Item {
	if call.Type == responses.FunctionCall {
		return call
	}
	return functionCall(call, call.CallID, fieldsOf(call, ""))
}

func functionCall(call *responses.Item, callID, arguments string) *responses.Item {
	name := cmp.Or(call.Get("name").Str(), strings.TrimSuffix(call.Type, "_call"))
	return call.Rewritten(pairItem(responses.FunctionCall, callID).Str("name", name).Str("arguments", arguments).String())
}

// asFunctionOutput returns a function's output with the same text or picture.
func asFunctionOutput(output *responses.Item) *responses.Item {
	if output.Type == responses.FunctionCallOutput {
		return output
	}
	result := output.Get(cmp.Or(output.Kind.Payload, "output"))
	var raw string
	switch {
	case output.Kind.Call == responses.CustomToolCall && result.Exists(), result.IsString() && output.Get("status").Str() != "failed":
		raw = result.Raw()
	case output.Kind.Call == responses.ComputerCall && result.IsObject():
		raw = responses.Array(responses.Edit(result).Str("type", "input_image").String())
	case result.IsString():
		raw = responses.Quote("failed: " + result.Str())
	case output.Kind.Call == "shell_call" && responses.Text(result) != "":
		raw = responses.Quote(shellText(result))
	default:
		raw = responses.Quote(fieldsOf(output, ""))
	}
	return output.Rewritten(functionOutput(output.CallID, raw))
}

func shellText(results responses.Value) string {
	var lines []string
	for result := range results.All() {
		lines = append(lines, result.Get("stdout").Str()+result.Get("stderr").Str(), result.Get("outcome").Raw())
	}
	return strings.Join(lines, "\n")
}

// fieldsOf returns a JSON object of what an item says, apart from one field
// and from what identifies it.
func fieldsOf(it *responses.Item, except string) string {
	fields := responses.NewObject()
	for member := range it.All() {
		if key := member.Key(); !slices.Contains([]string{"type", "id", "call_id", "name", "status", except}, key) {
			fields.Add(key, member.Raw())
		}
	}
	return fields.String()
}

// plainItems rewrites every tool's items as function calls and outputs. An item
// with no such form, like a reference or an approval, stays for the provider to reject.
func plainItems(p *pass) {
	var outputs []insertion
	for at, it := range p.items {
		switch {
		case it.IsCall():
			p.replace(at, asFunctionCall(it))
		case it.IsOutput():
			p.replace(at, asFunctionOutput(it))
		case ranByProvider(it):
			outputs = append(outputs, p.retellHosted(at, it))
		}
	}
	p.insert(outputs)
}

// retellHosted puts a function call in the place of a hosted call, and returns the output that goes after it.
func (p *pass) retellHosted(at int, it *responses.Item) insertion {
	resultField := cmp.Or(it.Kind.Payload, "result")
	result := `"[turnmend: the provider ran this tool. Its result is not in the history.]"`
	if given := it.Get(resultField); it.Type == responses.ImageCall && given.Str() != "" {
		result = responses.Array(imagePart().Str("image_url", "data:image/png;base64,"+given.Str()).String())
	} else if !given.IsEmpty() {
		result = responses.Quote(cmp.Or(given.Str(), given.Raw()))
	}
	id := hashedCallID(it.Type + cmp.Or(it.ID, fieldsOf(it, resultField)))
	p.replace(at, functionCall(it, id, fieldsOf(it, resultField)))
	return insertion{at + 1, responses.NewItem(functionOutput(id, result))}
}

// ranByProvider reports whether an item records a tool that the provider ran itself.
func ranByProvider(it *responses.Item) bool {
	switch it.Type {
	case "web_search_call", "file_search_call", "code_interpreter_call", responses.ImageCall, "mcp_call", "mcp_list_tools",
		responses.ToolSearchCall, "tool_search_output":
		return true
	}
	return false
}
