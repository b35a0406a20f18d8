package store

import (
	"container/list"
	"context"
	"encoding/binary"
	"fmt"
	"sync"
	"time"
)

// nodeOverhead is about what the map and the list take for one node, or one piece.
const nodeOverhead = 256

// MemoryShelf is a Shelf in this process.
type MemoryShelf struct {
	limit    int64
	lifetime time.Duration

	mu     sync.Mutex
	nodes  map[place]*shelved
	pieces map[Piece]int // how often each is in a node
	byUse  list.List     // of *shelved, the least recently used first
	size   int64
	reads  uint64
	expiry *time.Timer // nil while the shelf is empty
}

type place struct{ owner, key string }

type shelved struct {
	Node
	owner     string
	ambiguous bool
	used      time.Time
	element   *list.Element

	read  uint64 // the last Read that passed it
	whole bool   // what that one found
}

// size leaves out the text of the pieces.
func (e *shelved) size() int64 {
	return int64(len(e.owner) + len(e.Key) + len(e.Parent) + len(e.Value) + 8*cap(e.Pieces) + nodeOverhead)
}

func (e *shelved) sizeAlone() int64 {
	size := e.size()
	for _, p := range e.Pieces {
		size += p.size()
	}
	return size
}

func (p Piece) size() int64 { return int64(p.Len() + nodeOverhead) }

// NewMemoryShelf returns a shelf of at most limit bytes, whose nodes last for a lifetime after their last use.
func NewMemoryShelf(limit int64, lifetime time.Duration) *MemoryShelf {
	return &MemoryShelf{limit: limit, lifetime: lifetime, nodes: map[place]*shelved{}, pieces: map[Piece]int{}}
}

// Size returns the bytes in use.
func (m *MemoryShelf) Size() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.size
}

// Read implements Shelf.
func (m *MemoryShelf) Read(_ context.Context, owner string, wants []Want) ([]Found, error) {
	found, chains := m.read(owner, wants)
	joined := map[*shelved]string{} // many wants may lead to one large value
	for at, chain := range chains {
		for _, e := range chain {
			value, ok := joined[e]
			if !ok {
				value = e.wholeValue()
			}
			if len(e.Pieces) > 0 {
				joined[e] = value
			}
			found[at].Values = append(found[at].Values, value)
		}
	}
	return found, nil
}

// read returns the answers without their values, and the entries that have those. An entry's Node never changes.
func (m *MemoryShelf) read(owner string, wants []Want) ([]Found, [][]*shelved) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reads++
	now := time.Now()
	found := make([]Found, len(wants))
	chains := make([][]*shelved, len(wants))
	for at, want := range wants {
		found[at].Whole = m.use(owner, want.Key, now)
		// No chain is longer than the shelf, unless its links make a circle.
		count := min(want.Values, len(m.nodes))
		for e := m.find(owner, want.Key); e != nil && len(chains[at]) < count; e = m.find(owner, e.Parent) {
			chains[at] = append(chains[at], e)
		}
		if want.Stamps {
			found[at].Stamps = m.stamps(owner, want.Key)
		}
	}
	return found, chains
}

func (m *MemoryShelf) stamps(owner, key string) []Stamp {
	var stamps []Stamp
	for e := m.find(owner, key); e != nil && len(stamps) < len(m.nodes); e = m.find(owner, e.Parent) {
		var stamp Stamp
		binary.LittleEndian.PutUint64(stamp[:], e.Sum)
		stamps = append(stamps, stamp)
	}
	return stamps
}

func (m *MemoryShelf) find(owner, key string) *shelved {
	e := m.nodes[place{owner, key}]
	if e == nil || e.ambiguous {
		return nil
	}
	return e
}

// use renews a node and its ancestors, and reports whether all are there. It
// stops at one that this Read has passed already.
func (m *MemoryShelf) use(owner, key string, now time.Time) bool {
	var passed []*shelved
	e := m.find(owner, key)
	for e != nil && e.read != m.reads {
		e.read = m.reads
		e.whole = e.Parent == ""
		e.used = now
		m.byUse.MoveToBack(e.element)
		passed = append(passed, e)
		if e.Parent != "" {
			e = m.find(owner, e.Parent)
		}
	}
	whole := e != nil && e.whole
	for _, e := range passed {
		e.whole = whole
	}
	return whole
}

// Write implements Shelf.
func (m *MemoryShelf) Write(_ context.Context, owner string, nodes []Node) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.trim()
	for _, node := range nodes {
		e := &shelved{Node: node, owner: owner, used: time.Now()}
		if old := m.nodes[place{owner, node.Key}]; old != nil {
			e.ambiguous = old.ambiguous || old.Sum != node.Sum
			m.remove(old)
		}
		if e.ambiguous {
			e.Value = ""
			e.Pieces = nil
		}
		if size := e.sizeAlone(); size > m.limit {
			return fmt.Errorf("a value of %d bytes does not fit the cap of %d", size, m.limit)
		}
		m.add(e)
	}
	return nil
}

// Nodes returns the nodes of those keys that are present, as they were written.
func (m *MemoryShelf) Nodes(owner string, keys []string) []Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	var nodes []Node
	for _, key := range keys {
		if e := m.find(owner, key); e != nil {
			nodes = append(nodes, e.Node)
		}
	}
	return nodes
}

// Delete implements Shelf.
func (m *MemoryShelf) Delete(_ context.Context, owner string, keys []string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range keys {
		if e := m.find(owner, key); e != nil {
			m.remove(e)
		}
	}
	return nil
}

// Clear erases every node.
func (m *MemoryShelf) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.nodes)
	clear(m.pieces)
	m.byUse.Init()
	m.size = 0
	if m.expiry != nil {
		m.expiry.Stop()
		m.expiry = nil
	}
}

func (m *MemoryShelf) add(e *shelved) {
	e.element = m.byUse.PushBack(e)
	m.nodes[place{e.owner, e.Key}] = e
	m.size += e.size()
	for _, p := range e.Pieces {
		m.pieces[p]++
		if m.pieces[p] == 1 {
			m.size += p.size()
		}
	}
}

func (m *MemoryShelf) remove(e *shelved) {
	delete(m.nodes, place{e.owner, e.Key})
	m.byUse.Remove(e.element)
	m.size -= e.size()
	for _, p := range e.Pieces {
		m.pieces[p]--
		if m.pieces[p] == 0 {
			delete(m.pieces, p)
			m.size -= p.size()
		}
	}
}

// trim removes what is over the limit or has expired, and sets a timer for the
// next to expire. So a conversation leaves an idle process too.
func (m *MemoryShelf) trim() {
	for m.byUse.Len() > 0 {
		oldest := m.byUse.Front().Value.(*shelved)
		left := m.lifetime - time.Since(oldest.used)
		if m.size > m.limit || left <= 0 {
			m.remove(oldest)
			continue
		}
		if m.expiry == nil {
			m.expiry = time.AfterFunc(left, m.expire)
		}
		return
	}
}

func (m *MemoryShelf) expire() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.expiry = nil
	m.trim()
}
