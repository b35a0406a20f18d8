package histories

import "github.com/turnmend/turnmend/internal/simulator"

// A step is a model's reply, before it gets reasoning and ids, and the items
// that answer it.
type step struct {
	reply, answer []item
	prefixes      []string // for the ids of reply
	needsIDs      bool     // an item cannot be detached
}

func (s *step) add(it item, prefix string) {
	s.reply = append(s.reply, it)
	s.prefixes = append(s.prefixes, prefix)
}

// addWithRequiredID adds an item that must keep its id.
func (s *step) addWithRequiredID(it item, prefix string) {
	s.add(it, prefix)
	s.needsIDs = true
}

func (b *builder) functionCall(id string) item {
	return simulator.Call(id, "run", string(object{"cmd": b.text()}.JSON()))
}

// call adds a call that can be detached, with its output.
func (b *builder) call(s *step) {
	id := b.id("call")
	var call, output item
	prefix := choose(b, "call type", "fc", "fc", "ctc", "sh", "apc", "cu", "tsc", "ws")
	switch prefix {
	case "fc":
		call, output = b.functionCall(id), b.maybeID(simulator.Output(id, b.text()), "fco")
		if b.oneIn(4, "output parts") {
			output["output"] = b.inputParts()
		}
	case "ctc":
		call, output = simulator.CustomCall(id, "edit", b.text()), b.maybeID(simulator.CustomOutput(id, b.text()), "ctco")
	case "sh":
		call = item{"type": "shell_call", "action": object{"commands": []string{b.text()}}}
		output = item{"type": "shell_call_output", "output": []object{
			{"stdout": b.text(), "stderr": "", "outcome": object{"type": "exit", "exit_code": 0}},
		}}
	case "apc":
		call = item{"type": "apply_patch_call", "status": "completed", "operation": object{"type": "update_file", "path": "main.go", "diff": b.text()}}
		output = item{"type": "apply_patch_call_output", "status": "completed", "output": b.text()}
	case "cu":
		call = item{"type": "computer_call", "status": "completed", "actions": []object{{"type": "type", "text": b.text()}}}
		output = item{"type": "computer_call_output", "output": object{"type": "computer_screenshot", "image_url": pixel}}
	case "tsc":
		call = item{"type": "tool_search_call", "execution": "client", "arguments": object{"query": b.text()}}
		output = item{"type": "tool_search_output", "execution": "client", "tools": []object{simulator.Tool(b.id("tool"))}}
	case "ws":
		s.add(item{"type": "web_search_call", "status": "completed", "action": object{"type": "search", "query": b.text()}}, prefix)
		return
	}
	s.add(call.With("call_id", id), prefix)
	s.answer = append(s.answer, output.With("call_id", id))
}

// hosted adds a tool that the provider runs, and perhaps more of the reply.
func (b *builder) hosted(s *step) {
	switch prefix := choose(b, "hosted tool", "fs", "ci", "ig", "mcp", "tsc"); prefix {
	case "fs":
		s.addWithRequiredID(item{"type": "file_search_call", "status": "completed", "queries": []string{b.text()}}, prefix)
	case "ci":
		s.addWithRequiredID(item{"type": "code_interpreter_call", "status": "completed", "container_id": "cntr_1", "code": b.text()}, prefix)
	case "ig":
		s.addWithRequiredID(item{"type": "image_generation_call", "status": "completed", "result": "aW1hZ2U="}, prefix)
	case "mcp":
		s.addWithRequiredID(b.mcp("mcp_call").With("output", b.text()), prefix)
	case "tsc":
		s.addWithRequiredID(item{"type": "tool_search_call", "execution": "server", "call_id": nil, "arguments": object{"query": b.text()}}, prefix)
		s.addWithRequiredID(item{"type": "tool_search_output", "execution": "server", "call_id": nil, "tools": []object{}}, "tso")
	}
	if b.oneIn(2, "call after hosted tool") {
		b.call(s)
	}
}

func (b *builder) mcp(itemType string) item {
	return item{"type": itemType, "server_label": "docs", "name": "ask", "arguments": string(object{"q": b.text()}.JSON())}
}

func (b *builder) localShell(s *step) {
	id := b.id("call")
	s.addWithRequiredID(item{
		"type": "local_shell_call", "call_id": id, "status": "completed",
		"action": object{"type": "exec", "command": []string{b.text()}, "env": object{}},
	}, "lsh")
	s.answer = append(s.answer, choose(b, "local shell output",
		item{"type": "local_shell_call_output", "id": id, "output": b.text()}, simulator.Output(id, b.text())))
}

func (b *builder) approval(s *step) {
	id := b.id("mcpr")
	s.addWithRequiredID(b.mcp("mcp_approval_request").With("id", id), "mcpr")
	s.answer = append(s.answer, item{"type": "mcp_approval_response", "approval_request_id": id, "approve": true})
}

// program adds one that has made a call, and has ended or is still waiting.
func (b *builder) program(s *step) {
	id := b.id("call")
	call := b.id("call")
	caller := object{"type": "program", "caller_id": id}
	s.addWithRequiredID(item{"type": "program", "call_id": id, "code": b.text(), "fingerprint": "f"}, "cm")
	s.add(b.functionCall(call).With("caller", caller), "fc")
	s.answer = append(s.answer, simulator.Output(call, b.text()).With("caller", caller))
	if b.oneIn(2, "program ended") {
		s.answer = append(s.answer, item{"type": "program_output", "id": b.id("cmo"), "call_id": id, "status": "completed", "result": b.text()})
	}
}

// async adds a call whose output comes after a message, or has not come.
func (b *builder) async(s *step) {
	id := b.id("call")
	s.add(b.functionCall(id).With("async", true), "fc")
	if b.oneIn(2, "async ended") {
		s.answer = append(s.answer, b.message("user"), simulator.Output(id, b.text()))
	}
}
