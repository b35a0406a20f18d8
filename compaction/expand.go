package compaction

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

// identity returns the hash by which a client's item is matched with a sealed one.
// Clients rebuild the messages that they keep, so only a message's role and text count,
// and the name and text of a task that came as an output.
func identity(hasher *responses.Hasher, it *responses.Item) uint64 {
	if it.Type == responses.Message {
		return xxh3.HashString(it.Role + "\x00" + responses.Text(it.Get("content")))
	}
	if it.IsTask() && it.Kind.Call != "" {
		return xxh3.HashString(it.Type + "\x00" + it.Get("name").Str() + "\x00" + responses.Text(it.Get("output")))
	}
	digest := hasher.Item(it)
	return binary.LittleEndian.Uint64(digest[:])
}

// expand returns what came before a sealed item, followed by what the item
// holds, with nothing doubled. Clients differ in what they keep before it:
// nothing, the user's messages, or everything. A compaction that a client asked
// for ends the configuration updates before it, so none is returned.
func expand(before []*responses.Item, contents responses.Value, after []*responses.Item) []*responses.Item {
	var hasher responses.Hasher
	var held []*responses.Item
	for raw := range contents.Get("items").All() {
		held = append(held, responses.NewItem(raw.Raw()))
	}
	held = withoutStaleLead(held, before, after)
	summary := slices.IndexFunc(held, cut.IsSummary)

	// An item may be both in the sealed item and before it. From the summary on,
	// order matters, so the sealed copy is used. Before the summary the client's
	// copy is, since the client may have kept more messages than we did.
	recent := map[uint64]int{}
	for _, it := range held[max(summary, leadLength(held)):] {
		recent[identity(&hasher, it)]++
	}
	covered := map[uint64]bool{}
	packed, _ := sealEncoding.DecodeString(contents.Get("covers").Str()) // it was authenticated
	for ; len(packed) >= 8; packed = packed[8:] {
		covered[binary.BigEndian.Uint64(packed)] = true
	}
	var clients []*responses.Item
	for _, it := range slices.Backward(before) {
		id := identity(&hasher, it)
		if recent[id] > 0 {
			recent[id]--
			continue
		}
		if !covered[id] || isLead(it) || it.IsTask() { // items of earlier releases cover some tasks
			clients = append(clients, it)
		}
	}
	slices.Reverse(clients)
	lead := leadLength(held)
	old := max(summary, lead)
	items := slices.Concat(clients[:leadLength(clients)], held[:lead], merge(clients, held[lead:old]), held[old:])
	return slices.DeleteFunc(items, cut.IsUpdate)
}

// merge returns the client's items after its lead, with those of ours that it
// lacks. Each of ours keeps its place, so that an old tool result does not seem
// to answer a later message.
func merge(clients, ours []*responses.Item) []*responses.Item {
	var hasher responses.Hasher
	unmatched := map[uint64][]int{} // indexes in clients
	for at, it := range clients {
		id := identity(&hasher, it)
		unmatched[id] = append(unmatched[id], at)
	}
	var merged []*responses.Item
	next := leadLength(clients)
	for _, it := range ours {
		id := identity(&hasher, it)
		if len(unmatched[id]) == 0 {
			if whole := cut.UncutCopy(it, clients); whole >= 0 {
				id = identity(&hasher, clients[whole])
			}
		}
		if len(unmatched[id]) == 0 {
			merged = append(merged, it)
			continue
		}
		end := max(next, unmatched[id][0]+1)
		unmatched[id] = unmatched[id][1:]
		merged = append(merged, clients[next:end]...)
		next = end
	}
	return append(merged, clients[next:]...)
}

// withoutStaleLead drops the sealed history's leading instructions that the client
// has sent anew. One before the sealed item replaces all of its type; one after
// it replaces only its own copy.
func withoutStaleLead(held, before, after []*responses.Item) []*responses.Item {
	lead := leadLength(held)
	var hasher responses.Hasher
	current := map[uint64]bool{}
	for _, it := range after {
		if isLead(it) {
			current[identity(&hasher, it)] = true
		}
	}
	replaced := map[string]bool{} // by type
	for _, it := range before {
		replaced[it.Type] = replaced[it.Type] || isLead(it)
	}
	kept := slices.DeleteFunc(slices.Clone(held[:lead]), func(it *responses.Item) bool {
		return replaced[it.Type] || current[identity(&hasher, it)]
	})
	return append(kept, held[lead:]...)
}
