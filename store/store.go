// Package store opens turnmend's stores, for use with the packages proxy and
// compaction. Values are encrypted and expire.
package store

import (
	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/store"
)

// A Store holds checkpoints, lessons and claims. It is safe for concurrent use.
type Store interface {
	compaction.Store
	// Keys returns the keys that outlast this process, the sealing key first.
	// Pass them on as proxy.Options.Keys. A memory store that was given no
	// keys returns nil.
	Keys() [][]byte
	// Close waits for writes in progress. Later calls fail, so first shut down
	// the proxy or engine that uses the store.
	Close() error
}

// Options are a store's settings. The zero value suits memory and a directory.
type Options struct {
	// Keys encrypt the values. Each has 32 bytes; the first seals, and all
	// open. Without any, a directory uses its key file, memory uses a
	// throwaway key, and Redis is an error. Errors call them TURNMEND_KEYS,
	// but this package does not read that variable.
	Keys [][]byte
	// MaxBytes caps the total size of the values; those soonest to expire go
	// first. Zero means 64 MiB in memory and 256 MiB in a directory. In Redis
	// it caps one value, at 8 MiB or less.
	MaxBytes int64
	// OnError, if set, is told of every failure, from any goroutine. The op is
	// "read", "write" or "claim".
	OnError func(op string, err error)
}

// Open opens the store at a location: "memory:", the path of a directory, or a
// Redis URL such as "redis://host:6379". docs/configuration.md describes each.
//
// A directory is made if it is missing, and serves one process at a time. A
// Redis server that is down is not an error: calls fail until it answers.
func Open(location string, options Options) (Store, error) {
	opened, err := store.Open(location, store.Options{Keys: options.Keys, MaxBytes: options.MaxBytes, OnError: options.OnError})
	if err != nil {
		return nil, err
	}
	return opened, nil
}
