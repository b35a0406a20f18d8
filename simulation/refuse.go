package simulation

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

func invalid(param, code, format string, args ...any) *refusal {
	return &refusal{status: http.StatusBadRequest, Type: "invalid_request_error", Code: code, Param: param, Message: fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) *refusal {
	return &refusal{status: http.StatusNotFound, Type: "invalid_request_error", Message: fmt.Sprintf(format, args...)}
}

// refuseTools returns what a server says against a request's tools and settings, or nil.
func (n nature) refuseTools(r request) *refusal {
	effort, tools := r.inForce()
	for at, t := range r.Tools {
		if n.has(rejectsKinds) && t.Type != toolFunction {
			return invalid(fmt.Sprintf("tools[%d].type", at), "invalid_value", "Invalid value: '%s'. Supported values are: 'function'.", t.Type)
		}
	}
	isAwkward := func(t tool) bool { return strings.Contains(t.Description, awkward) }
	if n.has(rejectsAwkward) && slices.ContainsFunc(callable(tools), isAwkward) {
		return invalid("", "", "Failed to initialize samplers: failed to parse grammar")
	}
	clashes := effort != "" && effort != "none" && r.ToolChoice == "required"
	if n.has(rejectsClash) && clashes {
		return invalid("", "", "Thinking may not be enabled when tool_choice forces tool use.")
	}
	return nil
}

// refuseItems returns what a server says against the types of a request's own items, or nil.
func (n nature) refuseItems(input []item) *refusal {
	for at, it := range input {
		if n.has(plainItemsOnly) && !isPlain(it) {
			if n.family == llama {
				return invalid("", "", "Cannot determine type of 'item'")
			}
			return invalid("", "", "input[%d]: unknown input item type: %q", at, it.Type)
		}
		if it.Type != typeUpdate {
			continue
		}
		if n.has(rejectsUpdates) {
			return invalid(fmt.Sprintf("input[%d].type", at), "invalid_value",
				"Invalid value: '%s'. Supported values are: 'message', 'reasoning', 'function_call' and 'function_call_output'.", it.Type)
		}
		if at > 0 && input[at-1].Type == typeUpdate {
			return invalid(fmt.Sprintf("input[%d]", at), "", "Consecutive configuration updates are not allowed.")
		}
	}
	return nil
}

func isPlain(it item) bool {
	switch it.Type {
	case "", typeMessage, typeReasoning:
		return true
	case typeFunctionCall, typeFunctionCall + outputSuffix:
		return it.CallID != ""
	}
	return false
}

// refusePairs rejects a call with no output, and an output with no call. A task has no call_id, and is neither.
func (n nature) refusePairs(history []item) *refusal {
	if !n.has(checksPairs) {
		return nil
	}
	var open []item
	for _, it := range history {
		if it.isCall() {
			open = append(open, it)
		}
		if !it.isOutput() || it.CallID == "" {
			continue
		}
		at := slices.IndexFunc(open, func(call item) bool { return call.CallID == it.CallID })
		if at < 0 {
			return invalid("input", "", "No tool call found for %s with call_id %s.", inWords(it), it.CallID)
		}
		open = slices.Delete(open, at, at+1)
	}
	if len(open) > 0 {
		return invalid("input", "", "No tool output found for %s %s.", inWords(open[0]), open[0].CallID)
	}
	return nil
}

func inWords(it item) string { return strings.ReplaceAll(it.Type, "_", " ") }

func (n nature) overflow(size int) *refusal {
	switch n.family {
	case honest:
		return invalid("input", "context_length_exceeded", "Your input exceeds the context window of this model. Please adjust your input and try again.")
	case llama:
		r := invalid("", "", "request (%d tokens) exceeds the available context size (%d tokens), try increasing it", size, n.window)
		r.Type = "exceed_context_size_error"
		return r
	}
	return invalid("", "", "This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", n.window, size)
}

// mayRefuse reports whether a turn asks for something that the server cannot do in any form.
func (n nature) mayRefuse(t turn) bool {
	clashes := t.forced && n.has(rejectsClash)
	unusable := t.awkward != nil && n.has(rejectsAwkward)
	return clashes || unusable
}
