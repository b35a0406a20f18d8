// Package kept keeps responses, so that a request may name one as its parent,
// or name one of its items, on a provider that keeps none.
//
// A response's record holds only what it added: its new input, its output, and a
// link to the record before. So a conversation takes linear space. A [Keeper]
// looks a request up with one read of a shelf, and keeps its response with one write.
package kept

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const formatVersion = 1

// The kinds of node on a shelf, by the start of their keys. All but a record link to a record.
const (
	recordKey = "r:" // + a response's id
	objectKey = "o:" // + its id: the response object, without its output
	itemKey   = "i:" // + an output item's id: no value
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
	// Losses is how many turns in a row the provider could not continue this chain.
	Losses int `json:"losses,omitempty"`

	body string
}

func decode(value string) (record, error) {
	end := strings.LastIndexByte(value, '\n') + 1
	body, fields := value[:end], value[end:]
	r := record{body: body}
	if err := json.Unmarshal([]byte(fields), &r); err != nil {
		return record{}, err
	}
	if r.Version != formatVersion {
		return record{}, errors.New("the record is of another version")
	}
	return r, nil
}

// items returns the record's new input and its output.
func (r record) items() (input, output []*responses.Item, err error) {
	parsed, err := responses.Parse(r.body)
	if err != nil {
		return nil, nil, err
	}
	all := parsed.Items()
	if r.Outputs < 0 || r.Outputs > len(all) {
		return nil, nil, errors.New("the record is damaged")
	}
	for _, it := range all {
		it.Origin = -1 // it is not in the client's request
	}
	at := len(all) - r.Outputs
	return all[:at:at], all[at:], nil
}

type itemsByID map[string]*responses.Item

// outputByID returns the record's output. Of two items with one id, the first counts.
func (r record) outputByID() itemsByID {
	_, output, _ := r.items() // a damaged record has none
	byID := make(itemsByID, len(output))
	for _, it := range slices.Backward(output) {
		byID[it.ID] = it
	}
	return byID
}

// A chain is a response's record and those before it, the newest first.
type chain []record

// extend adds the records of a read, up to one that cannot be read.
func (c chain) extend(values []string) chain {
	for _, value := range values {
		r, err := decode(value)
		if err != nil {
			break
		}
		c = append(c, r)
	}
	return c
}

func (c chain) oldest() record { return c[len(c)-1] }

// whole reports whether the chain reaches back as far as we ever knew it.
func (c chain) whole() bool { return len(c) > 0 && (c.oldest().Parent == "" || c.oldest().Foreign) }

// standsAlone reports whether the chain is whole, and needs nothing that only the provider has.
func (c chain) standsAlone() bool { return c.whole() && !c.oldest().Foreign }

// keepsGettingLost reports whether the provider has failed too often to continue the chain.
func (c chain) keepsGettingLost() bool { return c[0].Losses >= maxLosses }

// history returns the items of a chain, the oldest first, apart from the newest record's output.
func (c chain) history() (earlier, output []*responses.Item, err error) {
	for at := len(c) - 1; at >= 0; at-- {
		if !c[at].Resent {
			earlier = append(earlier, output...)
		}
		var input []*responses.Item
		input, output, err = c[at].items()
		if err != nil {
			return nil, nil, err
		}
		earlier = append(earlier, input...)
	}
	return earlier, output, nil
}
