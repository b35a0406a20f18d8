package kept

import (
	"context"
	"errors"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/responses"
)

// A Pending is a record that waits for its response. It shares no memory with the request.
type Pending struct {
	owner   string
	shelves []store.Shelf
	record  record
	draft   draft
	// piecesSum stands for the draft's pieces, so that they need not be hashed again. It is 0 if there are none.
	piecesSum uint64
}

// Keeps reports whether the request's response is to be kept.
func (l *Lookup) Keeps() bool { return len(l.writeTo) > 0 }

// Pending begins the record of the request's response. Lost says that the
// provider was asked to continue the chain, and could not.
func (l *Lookup) Pending(lost bool) *Pending {
	p := &Pending{owner: l.keeper.Owner, shelves: l.writeTo}
	p.record = record{Parent: strings.Clone(l.parent), Hash: l.resending.hash, Unstored: l.request.Get("store").IsFalse()}
	p.record.Foreign = l.parent != "" && len(l.chain) == 0
	if len(l.chain) > 0 && (lost || l.chain.keepsGettingLost()) {
		p.record.Losses = min(l.chain[0].Losses+1, maxLosses)
	}
	if l.resending.parent != "" {
		p.record.Parent = l.resending.parent
		p.record.Resent = true
	}
	p.draft = newDraft(p.owner, l.resolved()[l.resending.known:], l.parent == "")
	if len(p.draft.pieces) > 0 {
		p.piecesSum = xxh3.HashString(l.resending.hash)
	}
	if l.request.Has(responses.CompactionTrigger) {
		p.record.Hash = "" // what is stored is not that input
	}
	return p
}

// Size returns the bytes that the record holds while it waits, shared or not.
func (p *Pending) Size() int64 { return int64(p.draft.size()) }

// Keep stores a response as the client gets it, unless it has failed or is
// still running. Long says that its history is due to be compacted.
func (p *Pending) Keep(ctx context.Context, body string, long bool) error {
	response, _ := responses.ParseValue(body) // what is not JSON has no id
	id := response.Get("id").Str()
	status := response.Get("status").Str()
	ended := status == "completed" || status == "incomplete"
	if id == "" || !ended || !response.Get("output").IsArray() {
		return nil
	}
	nodes := p.nodes(strings.Clone(id), response, long)
	var failures []error
	for _, s := range p.shelves {
		failures = append(failures, s.Write(ctx, p.owner, nodes))
	}
	return errors.Join(failures...)
}

func (p *Pending) nodes(id string, response responses.Value, long bool) []store.Node {
	var output []*responses.Item
	for item := range response.Get("output").All() {
		output = append(output, responses.NewItem(item.Raw()))
	}
	r := p.record
	r.ID = id
	r.Outputs = len(output)
	r.Long = long
	r.Unstored = r.Unstored || response.Get("store").IsFalse()

	own := store.Node{Key: recordKey + id, Pieces: p.draft.pieces, Value: p.draft.finish(output, r)}
	own.Sum = xxh3.HashStringSeed(own.Value, p.piecesSum)
	if r.Parent != "" && !r.Foreign {
		own.Parent = recordKey + r.Parent
	}
	object := strings.Clone(responses.Edit(response).Raw("output", "[]").String())
	nodes := []store.Node{own, {Key: objectKey + id, Parent: own.Key, Value: object, Sum: own.Sum}}
	for _, it := range output {
		if it.ID != "" {
			nodes = append(nodes, store.Node{Key: itemKey + it.ID, Parent: own.Key, Sum: xxh3.HashString(it.Raw())})
		}
	}
	if r.Hash != "" {
		nodes = append(nodes, store.Node{Key: inputKey + r.Hash, Parent: own.Key, Value: inputValue(id, output)})
	}
	return nodes
}
