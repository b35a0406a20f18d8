package sanitize

import "github.com/turnmend/turnmend/responses"

const none = -1

// A pairing links calls and outputs by occurrence, since call ids repeat.
type pairing struct {
	links []link // one for each item
	// What there is to mend, so that a healthy history is walked once.
	loose, repeatedCalls, repeatedOutputs bool
}

type link struct {
	partner  int  // a call's first output, or an output's call
	step     int  // counts the model's replies up to this item
	repeated bool // an earlier call has this call's id
	next     int  // the next call in this step with this call's id
}

// pairing gives an output to the latest step's calls with its id, oldest first.
func (p *pass) pairing() *pairing {
	if p.pairs != nil {
		return p.pairs
	}
	type queue struct{ waiting, last int }
	pairs := &pairing{links: make([]link, len(p.items))}
	calls := make(map[string]queue, len(p.items)/3)
	step, open, afterModel := 0, 0, false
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
			calls[it.CallID], self.repeated = queue{q.waiting, at}, known
			pairs.repeatedCalls = pairs.repeatedCalls || known
			open++
		case it.IsOutput():
			switch q, known := calls[it.CallID]; {
			case !known:
				pairs.loose = true
			case q.waiting == none:
				self.partner, pairs.repeatedOutputs = q.last, true
			default:
				self.partner, pairs.links[q.waiting].partner = q.waiting, at
				calls[it.CallID] = queue{pairs.links[q.waiting].next, q.last}
				open--
			}
		}
	}
	pairs.loose = pairs.loose || open > 0
	p.pairs = pairs
	return pairs
}

// looseItems returns the indexes of the calls or outputs that lack a partner
// and can be given one. Where the partner may be on the server, that is only
// those to which the provider has objected.
func (p *pass) looseItems(is func(*responses.Item) bool) []int {
	pairs := p.pairing()
	if !pairs.loose {
		return nil
	}
	onServer := p.request.HistoryOnServer()
	for _, it := range p.items {
		onServer = onServer || it.Type == responses.ItemReference && !it.IsReasoning()
	}
	objected := p.marked(func(r *Remedy) Marks { return r.Calls })
	var loose []int
	for at, it := range p.items {
		if is(it) && pairs.links[at].partner == none && !leftAlone(it) && (!onServer || objected.Has(it.CallID)) {
			loose = append(loose, at)
		}
	}
	return loose
}

// leftAlone reports whether an item may rightly wait for its partner, or is
// referred to by others.
func leftAlone(it *responses.Item) bool {
	return isAsync(it) || it.Type == responses.Program || it.Kind.Call == responses.Program
}

func isAsync(call *responses.Item) bool { return call.Get("async").IsTrue() }
