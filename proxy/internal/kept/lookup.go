package kept

import (
	"cmp"
	"context"

	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/responses"
)

const parentField = "previous_response_id"

// A Lookup is a request, and what is kept of the responses and items that it names.
type Lookup struct {
	keeper  Keeper
	request *responses.Request

	onSocket bool        // the response is to be kept there
	home     store.Shelf // where it is to outlast its socket, or nil

	parent     string
	chain      chain
	references map[string]*referenced // by id; nil for one that is not kept
	resending  resending
	err        error // of a shelf
}

// Look reads what a request names, and charges for its whole size. With keep, its response is to be kept too.
func (k Keeper) Look(ctx context.Context, request *responses.Request, keep bool) (*Lookup, error) {
	l := &Lookup{keeper: k, request: request, parent: request.Get(parentField).Str()}
	for _, it := range request.Items() {
		if it.Type == responses.ItemReference && it.ID != "" {
			if l.references == nil {
				l.references = map[string]*referenced{}
			}
			l.references[it.ID] = nil
		}
	}
	stranded := keep && l.promoteNamed(ctx) != nil // the store reports its own failures
	// A `conversation` is a history that we cannot see.
	if keep && request.Get("conversation").IsEmpty() {
		l.onSocket = k.Socket != nil
		l.home = l.chooseHome(stranded)
	}
	if l.Keeps() && l.parent == "" {
		l.resending = resendingOf(request.Items())
	}
	for _, s := range k.shelves() {
		if s == k.Lasting && l.isProvidersAlone() {
			continue
		}
		if !l.Names() || l.lacksNothing() {
			l.read(ctx, s)
			continue
		}
		end, err := k.Cache.beginRead(ctx, s)
		if err != nil {
			return nil, err
		}
		defer end() // after the charge
		l.read(ctx, s)
	}
	if k.Takes == Continued && !l.CanExpand() {
		l.onSocket = false
		l.home = nil
	}
	if size := l.chain.size() + 2*l.referencedSize(); size > 0 { // an index is about as large as a short item
		if fault := k.Charge(size); fault != nil {
			return nil, fault
		}
	}
	return l, nil
}

// chooseHome returns the shelf on which the response is to outlast its socket, or nil.
// With stranded, something that the request names could not leave the interim shelf.
func (l *Lookup) chooseHome(stranded bool) store.Shelf {
	k := l.keeper
	if !l.mayLast() {
		return nil
	}
	reliedOn := k.AtOnce || l.Names() || l.request.Get("store").IsTrue()
	if k.Interim != nil && (stranded || !reliedOn) {
		return k.Interim
	}
	return k.Lasting
}

// isProvidersAlone reports whether the turn has no use for the lasting shelf, which holds only our own replies.
func (l *Lookup) isProvidersAlone() bool {
	if l.keeper.Takes != OnlyOurs || l.home != nil || IsOurs(l.nextAncestor()) {
		return false
	}
	for id := range l.references {
		if IsOurs(id) {
			return false
		}
	}
	return true
}

// mayLast reports whether the response may be one for the lasting shelf.
func (l *Lookup) mayLast() bool {
	switch {
	case l.request.Get("store").IsFalse():
		return false
	case l.keeper.Takes == OnlyOurs:
		mayBeTakenOver := IsOurs(l.parent) || l.request.ItemsDefineTools()
		return mayBeTakenOver || l.request.EndsInTrigger() || l.request.Get("generate").IsFalse()
	case l.keeper.Takes == Continued:
		return l.Names()
	}
	return true
}

func (l *Lookup) lacksNothing() bool { return l.nextAncestor() == "" && !l.lacksReference() }

func (l *Lookup) lacksReference() bool {
	for _, known := range l.references {
		if known == nil {
			return true
		}
	}
	return false
}

// read asks a shelf, as a rule in one call, for all that is still missing.
func (l *Lookup) read(ctx context.Context, s store.Shelf) {
	var wants []store.Want
	if next := l.nextAncestor(); next != "" {
		wants = append(wants, l.keeper.wantChain(s, next))
	}
	for id, known := range l.references {
		if known == nil {
			wants = append(wants, store.Want{Key: itemKey + id, Values: 1})
		}
	}
	if l.Keeps() && s == cmp.Or(l.home, l.keeper.Socket) {
		wants = append(wants, l.resending.wants()...)
	}
	if len(wants) == 0 {
		return
	}
	found, err := s.Read(ctx, l.keeper.Owner, wants)
	if err == nil {
		err = l.take(ctx, s, wants, found)
	}
	l.err = cmp.Or(l.err, err)
}

// take makes use of a shelf's answers.
func (l *Lookup) take(ctx context.Context, s store.Shelf, wants []store.Want, found []store.Found) error {
	var linked []string
	for at, want := range wants {
		kind := want.Key[:len(recordKey)]
		name := want.Key[len(recordKey):]
		values := found[at].Values
		switch {
		case kind == recordKey:
			more, err := l.keeper.chainOf(ctx, s, name, found[at])
			if err != nil {
				return err
			}
			l.chain = append(l.chain, more...)
		case kind == inputKey:
			l.resending.consider(name, found[at])
		case len(values) == 0:
		case values[0] == "":
			linked = append(linked, name)
		default:
			l.references[name] = decodeItem(values[0])
		}
	}
	return l.followLinks(ctx, s, linked)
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

// Parent returns the id of the response that the request continues, or "".
func (l *Lookup) Parent() string { return l.parent }
