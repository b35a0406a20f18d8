package sanitize

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const (
	unknownTool = "unknown_tool"
	noResult    = `"[turnmend: no result was recorded for this call. It may or may not have run.]"`
)

func pairItem(itemType, callID, fields string) string {
	return `{"type":"` + itemType + `","call_id":` + responses.Quote(callID) + `,` + fields + `}`
}

func standInOutput(outputType, callID string) *responses.Item {
	fields := `"output":` + noResult
	switch outputType {
	case responses.LocalShellOutput:
		return responses.NewItem(`{"type":"` + outputType + `","id":` + responses.Quote(callID) + `,` + fields + `}`)
	case "shell_call_output":
		fields = `"output":[{"stdout":"","stderr":` + noResult + `,"outcome":{"type":"timeout"}}]`
	case "apply_patch_call_output":
		fields += `,"status":"failed"`
	case "tool_search_output":
		fields = `"execution":"client","status":"completed","tools":[]`
	}
	return responses.NewItem(pairItem(outputType, callID, fields))
}

func standInCall(output *responses.Item, name string) *responses.Item {
	callType := output.Kind.Call
	named := `"name":` + responses.Quote(cmp.Or(name, unknownTool))
	fields := named + `,"arguments":"{}"`
	switch callType {
	case responses.CustomToolCall:
		fields = named + `,"input":""`
	case responses.ComputerCall:
		fields = `"status":"completed","action":{"type":"screenshot"},"pending_safety_checks":[]`
	case responses.ToolSearchCall:
		fields = `"execution":"client","status":"completed","arguments":{}`
	case responses.LocalShellCall:
		fields = `"status":"completed","action":{"type":"exec","command":[],"env":{}}`
	case "shell_call":
		fields = `"status":"completed","action":{"commands":[]}`
	case "apply_patch_call":
		fields = `"status":"completed","operation":{"type":"update_file","path":"unknown","diff":""}`
	}
	return responses.NewItem(pairItem(callType, output.CallID, fields))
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
	return call.Rewritten(pairItem(responses.FunctionCall, callID, `"name":`+responses.Quote(name)+`,"arguments":`+responses.Quote(arguments)))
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
		raw = responses.Array(responses.Set(result.Raw(), "type", `"input_image"`))
	case result.IsString():
		raw = responses.Quote("failed: " + result.Str())
	case output.Kind.Call == "shell_call" && responses.Text(result) != "":
		raw = responses.Quote(shellText(result))
	default:
		raw = responses.Quote(fieldsOf(output, ""))
	}
	return output.Rewritten(pairItem(responses.FunctionCallOutput, output.CallID, `"output":`+raw))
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
	var members []string
	for member := range it.All() {
		key := member.Key()
		if !slices.Contains([]string{"type", "id", "call_id", "name", "status", except}, key) {
			members = append(members, responses.Quote(key)+":"+member.Raw())
		}
	}
	return "{" + strings.Join(members, ",") + "}"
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
		result = `[{"type":"input_image","image_url":` + responses.Quote("data:image/png;base64,"+given.Str()) + `}]`
	} else if !given.IsEmpty() {
		result = responses.Quote(cmp.Or(given.Str(), given.Raw()))
	}
	id := hashedCallID(it.Type + cmp.Or(it.ID, fieldsOf(it, resultField)))
	p.replace(at, functionCall(it, id, fieldsOf(it, resultField)))
	return insertion{at + 1, responses.NewItem(pairItem(responses.FunctionCallOutput, id, `"output":`+result))}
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
