package responses

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
)

// A Digest identifies what an item says, however it is spelled.
type Digest [16]byte

// A Hasher computes digests. It is fast, not cryptographic: its Seed should be
// unknown to whoever writes the items. Digests are part of stored formats, so
// what they cover must not change. A Hasher serves one goroutine.
type Hasher struct {
	Seed uint64
	sum  xxh3.Uint128
}

// scratch holds buffers in which strings are respelled.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Item hashes an item's content. It ignores what clients change between turns:
// key order, whitespace, escapes, empty fields, status, private metadata, and
// the id unless that is content or a link.
func (h *Hasher) Item(it *Item) Digest {
	if it.facts == nil || h.Seed == 0 { // one digest is remembered, and unseeded ones are asked of few items
		return h.hash(it)
	}
	known := &it.facts.digest
	if known.ready.Load() && known.value.seed == h.Seed {
		return known.value.digest
	}
	digest := h.hash(it)
	known.set(seededDigest{h.Seed, digest})
	return digest
}

func (h *Hasher) hash(it *Item) Digest {
	h.sum = xxh3.HashString128Seed(it.Type, h.Seed)
	if !it.IsObject() {
		h.add(it.Value, h.Seed, false)
	}
	idCounts := !it.Kind.Detachable && !it.Kind.HoldsState
	for member := range it.All() {
		key := member.Key()
		if key == "type" || key == "status" || key == "id" && !idCounts || member.IsEmpty() || isPrivate(key) {
			continue
		}
		h.add(member, xxh3.HashStringSeed(key, h.Seed), key == "content" || key == "output")
	}
	var digest Digest
	binary.LittleEndian.PutUint64(digest[:], h.sum.Lo)
	binary.LittleEndian.PutUint64(digest[8:], h.sum.Hi)
	return digest
}

// add sums the hashes of a value's leaves, each seeded by its path. A sum does
// not depend on the order of keys; the path holds the order of elements.
// With isParts, v holds content parts, whose empty and private members are skipped.
func (h *Hasher) add(v Value, path uint64, isParts bool) {
	switch {
	case v.IsArray() && !v.IsEmpty():
		for element := range v.All() {
			path = path*0x9e3779b97f4a7c15 + 1
			h.add(element, path, isParts)
		}
	case v.IsObject() && !v.IsEmpty():
		for member := range v.All() {
			if key := member.Key(); !isParts || !member.IsEmpty() && !isPrivate(key) {
				h.add(member, xxh3.HashStringSeed(key, path), false)
			}
		}
	case v.IsArray() || v.IsObject():
		h.addLeaf(xxh3.HashString128Seed(v.Raw()[:1], path))
	case v.node().hasOptional:
		plain := scratch.Get().(*[]byte)
		*plain = v.appendCanonical(slices.Grow((*plain)[:0], len(v.Raw())))
		h.addLeaf(xxh3.Hash128Seed(*plain, path))
		if cap(*plain) <= 1<<20 {
			scratch.Put(plain)
		}
	default:
		h.addLeaf(xxh3.HashString128Seed(v.Raw(), path))
	}
}

func (h *Hasher) addLeaf(hash xxh3.Uint128) {
	h.sum.Lo += hash.Lo
	h.sum.Hi += hash.Hi
}

// isPrivate reports whether a field of an item or a part is a client's own
// bookkeeping, which no model reads.
func isPrivate(key string) bool {
	switch key {
	case "metadata", "created_by", "parsed", "parsed_arguments", "provider_data", "providerData",
		"logprobs", "cache_control", "prompt_cache_breakpoint":
		return true
	}
	return strings.HasPrefix(key, "_") || strings.HasPrefix(key, "internal_")
}
