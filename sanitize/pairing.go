package sanitize

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

const none = -1

// A pairing links calls and outputs by occurrence, since call ids repeat.
type pairing struct {
	links []link // one for each item
	// Which faults were seen. A rule returns at once if its own was not.
	unpaired, repeatedCalls, repeatedOutputs bool
}

type link struct {
	partner  int  // a call's first output, or an output's call
	step     int  // counts the model's replies up to this item
	repeated bool // an earlier call has this call's id
	next     int  // the next call in this step with this call's id
}

// pairing links each output to a call with its call id: the oldest unanswered
// one in the latest step that used the id. The result is cached until an edit.
func (p *pass) pairing() *pairing {
	if p.pairs != nil {
		return p.pairs
	}
	// For one call id: the index of the oldest unanswered call, and of the newest call.
	type queue struct{ waiting, last int }
	pairs := &pairing{links: make([]link, len(p.items))}
	calls := make(map[string]queue, len(p.items)/3)
	step := 0
	open := 0
	afterModel := false
	for at, it := range p.items {
		byModel := it.ByModel()
		if byModel && (!afterModel || it.IsReasoning()) {
			step++
		}
		afterModel = byModel
		self := &pairs.links[at]
		*self = link{partner: none, step: step, next: none}
		switch {
		case it.IsCall():
			q, known := calls[it.CallID]
			if known && q.waiting != none && pairs.links[q.last].step == step {
				pairs.links[q.last].next = at
			} else {
				q.waiting = at
			}
			calls[it.CallID] = queue{q.waiting, at}
			self.repeated = known
			pairs.repeatedCalls = pairs.repeatedCalls || known
			open++
		case it.IsOutput():
			switch q, known := calls[it.CallID]; {
			case !known:
				pairs.unpaired = true
			case q.waiting == none:
				self.partner = q.last
				pairs.repeatedOutputs = true
			default:
				self.partner = q.waiting
				pairs.links[q.waiting].partner = at
				calls[it.CallID] = queue{pairs.links[q.waiting].next, q.last}
				open--
			}
		}
	}
	pairs.unpaired = pairs.unpaired || open > 0
	p.pairs = pairs
	return pairs
}

// unpairedItems returns the indexes of the calls or outputs that lack a partner
// and can be given one. If the partner may be stored at the provider, an item
// counts only once it is among the rejected.
func (p *pass) unpairedItems(is func(*responses.Item) bool, rejected markSets) []int {
	pairs := p.pairing()
	if !pairs.unpaired {
		return nil
	}
	mayBeHalfOfPair := func(it *responses.Item) bool { return it.Type == responses.ItemReference && !it.IsReasoning() }
	inReference := slices.ContainsFunc(p.items, mayBeHalfOfPair)
	hasParent := p.request.HistoryOnServer()
	var unpaired []int
	for at, it := range p.items {
		lacksPartner := is(it) && pairs.links[at].partner == none
		if !lacksPartner || exemptFromPairing(it) {
			continue
		}
		// A parent comes before the input, so it can hold a call but no answer to one.
		onServer := inReference || hasParent && it.IsOutput()
		if !onServer || rejected.has(it.CallID) {
			unpaired = append(unpaired, at)
		}
	}
	return unpaired
}

func rejectedCalls(r *Remedy) Marks { return r.Calls }

// exemptFromPairing reports whether an item may rightly wait for its partner, or is
// referred to by others.
func exemptFromPairing(it *responses.Item) bool { return isAsync(it) || ofProgram(it) }

func ofProgram(it *responses.Item) bool {
	return it.Type == responses.Program || it.Kind.Call == responses.Program
}

func isAsync(call *responses.Item) bool { return call.Get("async").IsTrue() }
