package sanitize

import "github.com/turnmend/turnmend/responses"

// uniqueIDLength tells a provider's random ids from counters such as msg_4,
// which a client may give to two turns that happen to read the same.
const uniqueIDLength = 20

// hasUniqueID reports whether an item's id can be trusted to name only this item.
func hasUniqueID(it *responses.Item) bool {
	return it.IsReasoning() || !it.Detachable() || it.ByModel() && len(it.ID) >= uniqueIDLength
}

// dropRepeatedItems drops a copy of the item before it, or of an earlier item
// with the same id. Repeated outputs are left to mergeRepeatedOutputs.
func dropRepeatedItems(p *pass) {
	var hasher responses.Hasher
	var previous *responses.Item
	same := func(a, b *responses.Item) bool { return a != nil && hasher.Item(a) == hasher.Item(b) }
	first := make(map[string]*responses.Item, p.countIDs())
	digests := map[*responses.Item]responses.Digest{} // of first items, each hashed once however often its id returns
	p.edit(func(it *responses.Item) *responses.Item {
		if it.IsOutput() || it.ID == "" && !it.IsCall() {
			previous = it
			return it
		}
		if previous != nil && previous.ID == it.ID && previous.CallID == it.CallID && len(previous.Raw()) <= 2*len(it.Raw()) && same(previous, it) {
			return nil
		}
		earlier := first[it.ID]
		if earlier == nil && it.ID != "" {
			first[it.ID] = it
		}
		if earlier != nil && hasUniqueID(it) {
			if _, ok := digests[earlier]; !ok {
				digests[earlier] = hasher.Item(earlier)
			}
			if digests[earlier] == hasher.Item(it) {
				return nil
			}
		}
		previous = it
		return it
	})
}

// mergeRepeatedOutputs handles a call that is answered twice. Two outputs
// from one turn are merged, with the later one's text first. An output from a
// later turn gets a stand-in call, so that what was already sent stays as it was.
func mergeRepeatedOutputs(p *pass) {
	pairs := p.pairing()
	if !pairs.repeatedOutputs {
		return
	}
	type answer struct {
		call   int
		digest responses.Digest
	}
	var hasher responses.Hasher
	var standIns []insertion
	given := map[answer]bool{}
	merged := map[int]bool{}
	for at, it := range p.items {
		link := pairs.links[at]
		if !it.IsOutput() || link.partner == none || isAsync(p.items[link.partner]) {
			continue
		}
		this := answer{link.partner, hasher.Item(it)}
		first := pairs.links[link.partner].partner
		if at == first {
			given[this] = true
			continue
		}
		switch {
		case given[this]:
			p.replace(at, nil)
		case !merged[first] && link.step == pairs.links[first].step && it.Get("output").IsString() && p.items[first].Get("output").IsString():
			merged[first] = true
			p.replace(at, nil)
			p.items[first] = p.items[first].With("output", responses.Quote(it.Get("output").Str()+
				"\n[turnmend: the result above replaces an earlier one for this call, which read:]\n"+p.items[first].Get("output").Str()))
		default:
			p.recordRepair(it.Origin)
			standIns = append(standIns, insertion{at, standInCall(it, p.items[link.partner].Get("name").Str())})
		}
		given[this] = true
	}
	p.insert(standIns)
	p.closeHoles()
}
