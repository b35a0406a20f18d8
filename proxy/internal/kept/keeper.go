package kept

import (
	"context"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/store"
)

// A Keeper holds the responses of one owner, for one request. Any shelf may be nil.
type Keeper struct {
	Owner   string
	Socket  store.Shelf // takes every response, and is read first
	Lasting store.Shelf // takes those of requests that do not say store:false
	Takes   Selection   // which of those
	// Interim holds a response in place of Lasting until a client relies on it, or while Lasting fails.
	Interim *store.MemoryShelf
	AtOnce  bool // every response counts as relied on
	Cache   *Cache
	// Charge counts what is read against the body budget.
	Charge func(bytes int) *apierror.Error
}

// A Selection says which responses outlast their socket.
type Selection uint8

// The selections.
const (
	Every     Selection = iota
	OnlyOurs            // the replies that we made ourselves, which no provider has
	Continued           // those that continue what is kept already
)

// shelves returns those to read, in order. A record's parent is on its own shelf or a later one.
func (k Keeper) shelves() []store.Shelf {
	shelves := make([]store.Shelf, 0, 3)
	if k.Socket != nil {
		shelves = append(shelves, k.Socket)
	}
	if k.Interim != nil {
		shelves = append(shelves, k.Interim)
	}
	if k.Lasting != nil {
		shelves = append(shelves, k.Lasting)
	}
	return shelves
}

// wantChain asks whether a response's chain is whole. Of its values it asks only
// for the newest, if that is not parsed yet: the turn before has parsed the others.
func (k Keeper) wantChain(s store.Shelf, id string) store.Want {
	want := store.Want{Key: recordKey + id, Stamps: true}
	if !k.Cache.has(s, recordName{k.Owner, id}) {
		want.Values = 1
	}
	return want
}

// chainOf returns the records in an answer to wantChain, up to one that cannot
// be read. If the cache lacks some, it reads the shelf once more.
func (k Keeper) chainOf(ctx context.Context, s store.Shelf, id string, found store.Found) (chain, error) {
	c := k.records(s, id, found)
	if len(c) >= len(found.Stamps) || c.whole() {
		return c, nil
	}
	if len(c) > 0 {
		id = c.oldest().Parent
	}
	rest, err := s.Read(ctx, k.Owner, []store.Want{{Key: recordKey + id, Values: store.All, Stamps: true}})
	if err != nil {
		return nil, err
	}
	return append(c, k.records(s, id, rest[0])...), nil
}

// records returns the start of a chain, as far as it is in the cache or among the values.
func (k Keeper) records(s store.Shelf, id string, found store.Found) chain {
	c := make(chain, 0, len(found.Stamps))
	for {
		c = k.Cache.extend(c, s, recordName{k.Owner, id}, found.Stamps[len(c):])
		at := len(c)
		if at >= min(len(found.Stamps), len(found.Values)) {
			return c
		}
		decoded, err := decode(found.Values[at])
		if err != nil {
			return c
		}
		c = append(c, k.Cache.put(s, k.Owner, found.Stamps[at], decoded))
		id = c.oldest().Parent
	}
}
