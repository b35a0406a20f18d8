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
	owner           string
	socket, lasting store.Shelf        // either may be nil
	fallback        *store.MemoryShelf // takes what lasting fails to, or nil
	onlyOurs        bool
	record          record
	draft           draft
	// piecesSum stands for the draft's pieces, so that they need not be hashed again. It is 0 if there are none.
	piecesSum uint64
}

// Keeps reports whether the request's response is to be kept.
func (l *Lookup) Keeps() bool { return l.onSocket || l.Lasts() }

// Lasts reports whether the request's response is to be kept beyond its socket.
func (l *Lookup) Lasts() bool { return l.home != nil }

// Pending begins the record of the request's response.
func (l *Lookup) Pending() *Pending {
	k := l.keeper
	p := &Pending{owner: k.Owner, socket: k.Socket, lasting: l.home, onlyOurs: k.Takes == OnlyOurs}
	if l.home == k.Lasting {
		p.fallback = k.Interim
	}
	p.record = record{Parent: strings.Clone(l.parent), Hash: l.resending.hash, Unstored: l.request.Get("store").IsFalse()}
	p.record.Foreign = l.parent != "" && !l.chain.whole()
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

// A Measure is what a response's usage has shown.
type Measure struct {
	Long    bool // its history is due to be compacted
	Counted int  // its input count, if that had to show a parent
}

// Keep stores a response as the client gets it, unless it has failed or is
// still running.
func (p *Pending) Keep(ctx context.Context, body string, measure Measure) error {
	response, _ := responses.ParseValue(body) // what is not JSON has no id
	id := response.Get("id").Str()
	status := response.Get("status").Str()
	ended := status == "completed" || status == "incomplete"
	if id == "" || !ended || !response.Get("output").IsArray() {
		return nil
	}
	r := p.record
	r.ID = strings.Clone(id)
	r.Long = measure.Long
	r.Counted = measure.Counted
	r.Unstored = r.Unstored || response.Get("store").IsFalse()
	nodes := p.nodes(r, response)
	var onSocket, lasting error
	if p.socket != nil {
		onSocket = p.socket.Write(ctx, p.owner, nodes)
	}
	if p.lasting != nil && (!p.onlyOurs || IsOurs(id)) {
		// Only GET reads the object, with its instructions and tools, so a socket does without it.
		object := strings.Clone(responses.Edit(response).Raw("output", "[]").String())
		own := nodes[0]
		nodes = append(nodes, store.Node{Key: objectKey + id, Parent: own.Key, Value: object, Sum: own.Sum})
		lasting = p.lasting.Write(ctx, p.owner, nodes)
		if lasting != nil && p.fallback != nil { // the store reports its own failures
			lasting = p.fallback.Write(ctx, p.owner, nodes)
		}
	}
	return errors.Join(onSocket, lasting)
}

// nodes returns the record's node, and then those by which its items and its input are found.
func (p *Pending) nodes(r record, response responses.Value) []store.Node {
	var output []*responses.Item
	for item := range response.Get("output").All() {
		output = append(output, responses.NewItem(item.Raw()))
	}
	r.Outputs = len(output)
	own := store.Node{Key: recordKey + r.ID, Pieces: p.draft.pieces, Value: p.draft.finish(output, r)}
	own.Sum = xxh3.HashStringSeed(own.Value, p.piecesSum)
	if r.Parent != "" && !r.Foreign {
		own.Parent = recordKey + r.Parent
	}
	nodes := []store.Node{own}
	for _, it := range output {
		if it.ID == "" {
			continue
		}
		node := store.Node{Key: itemKey + it.ID, Sum: xxh3.HashString(it.Raw())}
		if p.record.Unstored { // such a client seldom names items, so its socket is spared a copy
			node.Parent = own.Key
		} else {
			node.Value = itemValue(it, r)
		}
		nodes = append(nodes, node)
	}
	if r.Hash != "" {
		nodes = append(nodes, store.Node{Key: inputKey + r.Hash, Parent: own.Key, Value: inputValue(r.ID, output)})
	}
	return nodes
}
