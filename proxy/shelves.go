package proxy

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/proxy/internal/kept"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// memoryLifetime is how long a response is kept in memory after its last use.
const memoryLifetime = time.Hour

// selfHosted are the profiles of servers that their users run, so that no account forbids retention.
var selfHosted = []string{"llamacpp", "ollama", "vllm", "sglang", "lmstudio"}

// shelves are where a proxy keeps responses.
type shelves struct {
	size    int64
	waiting *atomic.Int64 // bytes of input whose responses have yet to end
	memory  *store.MemoryShelf
	parsed  *kept.Cache
	durable bool                        // the store can hold responses, and outlasts this process
	stored  func() (store.Shelf, error) // opened when a config first asks for it
}

// A shelfOpener is a store that can hold responses.
type shelfOpener interface {
	Shelf(limit int64) (store.Shelf, error)
	Durable() bool
}

func newShelves(options Options) shelves {
	size := cmp.Or(options.ResponsesSize, DefaultResponsesSize)
	opener, opens := options.Store.(shelfOpener)
	return shelves{
		durable: opens && opener.Durable(),
		size:    size, waiting: new(atomic.Int64),
		parsed: kept.NewCache(int(size / 2)),
		memory: store.NewMemoryShelf(size, memoryLifetime),
		stored: sync.OnceValues(func() (store.Shelf, error) {
			if !opens {
				return nil, errors.New("this store cannot keep responses: open one with the package store")
			}
			return opener.Shelf(size)
		}),
	}
}

// reserve reports whether there is room for an input to wait for its response.
// The body budget does not count it, since a request's body goes when its stream opens.
func (s shelves) reserve(size int64) bool {
	if s.waiting.Add(size) > s.size {
		s.release(size)
		return false
	}
	return true
}

func (s shelves) release(size int64) { s.waiting.Add(-size) }

// prepare opens the store's shelf if a config needs it.
func (s shelves) prepare(config Config) error {
	if !slices.ContainsFunc(config.Upstreams, func(u Upstream) bool { return s.usesStore(&u) }) {
		return nil
	}
	_, err := s.stored()
	return err
}

func isAuto(u *Upstream) bool { return cmp.Or(u.KeepResponses, KeepAuto) == KeepAuto }

func (s shelves) usesStore(u *Upstream) bool {
	return u.KeepResponses == KeepInStore || isAuto(u) && s.durable
}

// of returns an upstream's shelf, or nil.
func (s shelves) of(u *Upstream) store.Shelf {
	if u.KeepResponses == KeepNone {
		return nil
	}
	if s.usesStore(u) {
		stored, _ := s.stored() // prepare has checked it
		return stored
	}
	return s.memory
}

// keeper returns the kept responses of an owner. What it reads is charged to memory.
func (p *Proxy) keeper(route *route, owner string, memory *transport.Body) kept.Keeper {
	keeper := kept.Keeper{Owner: owner, Lasting: p.shelves.of(&route.Upstream), Cache: p.shelves.parsed, Charge: memory.Charge}
	switch {
	case isAuto(&route.Upstream) && route.Profile.Has(responses.KeepsHistory):
		keeper.Takes = kept.OnlyOurs
	case route.Report:
		keeper.Takes = kept.Continued
	}
	if isAuto(&route.Upstream) && p.shelves.durable {
		keeper.Interim = p.shelves.memory
		// A client takes a reply of ours for one that its provider has stored.
		keeper.AtOnce = keeper.Takes == kept.OnlyOurs || slices.Contains(selfHosted, route.Profile.Name)
	}
	return keeper
}
