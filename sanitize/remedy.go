package sanitize

import (
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/internal/schema"
	"github.com/turnmend/turnmend/responses"
)

// A Remedy is the edit that a rejection calls for. Its JSON holds only hashes
// and field names, never conversation text, so it is safe to store.
type Remedy struct {
	// ID is the caller's name for it, which each [Repair] that it asks for carries. It is not stored.
	ID string `json:"-"`

	Quirks   []responses.Quirk `json:"quirks,omitempty"`
	Params   []string          `json:"params,omitempty"`   // parameters to drop, as dotted paths
	Includes []string          `json:"includes,omitempty"` // values to drop from `include`
	Fields   []Field           `json:"fields,omitempty"`
	Edits    []Edit            `json:"edits,omitempty"`
	Schemas  []schema.Fix      `json:"schemas,omitempty"` // for the schemas of tools
	Off      []string          `json:"off,omitempty"`     // rules that did harm

	IDs         Marks `json:"ids,omitempty"`         // item ids that the provider cannot use
	Blobs       Marks `json:"blobs,omitempty"`       // encrypted reasoning that it cannot read
	Calls       Marks `json:"calls,omitempty"`       // call ids whose call or output is missing at the provider too
	Attachments Marks `json:"attachments,omitempty"` // data, URLs and file ids that it cannot read
	Containers  Marks `json:"containers,omitempty"`  // ids of containers that have expired

	// The provider's limits on one request.
	MaxImages int `json:"max_images,omitempty"`
	MaxBytes  int `json:"max_bytes,omitempty"`
	// Guess: the provider did not state this, so it holds for one conversation only.
	Guess bool `json:"guess,omitempty"`

	// ServerCall is the id of a call on the provider's side that waits for its output.
	ServerCall string `json:"-"`
	// ServerOutput is the type of that output, if it is not a function's.
	ServerOutput string `json:"-"`
	// OutputRoom is how many tokens the window leaves for this request's output.
	OutputRoom int `json:"-"`
}

// A Field is a dotted path in the items of one type. It passes through arrays:
// content.parsed is in every part.
type Field struct {
	Type string `json:"type"`
	Path string `json:"path"`
}

// Marks are a set of strings, held as sorted hashes.
type Marks []uint64

// NewMarks returns the set of those texts that are not empty.
func NewMarks(texts ...string) Marks {
	var marks Marks
	for _, text := range texts {
		if text != "" {
			marks = append(marks, xxh3.HashString(text))
		}
	}
	slices.Sort(marks)
	return slices.Compact(marks)
}

// MarshalText writes the hashes in base64. Lessons are read on every turn, and
// this is much quicker to read than a JSON array.
func (m Marks) MarshalText() ([]byte, error) {
	packed := make([]byte, 0, 8*len(m))
	for _, hash := range m {
		packed = binary.BigEndian.AppendUint64(packed, hash)
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

// UnmarshalText reads what MarshalText wrote.
func (m *Marks) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	*m = make(Marks, 0, len(packed)/8)
	for ; len(packed) >= 8; packed = packed[8:] {
		*m = append(*m, binary.BigEndian.Uint64(packed))
	}
	return err
}

// markSets are one set of each of several remedies, searched as one. Merging them would cost each turn a sort.
type markSets []markSet

type markSet struct {
	remedy string
	marks  Marks
}

// marked returns one set from every remedy that has it.
func (p *pass) marked(set func(*Remedy) Marks) markSets {
	var sets markSets
	for i := range p.Remedies {
		if marks := set(&p.Remedies[i]); len(marks) > 0 {
			sets = append(sets, markSet{p.Remedies[i].ID, marks})
		}
	}
	return sets
}

// find returns the ID of the first remedy that has marked a text.
func (s markSets) find(text string) (remedy string, found bool) {
	if len(s) == 0 || text == "" {
		return "", false
	}
	hash := xxh3.HashString(text)
	for _, set := range s {
		if _, found := slices.BinarySearch(set.marks, hash); found {
			return set.remedy, true
		}
	}
	return "", false
}

func (s markSets) has(text string) bool {
	_, found := s.find(text)
	return found
}

// claim is has for a text that is about to be edited: it credits the remedy.
func (s markSets) claim(text string, c *credit) bool {
	remedy, found := s.find(text)
	c.add(remedy)
	return found
}
