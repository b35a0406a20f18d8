package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"sync/atomic"
	"time"
)

// The tables of a local store. Expiry has its own, so that extending a life
// does not rewrite the value.
const (
	valuesTable = "values"
	expiryTable = "expiry"
	claimsTable = "claims"
)

// A storage holds the bytes of a local store.
type storage interface {
	// read returns a value, or nil. It does not wait for a commit.
	read(at slot) ([]byte, error)
	// commit makes all of the changes or none.
	commit(changes ...change) error
	// checkRoom fails if a new value would probably not fit.
	checkRoom() error
	close() error
}

// A change sets a row of a table or, with no data, deletes it.
type change struct {
	table string
	at    slot
	data  []byte
}

func expiryChange(at slot, expires int64) change {
	return change{expiryTable, at, binary.BigEndian.AppendUint64(nil, uint64(expires))}
}

// local is the backend of a store that one process owns. A writer commits to
// the storage and only then tells the index, so readers see no value that a
// crash could take back, and share no lock with a commit.
type local struct {
	storage  storage
	secret   *secret
	maxBytes int64
	index    index
	closed   atomic.Bool
	writer   chan struct{} // a mutex whose wait can be cancelled
	claims   map[slot]claim
}

type claim struct {
	owner   string
	expires time.Time
}

func newLocal(m storage, maxBytes int64) *local {
	return &local{storage: m, maxBytes: maxBytes, writer: make(chan struct{}, 1), claims: map[slot]claim{}}
}

func (l *local) lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case l.writer <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if l.closed.Load() {
		l.unlock()
		return errClosed
	}
	return nil
}

func (l *local) unlock() { <-l.writer }

func (l *local) tag(group string) (tag, error) {
	if l.closed.Load() {
		return tag{}, errClosed
	}
	return l.secret.tag(group), nil
}

func (l *local) last(_ context.Context, group tag, keys []string) (int, []byte, error) {
	for i := l.index.last(group, keys); i >= 0; i = l.index.last(group, keys[:i]) {
		// No value and no error: it was evicted a moment ago.
		if value, err := l.storage.read(slot{group, keys[i]}); value != nil || err != nil {
			return i, value, err
		}
	}
	return -1, nil, nil
}

func (l *local) write(ctx context.Context, at slot, value []byte, ttl time.Duration, over []byte) ([]byte, error) {
	if err := l.lock(ctx); err != nil {
		return nil, err
	}
	defer l.unlock()
	old := l.index.get(at)
	if old.live() {
		kept, err := l.storage.read(at)
		replaceable := len(over) > 0 && bytes.HasPrefix(kept, over)
		stays := len(kept) > 0 && !replaceable
		if err != nil || stays {
			return kept, err
		}
	}
	e := newEntry(at, len(value), time.Now().Add(ttl).UnixMilli())
	err := l.evict(l.index.victims(l.maxBytes-e.size, old), change{valuesTable, at, value}, expiryChange(at, e.expires.Load()))
	if err == nil {
		l.index.set(e)
	}
	return nil, err
}

// evict removes values, in one commit with other changes.
func (l *local) evict(victims []*entry, changes ...change) error {
	for _, e := range victims {
		changes = append(changes, change{table: valuesTable, at: e.slot}, change{table: expiryTable, at: e.slot})
	}
	if err := l.storage.commit(changes...); err != nil {
		return err
	}
	for _, e := range victims {
		l.index.remove(e)
	}
	return nil
}

// discard only hides the value. Its bytes go when they expire or are replaced.
func (l *local) discard(_ context.Context, at slot, prefix []byte) error {
	e := l.index.get(at)
	value, err := l.storage.read(at)
	if err == nil && e != nil && bytes.HasPrefix(value, prefix) {
		e.discarded.Store(true)
	}
	return err
}

func (l *local) touch(ctx context.Context, at slot, ttl time.Duration) error {
	e := l.index.get(at)
	now := time.Now()
	if !e.liveAt(now) {
		return nil
	}
	return l.renewEntry(ctx, e, now, ttl)
}

// renewEntry extends a life in memory, which decides what is evicted. It writes only
// once the storage is a hundredth of ttl behind; close writes the rest.
func (l *local) renewEntry(ctx context.Context, e *entry, now time.Time, ttl time.Duration) error {
	expires := now.UnixMilli() + ttl.Milliseconds()
	e.extend(expires)
	due := func() bool { return expires-e.committed.Load() > ttl.Milliseconds()/100 }
	if !due() {
		return nil
	}
	if err := l.lock(ctx); err != nil {
		return err
	}
	defer l.unlock()
	if l.index.get(e.slot) != e || !due() {
		return nil // another writer came first
	}
	if err := l.storage.commit(expiryChange(e.slot, expires)); err != nil {
		return err
	}
	e.committed.Store(expires)
	return nil
}

// saveExpiries writes the extensions that touch has kept in memory.
func (l *local) saveExpiries() error {
	var changes []change
	for _, e := range l.index.queue {
		if expires := e.expires.Load(); expires > e.committed.Load() {
			changes = append(changes, expiryChange(e.slot, expires))
		}
	}
	return l.storage.commit(changes...)
}

func (l *local) claim(ctx context.Context, at slot, keys []string, owner string, lease time.Duration) (bool, error) {
	if err := l.lock(ctx); err != nil {
		return false, err
	}
	defer l.unlock()
	now := time.Now()
	for _, key := range keys {
		if c, ok := l.claims[slot{at.group, key}]; ok && c.owner != owner && c.expires.After(now) {
			return false, nil
		}
	}
	if err := l.storage.checkRoom(); err != nil {
		return false, err
	}
	return l.hold(at, claim{owner, now.Add(lease)})
}

func (l *local) renew(ctx context.Context, at slot, owner string, lease time.Duration) (bool, error) {
	if err := l.lock(ctx); err != nil {
		return false, err
	}
	defer l.unlock()
	now := time.Now()
	if c := l.claims[at]; c.owner != owner || !c.expires.After(now) {
		return false, nil
	}
	return l.hold(at, claim{owner, now.Add(lease)})
}

// hold records a claim, and clears away those that have expired.
func (l *local) hold(at slot, c claim) (bool, error) {
	var expired []change
	now := time.Now()
	for other, held := range l.claims {
		if !held.expires.After(now) {
			expired = append(expired, change{table: claimsTable, at: other})
		}
	}
	row := append(binary.BigEndian.AppendUint64(nil, uint64(c.expires.UnixMilli())), c.owner...)
	if err := l.storage.commit(append(expired, change{claimsTable, at, row})...); err != nil {
		return false, err
	}
	for _, gone := range expired {
		delete(l.claims, gone.at)
	}
	l.claims[at] = c
	return true, nil
}

func (l *local) release(ctx context.Context, at slot, owner string) error {
	if err := l.lock(ctx); err != nil {
		return err
	}
	defer l.unlock()
	if c, ok := l.claims[at]; !ok || c.owner != owner {
		return nil
	}
	delete(l.claims, at) // even if the commit fails: the row is void at the next start
	return l.storage.commit(change{table: claimsTable, at: at})
}

func (l *local) close() error {
	l.writer <- struct{}{}
	defer l.unlock()
	if l.closed.Swap(true) {
		return nil
	}
	_ = l.saveExpiries() // on a full disk, the next touch makes up for it
	return l.storage.close()
}
