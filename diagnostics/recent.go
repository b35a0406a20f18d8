package diagnostics

import "container/list"

// A recent holds values by key, up to a limit, and each belongs to an owner. When it
// is full, an owner that floods it loses its least recently used value. With no such
// owner, the least recently used of all goes. Each call takes constant time, and the zero value is empty.
type recent[K comparable, V any] struct {
	entries map[K]*recentEntry[K, V]
	byUse   list.List             // of *recentEntry, the least recently used first
	owners  map[string]*list.List // the same, for each owner
	largest *list.List            // of the owners that have added lately
}

type recentEntry[K comparable, V any] struct {
	key            K
	value          V
	owner          string
	inAll, inOwner *list.Element
}

// use returns a value, which is then the last to go.
func (r *recent[K, V]) use(key K) (value V, found bool) {
	e := r.entries[key]
	if e == nil {
		return value, false
	}
	r.byUse.MoveToBack(e.inAll)
	r.owners[e.owner].MoveToBack(e.inOwner)
	return e.value, true
}

// put adds a value, in place of any that has its key.
func (r *recent[K, V]) put(limit int, owner string, key K, value V) {
	if r.entries == nil {
		r.entries = map[K]*recentEntry[K, V]{}
		r.owners = map[string]*list.List{}
	}
	r.remove(key)
	own := r.owners[owner]
	if own == nil {
		own = list.New()
		r.owners[owner] = own
	}
	e := &recentEntry[K, V]{key: key, value: value, owner: owner}
	e.inAll = r.byUse.PushBack(e)
	e.inOwner = own.PushBack(e)
	r.entries[key] = e
	if r.largest == nil || own.Len() >= r.largest.Len() {
		r.largest = own
	}
	if len(r.entries) <= limit {
		return
	}
	loser := &r.byUse
	if r.largest.Len() > smallGroup {
		loser = r.largest
	}
	r.remove(loser.Front().Value.(*recentEntry[K, V]).key)
}

func (r *recent[K, V]) remove(key K) {
	e := r.entries[key]
	if e == nil {
		return
	}
	delete(r.entries, key)
	r.byUse.Remove(e.inAll)
	own := r.owners[e.owner]
	own.Remove(e.inOwner)
	if own.Len() == 0 {
		delete(r.owners, e.owner)
	}
}
