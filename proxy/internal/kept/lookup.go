package kept

import (
	"context"

	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/responses"
)

const parentField = "previous_response_id"

// A Keeper holds the responses of one owner. Either shelf may be nil.
type Keeper struct {
	Owner   string
	Socket  store.Shelf // takes every response, and is read first
	Lasting store.Shelf // takes those of requests that do not say store:false
}

// A Lookup is a request, and what is kept of the responses and items that it names.
type Lookup struct {
	keeper  Keeper
	request *responses.Request
	writeTo []store.Shelf

	parent     string
	chain      chain
	references map[string]*referenced // by id; nil for one that is not kept
	resending  resending
	err        error // of a shelf
}

// A referenced is a kept item that a request names.
type referenced struct {
	item     *responses.Item
	unstored bool
}

// Look reads what a request names. With keep, its response is to be kept too.
func (k Keeper) Look(ctx context.Context, request *responses.Request, keep bool) *Lookup {
	l := &Lookup{keeper: k, request: request, parent: request.Get(parentField).Str()}
	for _, it := range request.Items() {
		if it.Type == responses.ItemReference && it.ID != "" {
			if l.references == nil {
				l.references = map[string]*referenced{}
			}
			l.references[it.ID] = nil
		}
	}
	// A `conversation` is a history that we cannot see.
	if keep && request.Get("conversation").IsEmpty() {
		l.writeTo = k.shelves(!request.Get("store").IsFalse())
	}
	if len(l.writeTo) > 0 && l.parent == "" {
		l.resending = resendingOf(request.Items())
	}
	for _, s := range k.shelves(true) {
		l.read(ctx, s)
	}
	return l
}

func (k Keeper) shelves(lasting bool) []store.Shelf {
	var shelves []store.Shelf
	if k.Socket != nil {
		shelves = append(shelves, k.Socket)
	}
	if k.Lasting != nil && lasting {
		shelves = append(shelves, k.Lasting)
	}
	return shelves
}

// read asks a shelf, in one call, for all that is still missing.
func (l *Lookup) read(ctx context.Context, s store.Shelf) {
	var wants []store.Want
	if next := l.nextAncestor(); next != "" {
		wants = append(wants, store.Want{Key: recordKey + next, Values: store.All})
	}
	for id, known := range l.references {
		if known == nil {
			wants = append(wants, store.Want{Key: itemKey + id, Values: 2})
		}
	}
	if len(l.writeTo) > 0 && s == l.writeTo[len(l.writeTo)-1] {
		wants = append(wants, l.resending.wants()...)
	}
	if len(wants) == 0 {
		return
	}
	found, err := s.Read(ctx, l.keeper.Owner, wants)
	if err != nil {
		l.err = err
		return
	}
	outputs := map[string]itemsByID{}
	for at, want := range wants {
		kind := want.Key[:len(recordKey)]
		name := want.Key[len(recordKey):]
		switch kind {
		case recordKey:
			l.chain = l.chain.extend(found[at].Values)
		case itemKey:
			l.resolve(name, found[at].Values, outputs)
		case inputKey:
			l.resending.consider(name, found[at])
		}
	}
}

// nextAncestor returns the id of the newest response of the chain that is yet to be read, or "".
func (l *Lookup) nextAncestor() string {
	switch {
	case len(l.chain) == 0:
		return l.parent
	case l.chain.whole():
		return ""
	}
	return l.chain.oldest().Parent
}

// resolve takes an item from the record that its node links to. Many references
// may lead to one record, so outputs holds those parsed so far, by the response's id.
func (l *Lookup) resolve(id string, values []string, outputs map[string]itemsByID) {
	if len(values) < 2 {
		return
	}
	r, err := decode(values[1])
	if err != nil {
		return
	}
	if outputs[r.ID] == nil {
		outputs[r.ID] = r.outputByID()
	}
	if it := outputs[r.ID][id]; it != nil {
		l.references[id] = &referenced{it, r.Unstored}
	}
}

// Parent returns the id of the response that the request continues, or "".
func (l *Lookup) Parent() string { return l.parent }
