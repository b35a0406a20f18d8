package store

import (
	"bytes"
	"slices"

	"github.com/turnmend/turnmend/internal/keyring"
)

// A record is a node of a shelf as it is stored: the format's version, the tag
// of its sum, the tag of its parent, and its sealed value. The scripts in
// redisnodes.go read the same offsets.
type record []byte

const (
	recordVersion = 1
	sumOffset     = 1
	parentOffset  = sumOffset + len(tag{})
	recordHeader  = parentOffset + len(tag{})
	nodeContext   = "turnmend store 1 node "
)

// noParent is the parent of a chain's first node.
var noParent tag

func newRecord(ring *keyring.Ring, id, sum, parent tag, value string) record {
	header := record(slices.Concat([]byte{recordVersion}, sum[:], parent[:]))
	return append(header, ring.Seal([]byte(value), header.context(id))...)
}

// ambiguousRecord stands for a node that was written with two sums. It is a
// header of zeros, so every later sum differs from it too.
func ambiguousRecord() record {
	r := make(record, recordHeader)
	r[0] = recordVersion
	return r
}

// context ties a value to its node and its header, so it cannot be moved or given another parent.
func (r record) context(id tag) string { return nodeContext + string(id[:]) + string(r[:recordHeader]) }

func (r record) open(ring *keyring.Ring, id tag) ([]byte, error) {
	return ring.Open(r[recordHeader:], r.context(id))
}

func (r record) hasHeader() bool { return len(r) >= recordHeader && r[0] == recordVersion }
func (r record) present() bool   { return r.hasHeader() && len(r) > recordHeader }
func (r record) ambiguous() bool { return r.hasHeader() && len(r) == recordHeader }
func (r record) parent() tag     { return tag(r[parentOffset:]) }

// over returns what to store when r is written in place of old.
func (r record) over(old record) record {
	if old.hasHeader() && !bytes.Equal(old[:parentOffset], r[:parentOffset]) {
		return ambiguousRecord()
	}
	return r
}
