package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/turnmend/turnmend/internal/keyring"
)

// The operations that Options.OnError is told about.
const (
	opRead  = "read"
	opWrite = "write"
	opClaim = "claim"
)

const maxKeyBytes = 4 << 10

var errClosed = errors.New("the store is closed")

// A Store is safe for concurrent use.
type Store struct {
	backend  backend
	ring     *keyring.Ring
	keys     [][]byte
	maxBytes int64
	durable  bool
	onError  func(op string, err error)

	mu     sync.Mutex  // guards nodes and closed
	nodes  nodeBackend // nil until Shelf is called
	closed bool
}

// A slot is where a value or a claim is kept.
type slot struct {
	group tag
	key   string
}

func (at slot) String() string { return string(at.group[:]) + at.key }

// A backend keeps bytes that it cannot read. Each method is atomic, except
// that a long list of keys may be read in parts. Sealed values start with
// random bytes, so a prefix is enough to identify one.
type backend interface {
	// tag hashes a group under the store's secret.
	tag(group string) (tag, error)
	last(ctx context.Context, group tag, keys []string) (int, []byte, error)
	// write fills an empty slot, or replaces a value that starts with a
	// non-empty over. Otherwise it returns the value that it kept.
	write(ctx context.Context, at slot, value []byte, ttl time.Duration, over []byte) (kept []byte, err error)
	// discard makes a value that starts with prefix absent. It is called by
	// readers, so it must not wait for a disk.
	discard(ctx context.Context, at slot, prefix []byte) error
	touch(ctx context.Context, at slot, ttl time.Duration) error
	// claim takes at, unless another owner holds one of keys in its group.
	claim(ctx context.Context, at slot, keys []string, owner string, lease time.Duration) (bool, error)
	renew(ctx context.Context, at slot, owner string, lease time.Duration) (bool, error)
	release(ctx context.Context, at slot, owner string) error
	// openNodes opens the place for a shelf, which has a cap of its own.
	openNodes(limit int64, lifetime time.Duration, onError func(op string, err error)) (nodeBackend, error)
	close() error
}

// Keys returns the keys that outlast this process, the sealing key first. It
// is nil for a memory store that was given none.
func (s *Store) Keys() [][]byte { return s.keys }

// Close waits for writes in progress. Later calls fail.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	var err error
	if s.nodes != nil {
		err = s.nodes.close()
	}
	return errors.Join(err, s.backend.close())
}

// Last returns the index and value of the last of keys that holds a value, or
// -1. A value that does not open is reported and passed over.
func (s *Store) Last(ctx context.Context, group string, keys []string) (int, []byte, error) {
	hashed, err := s.backend.tag(group)
	for err == nil && len(keys) > 0 {
		var i int
		var sealed []byte
		i, sealed, err = s.backend.last(ctx, hashed, keys)
		if err != nil || i < 0 {
			break
		}
		at := slot{hashed, keys[i]}
		value, unreadable := s.open(at, sealed)
		if unreadable == nil {
			return i, value, nil
		}
		s.onError(opRead, unreadable)
		if !errors.Is(unreadable, keyring.ErrNewerVersion) {
			_ = s.report(ctx, opWrite, s.backend.discard(ctx, at, identity(sealed))) // the lookup can go on
		}
		keys = keys[:i]
	}
	return -1, nil, s.report(ctx, opRead, err)
}

// Put stores a value for ttl, in place of any other but one in a newer format.
func (s *Store) Put(ctx context.Context, group, key string, value []byte, ttl time.Duration) error {
	_, err := s.write(ctx, group, key, value, ttl, true)
	return s.report(ctx, opWrite, err)
}

// Add stores a value for ttl unless the key holds one, and reports whether it
// did. A damaged value, or one under a retired key, is replaced.
func (s *Store) Add(ctx context.Context, group, key string, value []byte, ttl time.Duration) (bool, error) {
	added, err := s.write(ctx, group, key, value, ttl, false)
	return added, s.report(ctx, opWrite, err)
}

