package kept

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/responses"
)

// itemVersion is that of an item's node with a value. In version 1 it only links to its record.
const itemVersion = 2

// itemFields are the last line of an item's value. The item comes before them.
type itemFields struct {
	Version  int    `json:"v"`
	Unstored bool   `json:"unstored,omitempty"`
	Response string `json:"response,omitempty"` // the id of the one that it is from
}

// A referenced is a kept item that a request names.
type referenced struct {
	item     *responses.Item
	unstored bool
}

// itemValue holds the item itself, so that a reference costs only that, and not the history in its record.
func itemValue(it *responses.Item, r record) string {
	fields, _ := json.Marshal(itemFields{itemVersion, r.Unstored, r.ID}) // plain fields always encode
	return it.Raw() + "\n" + string(fields)
}

// decodeItem returns nil for a value that cannot be read.
func decodeItem(value string) *referenced {
	var fields itemFields
	body, err := cutFields(value, &fields)
	if err != nil || fields.Version != itemVersion || !responses.Read(body).IsObject() {
		return nil
	}
	return &referenced{responses.NewItem(body), fields.Unstored}
}

// followLinks resolves references from the records that their nodes link to.
func (l *Lookup) followLinks(ctx context.Context, s store.Shelf, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	wants := make([]store.Want, len(ids))
	for at, id := range ids {
		wants[at] = store.Want{Key: itemKey + id, Values: 2}
	}
	found, err := s.Read(ctx, l.keeper.Owner, wants)
	if err != nil {
		return err
	}
	outputs := map[string]map[string]*referenced{} // by response, since many references may lead to one
	for at, id := range ids {
		var r record
		values := found[at].Values
		if len(values) < 2 {
			continue
		}
		if _, err := cutFields(values[1], &r); err != nil {
			continue
		}
		if outputs[r.ID] == nil {
			outputs[r.ID] = outputOf(values[1])
		}
		l.references[id] = outputs[r.ID][id]
	}
	return nil
}

// outputOf returns copies of a stored record's output, by id. Of two items with one id, the first counts.
func outputOf(value string) map[string]*referenced {
	byID := map[string]*referenced{}
	r, err := decode(value)
	if err != nil {
		return byID
	}
	for _, it := range slices.Backward(r.output) {
		own := responses.NewItem(strings.Clone(it.Raw()))
		byID[own.ID] = &referenced{own, r.Unstored}
	}
	return byID
}

// referencedSize returns the bytes that the kept references stand for, each as often as it is named.
func (l *Lookup) referencedSize() int {
	size := 0
	for _, it := range l.request.Items() {
		if known := l.references[it.ID]; known != nil && it.Type == responses.ItemReference {
			size += len(known.item.Raw())
		}
	}
	return size
}
