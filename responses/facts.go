package responses

import "sync/atomic"

// facts is what has been worked out from one item's bytes. Every request that
// a Cache finds those bytes in shares it, so no fact changes once it is known.
type facts struct {
	passed atomic.Uint64 // a bit for each test
	shape  shape
	digest once[seededDigest]
	size   once[Size]
	// detached is nil unless Share has set room aside for the item without its id.
	detached *once[*Item]
}

type seededDigest struct {
	seed   uint64
	digest Digest
}

// A once holds the first value that it is given. It is safe for concurrent use.
type once[T any] struct {
	claimed, ready atomic.Bool
	value          T
}

func (o *once[T]) set(value T) {
	if o.claimed.CompareAndSwap(false, true) {
		o.value = value
		o.ready.Store(true)
	}
}

// A Size is an estimate of what a model reads in an item.
type Size struct {
	Tokens int
	Flags  uint8 // their meaning is the estimator's
}

// Measured returns measure(it), which must depend on the item's JSON alone. For
// an item from a [Cache] the first answer is remembered, so all of a cache's
// users must pass the same function.
func (it *Item) Measured(measure func(*Item) Size) Size {
	if it.facts == nil {
		return measure(it)
	}
	if it.facts.size.ready.Load() {
		return it.facts.size.value
	}
	size := measure(it)
	it.facts.size.set(size)
	return size
}

// HasNoBreakpoint is the number of compaction's test for a cache breakpoint. The rules number theirs from 0.
const HasNoBreakpoint = 63

// MarkPassed notes that the item has passed a test of its JSON alone. Tests are
// numbered from 0 to 63, and all of a [Cache]'s users must agree on the numbers.
func (it *Item) MarkPassed(test int) {
	if it.facts != nil {
		it.facts.passed.Or(1 << test)
	}
}

// Passed reports whether a [Cache] remembers that the item has passed a test.
func (it *Item) Passed(test int) bool {
	return it.facts != nil && it.facts.passed.Load()&(1<<test) != 0
}

// maxDetached is the size of the largest item that is worth holding twice.
const maxDetached = 4 << 10

// Share prepares items for use in many requests: what one of those works out
// about an item is remembered, as if a [Cache] knew it. Call it before any other use.
// It returns about how many bytes the items may come to hold for [Item.Detached].
func Share(items []*Item) (room int) {
	const itemAndIndex = 768
	all := make([]facts, len(items))
	for at, it := range items {
		all[at].shape = shapeOf(it.Value)
		it.facts = &all[at]
		if it.HasID && len(it.Raw()) <= maxDetached {
			it.facts.detached = new(once[*Item])
			room += len(it.Raw()) + itemAndIndex
		}
	}
	return room
}

// Detached returns the item without its id. For a small item that is shared, the result is shared too.
func (it *Item) Detached() *Item {
	if it.facts == nil || it.facts.detached == nil {
		return it.Without("id")
	}
	known := it.facts.detached
	if known.ready.Load() && known.value.Origin == it.Origin {
		return known.value
	}
	detached := it.Without("id")
	if detached != it {
		detached.facts = &facts{shape: shapeOf(detached.Value)}
		known.set(detached)
	}
	return detached
}