func (s *Store) write(ctx context.Context, group, key string, value []byte, ttl time.Duration, replace bool) (bool, error) {
	at, err := s.locate(group, key, ttl)
	if err != nil {
		return false, err
	}
	sealed := seal(s.ring, value, valueContext+at.String())
	if footprint(at, len(sealed)) > s.maxBytes {
		return false, fmt.Errorf("a value of %d bytes does not fit the store's cap of %d", len(value), s.maxBytes)
	}
	var over []byte
	if replace {
		over = sealed[:versionBytes]
	}
	for range 3 {
		kept, err := s.backend.write(ctx, at, sealed, ttl, over)
		// A Cluster client may repeat a command, and so meet its own value.
		if err != nil || kept == nil || bytes.Equal(kept, sealed) {
			return err == nil, err
		}
		_, unreadable := s.open(at, kept)
		newer := errors.Is(unreadable, keyring.ErrNewerVersion)
		switch {
		case newer && replace:
			return false, unreadable
		case newer, unreadable == nil && !replace:
			return false, nil
		case unreadable != nil:
			s.onError(opRead, unreadable)
		}
		over = identity(kept)
	}
	return false, errors.New("another writer keeps replacing the value")
}

// Touch makes a value last for ttl from now. It never shortens a life. At the
// cap, the value outlives those written or touched earlier with the same ttl.
// A crash may take back an extension of less than a hundredth of ttl.
func (s *Store) Touch(ctx context.Context, group, key string, ttl time.Duration) error {
	at, err := s.locate(group, key, ttl)
	if err == nil {
		err = s.backend.touch(ctx, at, ttl)
	}
	return s.report(ctx, opWrite, err)
}

// Claim gives owner the last of keys for the lease, unless another owner has
// a live claim on any of them. Claims and values do not see each other.
func (s *Store) Claim(ctx context.Context, group string, keys []string, owner string, lease time.Duration) (won bool, err error) {
	if len(keys) == 0 {
		return false, s.report(ctx, opClaim, errors.New("no key to claim"))
	}
	at, err := s.locate(group, keys[len(keys)-1], lease)
	if err == nil {
		won, err = s.backend.claim(ctx, at, keys, owner, lease)
	}
	return won, s.report(ctx, opClaim, err)
}

// Renew starts owner's lease again. It reports false if the claim has expired
// or is another's.
func (s *Store) Renew(ctx context.Context, group, key, owner string, lease time.Duration) (held bool, err error) {
	at, err := s.locate(group, key, lease)
	if err == nil {
		held, err = s.backend.renew(ctx, at, owner, lease)
	}
	return held, s.report(ctx, opClaim, err)
}

// Release ends a claim if owner holds it.
func (s *Store) Release(ctx context.Context, group, key, owner string) error {
	hashed, err := s.backend.tag(group)
	if err == nil {
		err = s.backend.release(ctx, slot{hashed, key}, owner)
	}
	return s.report(ctx, opClaim, err)
}

// locate checks the arguments that writes share, and finds their slot.
func (s *Store) locate(group, key string, life time.Duration) (slot, error) {
	if life < time.Millisecond {
		return slot{}, fmt.Errorf("a lifetime of %v is under a millisecond", life)
	}
	if len(key) > maxKeyBytes {
		return slot{}, fmt.Errorf("a key of %d bytes is over the limit of %d", len(key), maxKeyBytes)
	}
	hashed, err := s.backend.tag(group)
	return slot{hashed, key}, err
}

func (s *Store) open(at slot, sealed []byte) ([]byte, error) {
	value, err := unseal(s.ring, sealed, valueContext+at.String())
	if err != nil {
		return nil, fmt.Errorf("a stored value does not open: %w", err)
	}
	return value, nil
}

// report passes a failure to OnError, unless it is only the caller giving up.
func (s *Store) report(ctx context.Context, op string, err error) error {
	if err != nil && !errors.Is(err, ctx.Err()) {
		s.onError(op, err)
	}
	return err
}
