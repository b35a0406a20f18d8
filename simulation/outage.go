package simulation

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/turnmend/turnmend/internal/store"
)

var errStoreDown = errors.New("the store is down")

// A fallibleStore is a store in memory that can be switched off. Claims are
// renewed and released even then: a stranded one would cost its lease in real time.
type fallibleStore struct {
	*store.Store
	down atomic.Bool
}

func openStore() (*fallibleStore, error) {
	opened, err := store.Open("memory:", store.Options{Keys: [][]byte{bytes.Repeat([]byte("simulate"), 4)}})
	return &fallibleStore{Store: opened}, err
}

func (s *fallibleStore) Last(ctx context.Context, group string, keys []string) (int, []byte, error) {
	if s.down.Load() {
		return -1, nil, errStoreDown
	}
	return s.Store.Last(ctx, group, keys)
}

func (s *fallibleStore) Put(ctx context.Context, group, key string, value []byte, ttl time.Duration) error {
	if s.down.Load() {
		return errStoreDown
	}
	return s.Store.Put(ctx, group, key, value, ttl)
}

func (s *fallibleStore) Add(ctx context.Context, group, key string, value []byte, ttl time.Duration) (bool, error) {
	if s.down.Load() {
		return false, errStoreDown
	}
	return s.Store.Add(ctx, group, key, value, ttl)
}

func (s *fallibleStore) Claim(ctx context.Context, group string, keys []string, owner string, lease time.Duration) (bool, error) {
	if s.down.Load() {
		return false, errStoreDown
	}
	return s.Store.Claim(ctx, group, keys, owner, lease)
}

func (s *fallibleStore) Shelf(limit int64) (store.Shelf, error) {
	shelf, err := s.Store.Shelf(limit)
	return fallibleShelf{shelf, &s.down}, err
}

type fallibleShelf struct {
	store.Shelf
	down *atomic.Bool
}

func (s fallibleShelf) Read(ctx context.Context, owner string, wants []store.Want) ([]store.Found, error) {
	if s.down.Load() {
		return nil, errStoreDown
	}
	return s.Shelf.Read(ctx, owner, wants)
}

func (s fallibleShelf) Write(ctx context.Context, owner string, nodes []store.Node) error {
	if s.down.Load() {
		return errStoreDown
	}
	return s.Shelf.Write(ctx, owner, nodes)
}
