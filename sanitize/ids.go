package sanitize

import (
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const maxIDLength = 64

// followers describes the model's items that come after a reasoning item.
type followers struct {
	any       bool
	unusable  bool // one has no id that can be sent
	pinned    bool // one must keep its id
	reference bool // one is a reference, which is nothing but its id
}

// detachIDs keeps the ids of a run together or removes them together: a
// provider rejects a model's id without its reasoning's, and the reverse.
//
// It walks backwards, since a reasoning item that is dropped hands its
// followers to the run before it.
func detachIDs(p *pass) {
	if p.IDs == IDsKeep {
		return
	}
	everywhere := p.IDs == IDsStrip || p.Purpose == Summary
	usable := p.usableIDs()
	settle := func(from, to int, keep bool) {
		for at := from; at < to; at++ {
			if it := p.items[at]; it.HasID && (!keep || !usable[at]) {
				p.replace(at, detached(it))
			}
		}
	}
	var run followers
	end := len(p.items)
	for at := end - 1; at >= 0; at-- {
		switch it := p.items[at]; {
		case !it.ByModel():
			settle(at+1, end, false)
			settle(at, at+1, !everywhere)
			run, end = followers{}, at
		case !it.IsReasoning():
			run.any = true
			run.unusable = run.unusable || !usable[at]
			run.pinned = run.pinned || it.HasID && !it.Detachable()
			run.reference = run.reference || it.Type == responses.ItemReference
		default:
			keep := usable[at] && p.keepsRun(it, run, everywhere)
			settle(at, end, keep)
			if end = at; keep || !p.goesWithItsID(it) {
				run = followers{}
			} else {
				run.unusable = run.any
			}
		}
	}
	settle(0, end, false)
	p.closeHoles()
}

func (p *pass) keepsRun(reasoning *responses.Item, run followers, everywhere bool) bool {
	switch {
	case !run.any, !p.stored() && reasoning.Get("encrypted_content").IsEmpty():
		return false
	case everywhere:
		return run.reference || run.pinned && reasoning.Type == responses.ItemReference
	}
	return run.pinned || !run.unusable
}

// detached returns an item without its id, if it can do without. A reference
// to reasoning is then nothing at all.
func detached(it *responses.Item) *responses.Item {
	switch {
	case it.Detachable():
		return it.Without("id")
	case it.IsReasoning():
		return nil
	}
	return it
}

// goesWithItsID reports whether a reasoning item is dropped once it has no id.
func (p *pass) goesWithItsID(reasoning *responses.Item) bool {
	return reasoning.Type == responses.ItemReference ||
		p.Has(responses.NeedsReasoningID) && p.runs(string(responses.NeedsReasoningID)) ||
		!hasSubstance(reasoning) && p.runs(ruleDropReasoning)
}

// usableIDs tells for each item whether its id is well formed, new in the
// request, and not known to be stale.
func (p *pass) usableIDs() []bool {
	usable, seen := make([]bool, len(p.items)), make(map[string]struct{}, p.countIDs())
	stale, freeForm := p.marked(func(r *Remedy) Marks { return r.IDs }), p.Has(responses.FreeFormIDs)
	for at, it := range p.items {
		if _, repeated := seen[it.ID]; it.ID == "" || repeated {
			continue
		}
		seen[it.ID] = struct{}{}
		usable[at] = (freeForm || wellFormed(it)) && !stale.Has(it.ID)
	}
	return usable
}

func (p *pass) countIDs() (count int) {
	for _, it := range p.items {
		if it.HasID {
			count++
		}
	}
	return count
}

func wellFormed(it *responses.Item) bool {
	return len(it.ID) <= maxIDLength && isName(it.ID) && !strings.HasSuffix(it.ID, "_") && strings.HasPrefix(it.ID, it.Kind.IDPrefix)
}

// isName reports whether text matches ^[a-zA-Z0-9_-]+$.
func isName(text string) bool { return text != "" && allIn(&nameBytes, text) }

func allIn(set *[256]bool, text string) bool {
	for i := range len(text) {
		if !set[text[i]] {
			return false
		}
	}
	return true
}

const alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

var nameBytes = byteSet(alphanumerics + "_-")

func byteSet(members string) (set [256]bool) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}
