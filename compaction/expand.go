package compaction

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/responses"
)

// identity tells whether a client's item is one that a sealed item knows.
// Clients rebuild the messages that they keep, so those go by their words.
func identity(hasher *responses.Hasher, it *responses.Item) uint64 {
	if it.Type == responses.Message {
		return xxh3.HashString(it.Role + "\x00" + responses.Text(it.Get("content")))
	}
	digest := hasher.Item(it)
	return binary.LittleEndian.Uint64(digest[:])
}

// expand returns what came before a sealed item, followed by what the item
// holds, with nothing doubled. Clients differ in what they keep before it:
// nothing, the user's messages, or everything.
func expand(before []*responses.Item, contents responses.Value, after []*responses.Item) []*responses.Item {
	var hasher responses.Hasher
	var held []*responses.Item
	for raw := range contents.Get("items").All() {
		held = append(held, responses.NewItem(raw.Raw()))
	}
	held = withoutStaleLead(held, before, after)
	summary := slices.IndexFunc(held, func(it *responses.Item) bool {
		return it.Role == "assistant" && strings.HasPrefix(responses.Text(it.Get("content")), summaryHeading)
	})

	// From the summary on, order matters, so the item's copies win. Before it
	// the client's do, since it may keep more of them than the item does.
	recent, covered := map[uint64]int{}, map[uint64]bool{}
	for _, it := range held[max(summary, leadLength(held)):] {
		recent[identity(&hasher, it)]++
	}
	packed, _ := sealEncoding.DecodeString(contents.Get("covers").Str()) // it was authenticated
	for ; len(packed) >= 8; packed = packed[8:] {
		covered[binary.BigEndian.Uint64(packed)] = true
	}
	var items []*responses.Item
	clientHas := map[uint64]int{}
	for _, it := range slices.Backward(before) {
		switch id := identity(&hasher, it); {
		case recent[id] > 0:
			recent[id]--
		case !covered[id] || isLead(it):
			clientHas[id]++
			items = append(items, it)
		}
	}
	slices.Reverse(items)
	lead := leadLength(held)
	items = slices.Insert(items, leadLength(items), held[:lead]...)
	for at, it := range held[lead:] {
		if id := identity(&hasher, it); lead+at < summary && clientHas[id] > 0 {
			clientHas[id]--
		} else {
			items = append(items, it)
		}
	}
	return items
}

// withoutStaleLead drops the leading instructions of a held history where the
// client has sent its current ones: all if those come first, or else the ones that it repeats.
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
