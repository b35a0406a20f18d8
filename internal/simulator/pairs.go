package simulator

import (
	"slices"
	"strings"
)

// blocking are the calls that must have an output.
var blocking = []string{
	"function_call", "custom_tool_call", "computer_call", "shell_call", "apply_patch_call", "local_shell_call", "tool_search_call",
}

// A pair names the calls of one type that share a call id.
type pair struct{ call, id string }

// pairs matches outputs to calls by occurrence, since call ids repeat.
type pairs struct {
	waiting  map[pair]int // a key stays, at zero, once its calls are answered
	order    []pair
	open     int
	answered map[string]bool // by call id
	unseen   map[string]int  // by type: references that we cannot resolve
}

func (j *judge) checkPairs() *Rejection {
	p := pairs{waiting: map[pair]int{}, answered: map[string]bool{}, unseen: map[string]int{}}
	for _, item := range j.request.History {
		if item.Str("execution") == "server" {
			continue
		}
		var no *Rejection
		switch name := item.Type(); {
		case slices.Contains(blocking, name), name == "program":
			p.call(item)
		case shapes[name].answers != nil:
			no = j.checkOutput(&p, item)
		case name == "item_reference":
			p.unseen[typeOfID(item.ID())]++
		case j.adjacentPairs && p.open > 0:
			no = invalid("", "invalid_request_error", "No tool output found for tool call %s.", p.unanswered()[0].id)
		case name == "mcp_approval_response" && !j.seen[item.Str("approval_request_id")] && !j.hiddenPast:
			no = invalid("input", "", "The following MCP approval requests have approval responses but weren't passed as input: %s.",
				item.Str("approval_request_id"))
		}
		if no != nil {
			return no
		}
	}
	for _, call := range p.unanswered() {
		if !p.useReference(call.call + "_output") {
			return invalid("input", "", "No tool output found for %s %s.", spoken(call.call), call.id)
		}
	}
	return nil
}

func (p *pairs) call(item Item) {
	key := pair{item.Type(), item.Str("call_id")}
	if key.id == "" {
		return
	}
	if item["async"] == true || key.call == "program" {
		p.waiting[key] += 0 // an output may come, and need not
		return
	}
	p.waiting[key]++
	p.open++
	p.order = append(p.order, key)
}

func (j *judge) checkOutput(p *pairs, item Item) *Rejection {
	name := item.Type()
	id := item.Str("call_id")
	if name == "local_shell_call_output" {
		id = item.ID()
	}
	if id == "" {
		return nil
	}
	if j.uniqueCallIDs && p.answered[id] {
		return invalid("", "", "Duplicate function_call_output for call_id '%s'. "+
			"Each function_call must have exactly one matching function_call_output", id)
	}
	p.answered[id] = true
	called := false
	for _, call := range shapes[name].answers {
		n, known := p.waiting[pair{call, id}]
		if n > 0 {
			p.waiting[pair{call, id}]--
			p.open--
			return nil
		}
		called = called || known
	}
	if called || j.hiddenPast || p.useReference(shapes[name].answers[0]) {
		return nil
	}
	return invalid("input", "", "No tool call found for %s with call_id %s.", spoken(name), id)
}

func (p *pairs) unanswered() []pair {
	return slices.DeleteFunc(slices.Clone(p.order), func(key pair) bool { return p.waiting[key] == 0 })
}

// useReference lets one unresolved reference stand for a missing partner of its type.
func (p *pairs) useReference(partner string) bool {
	if p.unseen[partner] == 0 {
		return false
	}
	p.unseen[partner]--
	return true
}

func spoken(itemType string) string { return strings.ReplaceAll(itemType, "_", " ") }
