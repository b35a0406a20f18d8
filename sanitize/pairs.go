package sanitize

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/turnmend/turnmend/responses"
)

func matchOutputTypes(p *pass) {
	links := p.pairing().links
	for at, link := range links {
		output := p.items[at]
		if link.partner == none || link.partner > at {
			continue
		}
		call := p.items[link.partner]
		if output.Kind.Call == call.Type || exemptFromPairing(call) {
			continue
		}
		if call.Type == responses.LocalShellCall && output.Type == responses.FunctionCallOutput {
			continue // this is how Codex answers a local shell call
		}
		if call.Type == responses.CustomToolCall {
			p.replace(at, asFunctionOutput(output).With("type", responses.Quote(call.Kind.Output)))
			continue
		}
		p.replace(link.partner, asFunctionCall(call))
		p.replace(at, asFunctionOutput(output))
		if first := links[link.partner].partner; first != at {
			p.replace(first, asFunctionOutput(p.items[first]))
		}
	}
}

func addMissingCalls(p *pass) {
	var standIns []insertion
	rejected := p.marked(rejectedCalls)
	for _, at := range p.unpairedItems((*responses.Item).IsOutput, rejected) {
		rejected.claim(p.items[at].CallID, &p.credit)
		if it := p.items[at]; it.Type == responses.LocalShellOutput {
			p.replace(at, asFunctionOutput(it)) // a stand-in local_shell_call would need an invented item id
		} else {
			p.recordRepair(it.Origin)
		}
		standIns = append(standIns, insertion{at, standInCall(p.items[at], p.items[at].Get("name").Str())})
	}
	p.insert(standIns)
}

// addMissingOutputs gives each unanswered call a stand-in output. It goes at the
// end of the model's reply, where it splits no run (see detachIDs) and stays put
// as the history grows. It moves only if the history ended in the call and the
// next reply has no reasoning: the two replies then look like one.
func addMissingOutputs(p *pass) {
	var standIns []insertion
	for remedy := range p.remedies {
		named := func(it *responses.Item) bool { return it.CallID == remedy.ServerCall }
		if remedy.ServerCall != "" && !slices.ContainsFunc(p.items, named) {
			p.recordRepair(-1)
			standIns = append(standIns, insertion{0, standInOutput(cmp.Or(remedy.ServerOutput, responses.FunctionCallOutput), remedy.ServerCall)})
		}
	}
	end := 0
	rejected := p.marked(rejectedCalls)
	for _, at := range p.unpairedItems((*responses.Item).IsCall, rejected) {
		rejected.claim(p.items[at].CallID, &p.credit)
		if it := p.items[at]; it.Type == responses.ComputerCall {
			// A computer call's output must be a screenshot, and a blank one would
			// mislead the model, so it becomes a function call. It gets a new id,
			// since the old one could pair with another computer call's output.
			p.replace(at, functionCall(it, hashedCallID(it.CallID), fieldsOf(it, "")))
		} else {
			p.recordRepair(it.Origin)
		}
		end = max(end, at+1)
		for end < len(p.items) && p.items[end].ByModel() && !p.items[end].IsReasoning() {
			end++
		}
		call := p.items[at]
		output := standInOutput(call.Kind.Output, call.CallID)
		if caller := call.Get("caller"); !caller.IsEmpty() {
			output = output.With("caller", caller.Raw())
		}
		standIns = append(standIns, insertion{end, output})
	}
	p.insert(standIns)
}

func renameRepeatedCalls(p *pass) {
	pairs := p.pairing()
	if !pairs.repeatedCalls {
		return
	}
	uses := map[string]int{}
	for at, link := range pairs.links {
		if call := p.items[at]; link.repeated && link.partner != none && !exemptFromPairing(call) {
			uses[call.CallID]++
			id := hashedCallID(call.CallID + "\x00" + strconv.Itoa(uses[call.CallID]))
			p.replace(at, withCallID(call, id))
			p.replace(link.partner, withCallID(p.items[link.partner], id))
		}
	}
}

func shortenCallID(it *responses.Item) *responses.Item {
	tooLong := len(it.CallID) > maxIDLength && utf8.RuneCountInString(it.CallID) > maxIDLength
	if !tooLong || ofProgram(it) {
		return it
	}
	return withCallID(it, hashedCallID(it.CallID))
}

func hashedCallID(from string) string {
	sum := sha256.Sum256([]byte(from))
	return "call_" + hex.EncodeToString(sum[:12])
}

func withCallID(it *responses.Item, id string) *responses.Item {
	if it.Type == responses.LocalShellOutput && it.ID == it.CallID {
		it = it.With("id", responses.Quote(id))
	}
	if it.Get("call_id").Exists() {
		it = it.With("call_id", responses.Quote(id))
	}
	return it
}

func adjacentOutputs(p *pass) {
	links := p.pairing().links
	before := len(p.repairs)
	items := make([]*responses.Item, 0, len(p.items))
	var due []int // the outputs of the calls just passed
	for at, it := range p.items {
		partner := links[at].partner
		if it.IsCall() && partner != none {
			due = append(due, partner)
		}
		if !it.IsOutput() || partner == none || links[partner].partner != at {
			items = append(items, it)
		}
		if at+1 < len(p.items) && p.items[at+1].IsCall() {
			continue
		}
		slices.Sort(due)
		for _, output := range due {
			if output != len(items) {
				p.recordRepair(p.items[output].Origin)
			}
			items = append(items, p.items[output])
		}
		due = due[:0]
	}
	if len(p.repairs) > before {
		p.setItems(items)
	}
}
