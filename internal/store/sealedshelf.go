package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"time"
)

// nodeLifetime is how long a node lasts after its last use.
const nodeLifetime = 30 * 24 * time.Hour

// A nodeBackend keeps records that it cannot open, each under the tag of its
// owner and key.
type nodeBackend interface {
	// fetch adds to found what a walk of the requests needs, and renews those
	// nodes. It may stop early, but it always answers the first request.
	fetch(ctx context.Context, requests []nodeRequest, found *fetched) error
	// put stores records. One that meets another sum makes its node ambiguous.
	put(ctx context.Context, ids []tag, records []record) error
	// erase deletes nodes, unless they are ambiguous.
	erase(ctx context.Context, ids []tag) error
	close() error
}

// Durable reports whether what is stored outlasts this process.
func (s *Store) Durable() bool { return s.durable }

// Shelf returns the store's shelf, which holds at most limit bytes apart from
// the other values. The first call opens it, and later ones return the same.
func (s *Store) Shelf(limit int64) (Shelf, error) { return s.openShelf(limit, nodeLifetime) }

func (s *Store) openShelf(limit int64, lifetime time.Duration) (Shelf, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, errClosed
	case limit <= 0:
		return nil, fmt.Errorf("the cap on kept responses is %d: it must be positive", limit)
	}
	if s.nodes == nil {
		nodes, err := s.backend.openNodes(limit, lifetime, s.onError)
		if err != nil {
			return nil, err
		}
		s.nodes = nodes
	}
	return &sealedShelf{store: s, nodes: s.nodes}, nil
}

// A sealedShelf hashes names and encrypts values on their way to a backend.
type sealedShelf struct {
	store *Store
	nodes nodeBackend
}

// id returns the tag that stands for an owner's key.
func (s *sealedShelf) id(owner, key string) (tag, error) {
	return s.store.backend.tag("node " + strconv.Itoa(len(owner)) + " " + owner + key)
}

// secretOf returns the secret of an owner's key.
func secretOf(owner, key string) nodeSecret {
	return sha256.Sum256([]byte("turnmend node secret " + strconv.Itoa(len(owner)) + " " + owner + key))
}

// Read implements Shelf.
func (s *sealedShelf) Read(ctx context.Context, owner string, wants []Want) ([]Found, error) {
	requests := make([]nodeRequest, len(wants))
	for at, want := range wants {
		id, err := s.id(owner, want.Key)
		if err != nil {
			return nil, s.store.report(ctx, opRead, err)
		}
		requests[at] = nodeRequest{id, max(want.Values, 0)}
	}
	found := newFetched()
	for missing := requests; len(missing) > 0; missing = found.missing(requests) {
		if err := s.nodes.fetch(ctx, missing, found); err != nil {
			return nil, s.store.report(ctx, opRead, err)
		}
	}
	s.open(found, owner, wants, requests)
	answers := make([]Found, len(wants))
	for at, want := range wants {
		answers[at] = found.answer(requests[at].id, want)
	}
	return answers, nil
}

// open decrypts the values that were asked for. It makes those that do not open
// absent, and reports the first.
func (s *sealedShelf) open(found *fetched, owner string, wants []Want, requests []nodeRequest) {
	secrets := map[tag]nodeSecret{}
	for at, request := range requests {
		if request.values > 0 && found.node(request.id).record.present() {
			secrets[request.id] = secretOf(owner, wants[at].Key)
		}
	}
	var failure error
	found.walk(requests, func(n *fetchedNode, values int) bool {
		if values == 0 || !n.record.present() {
			return false
		}
		if n.opened {
			return true
		}
		value, parent, err := n.record.open(s.store.ring, nodeName{n.id, secrets[n.id]})
		if err != nil {
			failure = cmp.Or(failure, err)
			found.set(n, nil, false)
			return false
		}
		n.value = string(value)
		n.opened = true
		if _, known := secrets[parent.id]; !known {
			secrets[parent.id] = parent.secret
		}
		return true
	})
	if failure != nil {
		s.store.onError(opRead, fmt.Errorf("a stored value does not open: %w", failure))
	}
}

// Write implements Shelf.
func (s *sealedShelf) Write(ctx context.Context, owner string, nodes []Node) error {
	ids := make([]tag, len(nodes))
	records := make([]record, len(nodes))
	for at, node := range nodes {
		var err error
		ids[at], records[at], err = s.seal(owner, node)
		if err != nil {
			return s.store.report(ctx, opWrite, err)
		}
	}
	return s.store.report(ctx, opWrite, s.nodes.put(ctx, ids, records))
}

func (s *sealedShelf) seal(owner string, node Node) (tag, record, error) {
	id, err := s.id(owner, node.Key)
	if err != nil {
		return tag{}, nil, err
	}
	// The id is hashed with the sum, so equal content looks different in each node.
	sum, err := s.store.backend.tag("sum " + string(id[:]) + strconv.FormatUint(node.Sum, 10))
	if err != nil {
		return tag{}, nil, err
	}
	var parent nodeName
	if node.Parent != "" {
		parent.secret = secretOf(owner, node.Parent)
		parent.id, err = s.id(owner, node.Parent)
	}
	name := nodeName{id, secretOf(owner, node.Key)}
	return id, newRecord(s.store.ring, name, parent, sum, node.wholeValue()), err
}

// Delete implements Shelf.
func (s *sealedShelf) Delete(ctx context.Context, owner string, keys []string) error {
	ids := make([]tag, 0, len(keys))
	for _, key := range keys {
		id, err := s.id(owner, key)
		if err != nil {
			return s.store.report(ctx, opWrite, err)
		}
		ids = append(ids, id)
	}
	return s.store.report(ctx, opWrite, s.nodes.erase(ctx, ids))
}

func errOverCap(size, limit int64) error {
	return fmt.Errorf("a response of %d bytes does not fit the store's cap of %d", size, limit)
}
