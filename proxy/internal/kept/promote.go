package kept

import (
	"context"
	"slices"

	"github.com/turnmend/turnmend/internal/store"
)

// promoteNamed moves the responses that the request names, and their ancestors,
// from the interim shelf to the lasting one. If that fails, they stay where they are.
func (l *Lookup) promoteNamed(ctx context.Context) error {
	k := l.keeper
	if k.Interim == nil || !l.Names() {
		return nil
	}
	ids := l.namedInInterim()
	if len(ids) == 0 {
		return nil
	}
	end, err := k.Cache.beginRead(ctx, k.Interim)
	if err != nil {
		return err
	}
	defer end()
	k.Cache.moves.RLock()
	defer k.Cache.moves.RUnlock()
	for _, id := range ids {
		if err := k.promote(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// namedInInterim returns the ids of the responses there that are named, or whose items are.
func (l *Lookup) namedInInterim() []string {
	k := l.keeper
	var ids []string
	if len(k.Interim.Nodes(k.Owner, []string{recordKey + l.parent})) > 0 {
		ids = append(ids, l.parent)
	}
	keys := make([]string, 0, len(l.references))
	for id := range l.references {
		keys = append(keys, itemKey+id)
	}
	for _, node := range k.Interim.Nodes(k.Owner, keys) {
		var fields itemFields
		if _, err := cutFields(node.Value, &fields); err == nil {
			ids = append(ids, fields.Response)
		}
	}
	return ids
}

// promote moves one chain, the oldest record first. Each is written before it is
// deleted, so a reader that asks the shelves in order finds it.
func (k Keeper) promote(ctx context.Context, id string) error {
	found, err := k.Interim.Read(ctx, k.Owner, []store.Want{k.wantChain(k.Interim, id)})
	if err != nil {
		return err
	}
	c, err := k.chainOf(ctx, k.Interim, id, found[0])
	if err != nil {
		return err
	}
	for _, r := range slices.Backward(c) {
		keys := r.keys()
		if err := k.Lasting.Write(ctx, k.Owner, k.Interim.Nodes(k.Owner, keys)); err != nil {
			return err
		}
		if err := k.Interim.Delete(ctx, k.Owner, keys); err != nil {
			return err
		}
		k.Cache.drop(k.Interim, recordName{k.Owner, r.ID})
	}
	return nil
}
