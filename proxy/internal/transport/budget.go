package transport

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

const (
	smallBody = 2 << 20  // larger ones cannot use the whole budget
	maxPooled = 16 << 20 // larger buffers are left to the garbage collector
)

// A Budget bounds the memory of all request bodies in flight, and recycles it.
type Budget struct {
	limit, used atomic.Int64
	kept        atomic.Int64      // the part of used that Keep has counted
	pools       [4 * 25]sync.Pool // by size class
	zstdReaders sync.Pool
}

// SetLimit changes the budget. Bodies in flight keep their memory.
func (b *Budget) SetLimit(bytes int64) { b.limit.Store(bytes) }

// Used returns the bytes that are taken.
func (b *Budget) Used() int64 { return b.used.Load() }

// take keeps an eighth of the budget for small bodies, so that a few huge
// requests cannot shut out every ordinary one.
func (b *Budget) take(bytes int) bool {
	limit := b.limit.Load()
	if bytes > smallBody {
		limit -= limit / 8
	}
	for {
		used := b.used.Load()
		if used+int64(bytes) > limit {
			return false
		}
		if b.used.CompareAndSwap(used, used+int64(bytes)) {
			return true
		}
	}
}

// Keep counts memory that outlasts a request, or with a negative number gives it
// back. It reports whether there was room: half the budget stays for bodies.
func (b *Budget) Keep(bytes int64) bool {
	kept := b.kept.Add(bytes)
	if bytes <= 0 {
		b.used.Add(bytes)
		return true
	}
	if kept <= b.limit.Load()/2 && b.take(int(bytes)) {
		return true
	}
	b.kept.Add(-bytes)
	return false
}

// sizeClass rounds a size up to one of four steps between powers of two.
func sizeClass(size int) (class, rounded int) {
	size = max(size, 4<<10) - 1
	shift := bits.Len(uint(size)) - 3
	steps := size >> shift
	return 4*shift + steps - 4, (steps + 1) << shift
}

// get returns an empty buffer of at least a size, or nil when over budget.
func (b *Budget) get(size int) []byte {
	class, rounded := sizeClass(size)
	if rounded > maxPooled {
		rounded = max(size, maxPooled+1)
	}
	if !b.take(rounded) {
		return nil
	}
	if rounded <= maxPooled {
		if buf, ok := b.pools[class].Get().(*[]byte); ok {
			return (*buf)[:0]
		}
	}
	return make([]byte, 0, rounded)
}

func (b *Budget) put(buf []byte) {
	b.used.Add(-int64(cap(buf)))
	if cap(buf) > 0 && cap(buf) <= maxPooled {
		class, _ := sizeClass(cap(buf))
		b.pools[class].Put(&buf)
	}
}

// EmptyBody returns a body to charge for a call that has none. It must be released.
func (b *Budget) EmptyBody() *Body { return newBody(b) }
