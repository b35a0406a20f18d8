// Package kept keeps responses, so that a request may name one as its parent,
// or name one of its items, on a provider that keeps none.
//
// A response's record holds only what it added: its new input, its output, and a
// link to the record before. So a conversation takes linear space. A [Keeper]
// looks a request up with one read of a shelf, and keeps its response with one write.
// A [Cache] shares the records that are parsed already among the turns that name them.
package kept

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const formatVersion = 1

// The kinds of node on a shelf, by the start of their keys. The others may link to a record.
const (
	recordKey = "r:" // + a response's id
	objectKey = "o:" // + its id: the response object, without its output
	itemKey   = "i:" // + an output item's id: the item, or else no value and a link
	inputKey  = "h:" // + the hash of a whole input: the marks of the output that followed
)

// A record is one response's share of a history. It is stored as a request
// whose input is the new input and the output, and then these fields as a last line of JSON.
type record struct {
	Version int    `json:"v"`
	ID      string `json:"id"`
	Parent  string `json:"parent,omitempty"`
	// Resent: the client did not name the parent, but sent its input again. So
	// the parent's output is among this record's input, as the client spelled it.
	Resent bool `json:"resent,omitempty"`
	// Foreign: only the provider has the parent.
	Foreign bool   `json:"foreign,omitempty"`
	Outputs int    `json:"outputs"`        // how many of the items are output
	Hash    string `json:"hash,omitempty"` // of the input, if that was a whole history

	// Unstored: the provider did not keep the response.
	Unstored bool `json:"unstored,omitempty"`
	// Long: the history is due to be compacted, which needs it whole.
	Long bool `json:"long,omitempty"`
	// Counted is the response's input count, if that is what showed that the provider had read a foreign parent.
	Counted int `json:"counted,omitempty"`

	input, output []*responses.Item
	size          int // of the text and its index
	room          int // for what turns work out from it, while a cache holds it
}

// cutFields splits a stored value before its last line, and reads that into fields.
func cutFields(value string, fields any) (body string, err error) {
	end := strings.LastIndexByte(value, '\n') + 1
	return value[:end], json.Unmarshal([]byte(value[end:]), fields)
}

// decode returns a record that is never changed, so that turns can share it.
func decode(value string) (*record, error) {
	r := &record{}
	body, err := cutFields(value, r)
	if err != nil {
		return nil, err
	}
	if r.Version != formatVersion {
		return nil, errors.New("the record is of another version")
	}
	parsed, err := responses.Parse(body)
	if err != nil {
		return nil, err
	}
	all := parsed.Items()
	if r.Outputs < 0 || r.Outputs > len(all) {
		return nil, errors.New("the record is damaged")
	}
	for _, it := range all {
		it.Origin = -1 // it is not in the client's request
	}
	r.room = responses.Share(all)
	at := len(all) - r.Outputs
	r.input = all[:at:at]
	r.output = all[at:]
	r.size = len(value) + parsed.IndexSize()
	return r, nil
}

// keys returns those of all the nodes that were written for the record's response.
func (r *record) keys() []string {
	keys := []string{recordKey + r.ID, objectKey + r.ID}
	for _, it := range r.output {
		keys = append(keys, itemKey+it.ID)
	}
	if r.Hash != "" {
		keys = append(keys, inputKey+r.Hash)
	}
	return keys
}

// A chain is a response's record and those before it, the newest first.
type chain []*record

func (c chain) oldest() *record { return c[len(c)-1] }

// whole reports whether the chain reaches back as far as we ever knew it.
func (c chain) whole() bool { return len(c) > 0 && (c.oldest().Parent == "" || c.oldest().Foreign) }

// standsAlone reports whether the chain is whole, and needs nothing that only the provider has.
func (c chain) standsAlone() bool { return c.whole() && !c.oldest().Foreign }

// size returns the memory that the chain holds, shared or not.
func (c chain) size() int {
	size := 0
	for _, r := range c {
		size += r.size
	}
	return size
}

// spareItems is room for a turn's own items after its history.
const spareItems = 16

// history returns the items of a chain, the oldest first, apart from the newest record's output.
func (c chain) history() (earlier, output []*responses.Item) {
	count := 0
	for _, r := range c {
		count += len(r.input) + len(r.output)
	}
	earlier = make([]*responses.Item, 0, count+spareItems)
	for _, r := range slices.Backward(c) {
		if !r.Resent {
			earlier = append(earlier, output...)
		}
		earlier = append(earlier, r.input...)
		output = r.output
	}
	return earlier, output
}
