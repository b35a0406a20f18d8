package compaction

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

const (
	keySize = 16
	// A checkpoint never changes, so a prefix that needs another gets it under the
	// key of the next generation.
	maxGenerations = 8
)

// A history is a client's items and the keys of their prefixes.
type history struct {
	lead     []*responses.Item // instructions at the start; they are forwarded as they come
	items    []*responses.Item
	trigger  []*responses.Item // a final compaction_trigger
	prefixes []prefix          // those that could have been a whole request, shortest first
	keys     []string          // the prefixes' keys
}

// A prefix is the first length items.
type prefix struct {
	length     int
	generation int
	key        string // shares memory with all of the history's keys: clone it to keep it
	secret     secret
}

func (p prefix) withGeneration(generation int) prefix {
	p.generation = generation
	p.key = p.key[:keySize]
	if generation > 0 {
		p.key += string(rune('0' + generation))
	}
	return p
}

// stopgap returns the place of a mask that serves one turn, and is never stored.
func (p prefix) stopgap() prefix { return p.withGeneration(maxGenerations) }

func (p prefix) isStopgap() bool { return p.generation == maxGenerations }

func isLead(it *responses.Item) bool {
	return it.IsInstruction() || it.Type == responses.AdditionalTools
}

func leadLength(items []*responses.Item) int {
	length := 0
	for length < len(items) && isLead(items[length]) {
		length++
	}
	return length
}

// newHistory hashes the items in a chain: a fast, seeded hash of each item,
// and SHA-256 over those.
func newHistory(scope string, request *responses.Request) history {
	all := request.Items()
	start := leadLength(all)
	end := len(all)
	if request.EndsInTrigger() {
		end--
	}
	h := history{lead: all[:start], items: all[start:end], trigger: all[end:]}

	seed := sha256.Sum256([]byte("turnmend chain 1\x00" + scope))
	hasher := responses.Hasher{Seed: binary.LittleEndian.Uint64(seed[:])}
	chain := sha256.New()
	chain.Write(seed[:])
	var keys strings.Builder // one allocation for all of them
	keys.Grow(len(h.items) * keySize)
	unhashed := make([]byte, 0, 8*sha256.Size) // the digests since the last prefix, since each write has a price
	h.prefixes = make([]prefix, 0, len(h.items)/2+1)
	h.keys = make([]string, 0, len(h.items)/2+1)
	for at, it := range h.items {
		digest := hasher.Item(it)
		unhashed = append(unhashed, digest[:]...)
		if at+1 < len(h.items) && !cut.MayEndHead(it, h.items[at+1]) {
			continue
		}
		chain.Write(unhashed)
		unhashed = unhashed[:0]
		sum := chain.Sum(unhashed)
		keys.Write(sum[:keySize])
		key := keys.String()[keys.Len()-keySize:]
		h.prefixes = append(h.prefixes, prefix{length: at + 1, key: key, secret: secret(sum[keySize:])})
		h.keys = append(h.keys, key)
	}
	return h
}

func (h *history) whole() prefix { return h.prefixes[len(h.prefixes)-1] }

// prefixesFrom returns the prefixes that have at least length items.
func (h *history) prefixesFrom(length int) []prefix {
	at, _ := slices.BinarySearchFunc(h.prefixes, length, func(p prefix, length int) int { return p.length - length })
	return h.prefixes[at:]
}

// keysFrom returns the keys of those prefixes.
func (h *history) keysFrom(length int) []string {
	return h.keys[len(h.keys)-len(h.prefixesFrom(length)):]
}

func (h *history) modelItemAt(index int) bool {
	return index < len(h.items) && h.items[index].ByModel()
}
