package heal

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"slices"
	"sync"
	"time"
)

const (
	formatVersion = 2
	storeKey      = "lessons"
	maxWrites     = 64
	// maxWriteWait is how long a turn waits for a lesson to be stored. The write goes on.
	maxWriteWait = 50 * time.Millisecond
)

// A Store keeps values by group and key.
type Store interface {
	Last(ctx context.Context, group string, keys []string) (int, []byte, error)
	Put(ctx context.Context, group, key string, value []byte, ttl time.Duration) error
}

// A Book keeps lessons in a store. A scope names one tenant's use of one
// upstream, model and route. When the store fails, turns heal again.
type Book struct {
	store  Store
	seed   maphash.Seed
	locks  [16]sync.Mutex // by scope: a write reads first
	slots  chan struct{}
	writes sync.WaitGroup
}

// NewBook returns a book in a store.
func NewBook(store Store) *Book {
	return &Book{store: store, seed: maphash.MakeSeed(), slots: make(chan struct{}, maxWrites)}
}

type record struct {
	Version int     `json:"version"`
	Lessons Lessons `json:"lessons"`
}

// Load returns a scope's lessons.
func (b *Book) Load(ctx context.Context, scope string) Lessons {
	lessons, _ := b.read(ctx, scope)
	return lessons
}

// read also reports whether the scope may be written: not when the store
// failed, or holds a newer release's lessons.
func (b *Book) read(ctx context.Context, scope string) (Lessons, bool) {
	at, value, err := b.store.Last(ctx, storeKey+scope, []string{storeKey})
	if at < 0 || err != nil {
		return nil, err == nil
	}
	var stored record
	if err := json.Unmarshal(value, &stored); err != nil || stored.Version < 1 || stored.Version > formatVersion {
		return nil, stored.Version <= formatVersion
	}
	return slices.DeleteFunc(stored.Lessons, func(l Lesson) bool { return time.Since(l.Used) > lifetime }), true
}

// Apply stores an update. It waits briefly for new lessons, so that the
// client's next turn finds them, and not at all for renewals.
func (b *Book) Apply(scope string, update Update) {
	if len(update.Renew) > 0 {
		b.writeInBackground(scope, update.Renew, false)
	}
	if len(update.Learn) == 0 {
		return
	}
	select {
	case <-b.writeInBackground(scope, update.Learn, update.RulesBackOn):
	case <-time.After(maxWriteWait):
	}
}

// writeInBackground drops the lessons if too many writes are under way.
func (b *Book) writeInBackground(scope string, lessons Lessons, rulesBackOn bool) <-chan struct{} {
	done := make(chan struct{})
	select {
	case b.slots <- struct{}{}:
	default:
		close(done)
		return done
	}
	b.writes.Go(func() {
		defer func() { <-b.slots }()
		defer close(done)
		b.write(scope, lessons, rulesBackOn)
	})
	return done
}

func (b *Book) write(scope string, lessons Lessons, rulesBackOn bool) {
	lock := &b.locks[maphash.String(b.seed, scope)%uint64(len(b.locks))]
	lock.Lock()
	defer lock.Unlock()
	known, writable := b.read(context.Background(), scope)
	if !writable {
		return
	}
	if rulesBackOn {
		known = slices.DeleteFunc(known, func(l Lesson) bool { return switchesRulesOff(l.Remedy) })
	}
	for _, lesson := range lessons {
		if lesson.Remedy.ServerCall != "" {
			continue // that call is answered only once
		}
		lesson.Used = time.Now().UTC()
		known = known.with(lesson)
	}
	if value, err := json.Marshal(record{formatVersion, known}); err == nil {
		_ = b.store.Put(context.Background(), storeKey+scope, storeKey, value, lifetime) // the store reports its failures
	}
}

// Close waits for the writes in progress.
func (b *Book) Close() { b.writes.Wait() }
