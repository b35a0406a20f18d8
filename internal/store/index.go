package store

import (
	"container/heap"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// sweepLimit bounds how many expired values one write clears away.
const sweepLimit = 1000

// An entry describes one value of a local store.
type entry struct {
	slot
	size      int64
	expires   atomic.Int64 // Unix milliseconds; a touch raises it without the writer's lock
	committed atomic.Int64 // the expiry that the storage has
	queued    int64        // the expiry that the queue is ordered by; never after expires
	discarded atomic.Bool
	link      atomic.Pointer[record] // of a node that has been read
	position  int                    // in the queue
}

func newEntry(at slot, size int, expires int64) *entry {
	e := &entry{slot: at, size: footprint(at, size), queued: expires}
	e.expires.Store(expires)
	e.committed.Store(expires)
	return e
}

// extend puts off the expiry, unless it is later already.
func (e *entry) extend(expires int64) {
	for {
		old := e.expires.Load()
		if old >= expires || e.expires.CompareAndSwap(old, expires) {
			return
		}
	}
}

func (e *entry) live() bool { return e.liveAt(time.Now()) }

func (e *entry) liveAt(now time.Time) bool {
	return e != nil && !e.discarded.Load() && e.expires.Load() > now.UnixMilli()
}

// An index knows which values a local store holds, so that a miss never
// reaches the disk, and in which order they must go. Any goroutine may call
// last and get; the rest is for one writer at a time.
type index struct {
	mu     sync.RWMutex // guards groups, and is never held across I/O
	groups map[tag]map[string]*entry
	queue  queue
	size   int64
}

// last finds the last of keys that is live.
func (x *index) last(group tag, keys []string) int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if entries := x.groups[group]; entries != nil {
		for i, key := range slices.Backward(keys) {
			if e := entries[key]; e != nil && e.live() {
				return i
			}
		}
	}
	return -1
}

// get returns a slot's entry, live or not, or nil.
func (x *index) get(at slot) *entry {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.groups[at.group][at.key]
}

// set adds an entry, in place of its slot's earlier one.
func (x *index) set(e *entry) {
	if old := x.get(e.slot); old != nil {
		x.dequeue(old)
	}
	heap.Push(&x.queue, e)
	x.size += e.size
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.groups == nil {
		x.groups = map[tag]map[string]*entry{}
	}
	if x.groups[e.group] == nil {
		x.groups[e.group] = map[string]*entry{}
	}
	x.groups[e.group][e.key] = e
}

func (x *index) remove(e *entry) {
	x.dequeue(e)
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.groups[e.group], e.key)
	if len(x.groups[e.group]) == 0 {
		delete(x.groups, e.group)
	}
}

func (x *index) dequeue(e *entry) {
	heap.Remove(&x.queue, e.position)
	x.size -= e.size
}

// victims names what has expired and what else must go, soonest to expire
// first, to leave at most room bytes. The entry about to be replaced, if any,
// is neither counted nor named. Nothing is removed, since the write may fail.
func (x *index) victims(room int64, replaced *entry) []*entry {
	size := x.size
	now := time.Now().UnixMilli()
	if replaced != nil {
		size -= replaced.size
	}
	var popped []*entry
	for len(x.queue) > 0 {
		top := x.queue[0]
		dueForSweep := len(popped) < sweepLimit && top.queued <= now
		if size <= room && !dueForSweep {
			break
		}
		if expires := top.expires.Load(); expires > top.queued {
			top.queued = expires // it was touched, and moves back in the queue
			heap.Fix(&x.queue, 0)
			continue
		}
		e := heap.Pop(&x.queue).(*entry)
		popped = append(popped, e)
		if e != replaced {
			size -= e.size
		}
	}
	for _, e := range popped {
		heap.Push(&x.queue, e)
	}
	return slices.DeleteFunc(popped, func(e *entry) bool { return e == replaced })
}

// A queue is a heap of entries, with the soonest to expire, as last queued, on top.
type queue []*entry

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].queued < q[j].queued }

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].position, q[j].position = i, j
}

func (q *queue) Push(e any) {
	e.(*entry).position = len(*q)
	*q = append(*q, e.(*entry))
}

func (q *queue) Pop() any {
	n := len(*q) - 1
	e := (*q)[n]
	*q = slices.Delete(*q, n, n+1)
	return e
}
