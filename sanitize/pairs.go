package sanitize

import (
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
		switch call := p.items[link.partner]; {
		case output.Kind.Call == call.Type, leftAlone(call):
		case call.Type == responses.LocalShellCall && output.Type == responses.FunctionCallOutput: // as Codex answers
		case call.Type == responses.CustomToolCall:
			p.replace(at, asFunctionOutput(output).With("type", responses.Quote(call.Kind.Output)))
		default:
			p.replace(link.partner, asFunctionCall(call))
			p.replace(at, asFunctionOutput(output))
			if first := links[link.partner].partner; first != at {
				p.replace(first, asFunctionOutput(p.items[first]))
			}
		}
	}
}

func addMissingCalls(p *pass) {
	var standIns []insertion
	for _, at := range p.looseItems((*responses.Item).IsOutput) {
		if it := p.items[at]; it.Type == responses.LocalShellOutput {
			p.replace(at, asFunctionOutput(it)) // its own call would need an invented id
		} else {
			p.found(it.Origin)
		}
		standIns = append(standIns, insertion{at, standInCall(p.items[at], p.items[at].Get("name").Str())})
	}
	p.insert(standIns)
}

// addMissingOutputs puts each stand-in where the model's reply ends, so that
// it splits no run and does not move when the history grows. The one exception
// is a history that ends in the call: a next reply with no reasoning of its own
// cannot be told from more of this one, and the stand-in moves past it, once.
func addMissingOutputs(p *pass) {
	var standIns []insertion
	for _, remedy := range p.Remedies {
		named := func(it *responses.Item) bool { return it.CallID == remedy.ServerCall }
		if remedy.ServerCall != "" && !slices.ContainsFunc(p.items, named) {
			p.found(-1)
			standIns = append(standIns, insertion{0, standInOutput(responses.FunctionCallOutput, remedy.ServerCall)})
		}
	}
	end := 0
	for _, at := range p.looseItems((*responses.Item).IsCall) {
		if it := p.items[at]; it.Type == responses.ComputerCall {
			// Its own output is a screenshot, and a blank one misleads. Under
			// its old id, it could pair with another computer call's output.
			p.replace(at, functionCall(it, hashedCallID(it.CallID), fieldsOf(it, "")))
		} else {
			p.found(it.Origin)
		}
		for end = max(end, at+1); end < len(p.items) && p.items[end].ByModel() && !p.items[end].IsReasoning(); {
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
		if call := p.items[at]; link.repeated && link.partner != none && !leftAlone(call) {
			uses[call.CallID]++
			id := hashedCallID(call.CallID + "\x00" + strconv.Itoa(uses[call.CallID]))
			p.replace(at, withCallID(call, id))
			p.replace(link.partner, withCallID(p.items[link.partner], id))
		}
	}
}

func shortenCallID(it *responses.Item) *responses.Item {
	if len(it.CallID) <= maxIDLength || utf8.RuneCountInString(it.CallID) <= maxIDLength ||
		it.Type == responses.Program || it.Kind.Call == responses.Program {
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
	links, before := p.pairing().links, len(p.findings)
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
				p.found(p.items[output].Origin)
			}
			items = append(items, p.items[output])
		}
		due = due[:0]
	}
	if len(p.findings) > before {
		p.setItems(items)
	}
}
