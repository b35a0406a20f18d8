package simulator

import (
	"crypto/sha256"
	"sync"
)

// memory is what a provider keeps between requests. All of it is bounded.
type memory struct {
	items     recent[string, issuedItem]
	responses recent[string, []Item] // the history with the output; nil if it was not stored
	objects   recent[string, Object] // the responses that were stored
	prefixes  recent[[sha256.Size]byte, struct{}]
}

type issuedItem struct {
	reasoning string // the id of the reasoning item that it needs
	stored    Item   // nil if storage was off
}

// Budgets are in tokens for what holds text, and in entries for prefixes.
func newMemory() *memory {
	m := new(memory)
	m.items.budget = 4 << 20
	m.responses.budget = 2 << 20
	m.objects.budget = 2 << 20
	m.prefixes.budget = 1 << 17
	return m
}

// recent is a map that keeps at least the last budget of weight put in it, and
// at most about twice that. Unlike a cache with an admission policy it never
// forgets something new, so a test's outcome does not depend on chance.
type recent[K comparable, V any] struct {
	mu             sync.Mutex
	young, old     map[K]V
	weight, budget int
}

func (r *recent[K, V]) get(key K) (V, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	value, ok := r.young[key]
	if !ok {
		value, ok = r.old[key]
	}
	return value, ok
}

func (r *recent[K, V]) put(key K, value V, weight int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.young == nil || r.weight >= r.budget {
		r.old = r.young
		r.young = map[K]V{}
		r.weight = 0
	}
	if _, present := r.young[key]; !present {
		r.weight += weight
	}
	r.young[key] = value
}
