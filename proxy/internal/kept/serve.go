package kept

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/responses"
)

const (
	defaultPage = 20
	maxPage     = 100
)

func notKept(id string) error { return apierror.ResponseNotFound.With(id) }

// stored returns a lasting response's object, and its record or its whole chain. It charges for them.
func (k Keeper) stored(ctx context.Context, id string, inherited bool) (object string, c chain, err error) {
	if k.Takes == OnlyOurs && !IsOurs(id) {
		return "", nil, notKept(id)
	}
	next := id
	for _, s := range k.shelves() {
		itsObject, more, err := k.storedOn(ctx, s, next, inherited)
		if err != nil {
			return "", nil, err
		}
		if len(more) == 0 {
			continue
		}
		if len(c) == 0 {
			object = itsObject
		}
		c = append(c, more...)
		if !inherited || c.whole() {
			break
		}
		next = c.oldest().Parent
	}
	if len(c) == 0 {
		return "", nil, notKept(id)
	}
	return object, c, nil
}

// storedOn is stored for as much of the chain as one shelf has.
func (k Keeper) storedOn(ctx context.Context, s store.Shelf, id string, inherited bool) (object string, c chain, err error) {
	end, err := k.Cache.beginRead(ctx, s)
	if err != nil {
		return "", nil, err
	}
	defer end()
	found, err := s.Read(ctx, k.Owner, []store.Want{k.wantChain(s, id), {Key: objectKey + id, Values: 1}})
	if err != nil {
		return "", nil, apierror.StoreUnavailable
	}
	records := found[0]
	if !inherited {
		records.Stamps = records.Stamps[:min(len(records.Stamps), 1)]
	}
	if c, err = k.chainOf(ctx, s, id, records); err != nil {
		return "", nil, apierror.StoreUnavailable
	}
	if len(c) == 0 {
		return "", nil, nil
	}
	object = strings.Join(found[1].Values, "")
	if fault := k.Charge(c.size() + len(object)); fault != nil {
		return "", nil, fault
	}
	return object, c, nil
}

// Response returns the JSON of a kept response.
func (k Keeper) Response(ctx context.Context, id string) (string, error) {
	text, c, err := k.stored(ctx, id, false)
	if err != nil {
		return "", err
	}
	object, _ := responses.ParseValue(text)
	if !object.IsObject() {
		return "", notKept(id)
	}
	output := c[0].output
	raws := make([]string, len(output))
	for at, it := range output {
		raws[at] = it.Raw()
	}
	return responses.Edit(object).Raw("output", responses.Array(raws...)).String(), nil
}

// Delete erases a kept response. Those that continue it are then misses.
func (k Keeper) Delete(ctx context.Context, id string) error {
	_, c, err := k.stored(ctx, id, false)
	if err != nil {
		return err
	}
	k.Cache.moves.Lock()
	defer k.Cache.moves.Unlock()
	for _, s := range k.shelves() {
		failure := s.Delete(ctx, k.Owner, c[0].keys())
		k.Cache.drop(s, recordName{k.Owner, id})
		if failure != nil {
			return apierror.StoreUnavailable
		}
	}
	return nil
}

// InputItems returns the JSON of one page of the items that a kept response was given, inherited ones too.
func (k Keeper) InputItems(ctx context.Context, id string, query url.Values) (string, error) {
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultPage)))
	order := cmp.Or(query.Get("order"), "desc")
	validLimit := err == nil && limit >= 1 && limit <= maxPage
	validOrder := order == "asc" || order == "desc"
	if !validLimit || !validOrder {
		return "", apierror.InvalidQuery.With(fmt.Sprintf("`limit` is from 1 to %d, and `order` is asc or desc", maxPage))
	}
	_, c, err := k.stored(ctx, id, true)
	if err != nil {
		return "", err
	}
	if !c.standsAlone() {
		return "", notKept(id)
	}
	items, _ := c.history()
	listed := withIDs(items, c.oldest().ID)
	if order == "desc" {
		slices.Reverse(listed)
	}
	if after := query.Get("after"); after != "" {
		at := slices.IndexFunc(listed, func(l listedItem) bool { return l.id == after })
		if at < 0 {
			return "", apierror.InvalidQuery.With("`after` names no item of this response")
		}
		listed = listed[at+1:]
	}
	body := page(listed, limit)
	if fault := k.Charge(len(body)); fault != nil {
		return "", fault
	}
	return body, nil
}

type listedItem struct {
	*responses.Item
	id string
}

// withIDs gives an item that has no id of its own one that follows from its place.
func withIDs(items []*responses.Item, root string) []listedItem {
	listed := make([]listedItem, len(items))
	seen := map[string]bool{"": true}
	for at, it := range items {
		id := it.ID
		if seen[id] {
			id = cmp.Or(it.Kind.IDPrefix, "item") + responses.OwnIDMark + strconv.FormatUint(xxh3.HashStringSeed(root, uint64(at)), 36)
		}
		seen[id] = true
		listed[at] = listedItem{it, id}
	}
	return listed
}

func page(listed []listedItem, limit int) string {
	shown := listed[:min(limit, len(listed))]
	first, last := "null", "null"
	var data []string
	for at, l := range shown {
		last = responses.Quote(l.id)
		if at == 0 {
			first = last
		}
		data = append(data, l.asResource())
	}
	return responses.NewObject().
		Str("object", "list").
		Raw("data", responses.Array(data...)).
		Raw("first_id", first).
		Raw("last_id", last).
		Bool("has_more", len(listed) > limit).
		String()
}

// asResource spells an item as a provider returns it, which typed clients insist on.
func (l listedItem) asResource() string {
	if !l.IsObject() {
		return l.Raw()
	}
	it := l.With("id", responses.Quote(l.id)).With("type", responses.Quote(l.Type))
	if content := it.Get("content"); content.IsString() {
		it = it.With("content", responses.Array(textPart(it.Role, content)))
	}
	takesStatus := it.Type == responses.Message || it.CallID != ""
	if takesStatus && !it.Get("status").Exists() {
		it = it.With("status", `"completed"`)
	}
	return it.Raw()
}

func textPart(role string, text responses.Value) string {
	if role == "assistant" {
		return responses.NewObject().Str("type", "output_text").Raw("text", text.Raw()).Raw("annotations", "[]").String()
	}
	return responses.NewObject().Str("type", "input_text").Raw("text", text.Raw()).String()
}
