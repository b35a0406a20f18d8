package kept

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/turnmend/turnmend/internal/store"
)

const (
	// cacheLifetime is how long a parsed record outlasts its last use.
	cacheLifetime = 10 * time.Minute
	// maxReads is how many look-ups may be reading one shelf. The budget counts what they read only afterwards.
	maxReads = 8
	// entryOverhead is about what the map, the list and a record's fields take.
	entryOverhead = 512
)

// A Cache holds parsed records, so that a chain's turn parses only what is new,
// and forks share their parent's memory. It never says that a record is kept:
// a shelf does, with a stamp that must match. It is safe for concurrent use.
type Cache struct {
	limit int
	// moves is read-locked while records change shelves, and locked by a deletion, which a move would undo.
	moves sync.RWMutex

	mu      sync.Mutex
	shelves map[store.Shelf]*cachedShelf
	byUse   list.List // of *cached, the least recently used first
	size    int
	expiry  *time.Timer // nil while there is nothing to expire
}

type cachedShelf struct {
	records map[recordName]*list.Element
	reads   chan struct{}
}

type recordName struct{ owner, id string }

type cached struct {
	shelf  *cachedShelf
	name   recordName
	stamp  store.Stamp
	record *record
	used   time.Time
}

func (e *cached) size() int { return e.record.size + e.record.room + entryOverhead }

// NewCache returns a cache of at most limit bytes.
func NewCache(limit int) *Cache {
	return &Cache{limit: limit, shelves: map[store.Shelf]*cachedShelf{}}
}

// Forget lets go of all that was read from a shelf.
func (c *Cache) Forget(s store.Shelf) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, element := range c.of(s).records {
		c.remove(element)
	}
	delete(c.shelves, s)
}

// Clear lets go of everything.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.byUse.Len() > 0 {
		c.remove(c.byUse.Front())
	}
}

func (c *Cache) of(s store.Shelf) *cachedShelf {
	if c.shelves[s] == nil {
		c.shelves[s] = &cachedShelf{records: map[recordName]*list.Element{}, reads: make(chan struct{}, maxReads)}
	}
	return c.shelves[s]
}

// beginRead waits until a shelf may be read.
func (c *Cache) beginRead(ctx context.Context, s store.Shelf) (end func(), err error) {
	c.mu.Lock()
	reads := c.of(s).reads
	c.mu.Unlock()
	select {
	case reads <- struct{}{}:
		return func() { <-reads }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *Cache) has(s store.Shelf, name recordName) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.of(s).records[name] != nil
}

// extend adds to a chain the records from a name on, for as long as they have the stamps.
func (c *Cache) extend(records chain, s store.Shelf, name recordName, stamps []store.Stamp) chain {
	c.mu.Lock()
	defer c.mu.Unlock()
	shelf := c.of(s)
	now := time.Now()
	for _, stamp := range stamps {
		element := shelf.records[name]
		if element == nil {
			break
		}
		entry := element.Value.(*cached)
		if entry.stamp != stamp {
			break
		}
		entry.used = now
		c.byUse.MoveToBack(element)
		records = append(records, entry.record)
		name.id = entry.record.Parent
	}
	return records
}

// put returns the record to use, which is another turn's if that was quicker.
func (c *Cache) put(s store.Shelf, owner string, stamp store.Stamp, r *record) *record {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := &cached{shelf: c.of(s), name: recordName{owner, r.ID}, stamp: stamp, record: r, used: time.Now()}
	if element := entry.shelf.records[entry.name]; element != nil {
		if old := element.Value.(*cached); old.stamp == stamp {
			return old.record
		}
		c.remove(element)
	}
	if entry.size() <= c.limit {
		entry.shelf.records[entry.name] = c.byUse.PushBack(entry)
		c.size += entry.size()
		c.trim()
	}
	return r
}

func (c *Cache) drop(s store.Shelf, name recordName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element := c.of(s).records[name]; element != nil {
		c.remove(element)
	}
}

func (c *Cache) remove(element *list.Element) {
	entry := c.byUse.Remove(element).(*cached)
	delete(entry.shelf.records, entry.name)
	c.size -= entry.size()
}

// trim removes what is over the limit or has expired, and sets a timer for the next to expire.
func (c *Cache) trim() {
	for c.byUse.Len() > 0 {
		oldest := c.byUse.Front()
		left := cacheLifetime - time.Since(oldest.Value.(*cached).used)
		if c.size > c.limit || left <= 0 {
			c.remove(oldest)
			continue
		}
		if c.expiry == nil {
			c.expiry = time.AfterFunc(left, c.expire)
		}
		return
	}
}

func (c *Cache) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expiry = nil
	c.trim()
}
