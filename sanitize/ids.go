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

// detachIDs removes the ids that could get a request rejected. A run is a
// reasoning item and the model's items that follow it. A provider rejects a run
// in which only some items have ids, so a run keeps all its ids or loses them all.
//
// It walks backwards, since the followers of a reasoning item that is dropped
// join the run before it.
func detachIDs(p *pass) {
	if p.IDs == IDsKeep || p.Profile.Has(responses.SpeaksChat) { // Chat Completions is sent no item ids
		return
	}
	stored := p.stored()
	everywhere := p.IDs == IDsStrip || p.Purpose == Summary
	stale := p.marked(func(r *Remedy) Marks { return r.IDs })
	usable := p.usableIDs(stale)
	// detachRange removes the ids in items[from:to]. With keep, it spares the usable ones.
	detachRange := func(from, to int, keep bool) {
		for at := from; at < to; at++ {
			it := p.items[at]
			spared := keep && usable[at]
			if !it.HasID || spared {
				continue
			}
			if edited := detached(it); edited != it {
				stale.claim(it.ID, &p.credit)
				p.replace(at, edited)
			}
		}
	}
	var run followers
	end := len(p.items)
	for at := end - 1; at >= 0; at-- {
		switch it := p.items[at]; {
		case !it.ByModel():
			detachRange(at+1, end, false)
			detachRange(at, at+1, !everywhere)
			run = followers{}
			end = at
		case !it.IsReasoning():
			run.any = true
			run.unusable = run.unusable || !usable[at]
			run.pinned = run.pinned || it.HasID && !it.Detachable()
			run.reference = run.reference || it.Type == responses.ItemReference
		default:
			canBeFound := stored || !it.Get("encrypted_content").IsEmpty()
			keep := usable[at] && canBeFound && keepsRun(it, run, everywhere)
			detachRange(at, end, keep)
			end = at
			if keep || !p.droppedWithoutID(it) {
				run = followers{}
			} else {
				run.unusable = run.any
			}
		}
	}
	detachRange(0, end, false)
	p.closeHoles()
}

// keepsRun reports whether a run keeps its ids. With everywhere, ids are removed
// wherever the history can do without them.
func keepsRun(reasoning *responses.Item, run followers, everywhere bool) bool {
	switch {
	case !run.any:
		return false
	case everywhere:
		return run.reference || run.pinned && reasoning.Type == responses.ItemReference
	}
	return run.pinned || !run.unusable
}

// detached returns an item without its id, if it can do without. For a
// reference to reasoning, which is only an id, it returns nil.
func detached(it *responses.Item) *responses.Item {
	switch {
	case it.Detachable():
		return it.Detached()
	case it.IsReasoning():
		return nil
	}
	return it
}

// droppedWithoutID reports whether a reasoning item is dropped once it has no id.
func (p *pass) droppedWithoutID(reasoning *responses.Item) bool {
	needsID := p.Has(responses.NeedsReasoningID) && p.runs(string(responses.NeedsReasoningID))
	droppedAsEmpty := !hasBlobOrText(reasoning) && p.runs(ruleDropReasoning)
	return reasoning.Type == responses.ItemReference || needsID || droppedAsEmpty
}

// usableIDs tells for each item whether its id is well formed, new in the
// request, and not known to be stale.
func (p *pass) usableIDs(stale markSets) []bool {
	usable := make([]bool, len(p.items))
	seen := make(map[string]struct{}, p.countIDs())
	freeForm := p.Has(responses.FreeFormIDs)
	for at, it := range p.items {
		if _, repeated := seen[it.ID]; it.ID == "" || repeated {
			continue
		}
		seen[it.ID] = struct{}{}
		// A blob is bound to the id that its provider gave it.
		renamed := it.Type == responses.Reasoning && strings.Contains(it.ID, responses.OwnIDMark) && !it.Get("encrypted_content").IsEmpty()
		usable[at] = (freeForm || wellFormed(it)) && !stale.has(it.ID) && !renamed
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
