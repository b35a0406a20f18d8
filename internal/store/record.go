package store

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"github.com/turnmend/turnmend/internal/keyring"
)

// A record is a node of a shelf as it is stored: the format's version, the tag
// of its sum, the tag of its parent, and its sealed value. The scripts in
// redisnodes.go read the same offsets.
//
// Version 1 opens with the ring alone. Version 2 also needs the node's secret,
// and has its parent's secret before the value, so that a chain opens from its newest node.
type record []byte

const (
	recordVersion = 2
	sumOffset     = 1
	parentOffset  = sumOffset + len(tag{})
	recordHeader  = parentOffset + len(tag{})
	nodeContext   = "turnmend store 1 node "
)

// A nodeSecret follows from a node's owner and key. The store never holds it in the clear.
type nodeSecret [sha256.Size]byte

// A nodeName is what it takes to find a node, and to open it. Neither part gives the other.
type nodeName struct {
	id     tag
	secret nodeSecret
}

// noParent is the parent of a chain's first node.
var noParent tag

func newRecord(ring *keyring.Ring, name, parent nodeName, sum tag, value string) record {
	header := record(slices.Concat([]byte{recordVersion}, sum[:], parent.id[:]))
	plain := append(make([]byte, 0, len(parent.secret)+len(value)), parent.secret[:]...)
	plain = append(plain, value...)
	return append(header, ring.Bound(name.secret[:]).Seal(plain, header.context(name.id))...)
}

// ambiguousRecord stands for a node that was written with two sums. It is a
// header of zeros, so every later sum differs from it too.
func ambiguousRecord() record {
	r := make(record, recordHeader)
	r[0] = 1 // every version knows it
	return r
}

// context ties a value to its node and its header, so it cannot be moved or given another parent.
func (r record) context(id tag) string { return nodeContext + string(id[:]) + string(r[:recordHeader]) }

// open returns the value, and the name of the parent.
func (r record) open(ring *keyring.Ring, name nodeName) (value []byte, parent nodeName, err error) {
	parent.id = r.parent()
	if r[0] == 1 {
		value, err = ring.Open(r[recordHeader:], r.context(name.id))
		return value, parent, err
	}
	plain, err := ring.Bound(name.secret[:]).Open(r[recordHeader:], r.context(name.id))
	return plain[copy(parent.secret[:], plain):], parent, err
}

func (r record) hasHeader() bool { return len(r) >= recordHeader && r[0] >= 1 && r[0] <= recordVersion }
func (r record) present() bool   { return r.hasHeader() && len(r) > recordHeader }
func (r record) ambiguous() bool { return r.hasHeader() && len(r) == recordHeader }
func (r record) parent() tag     { return tag(r[parentOffset:]) }

// link returns a copy of just enough of a record to follow its chain, or nil if it is absent.
func (r record) link() *record {
	if !r.present() {
		return nil
	}
	link := bytes.Clone(r[:recordHeader+1])
	return (*record)(&link)
}

// over returns what to store when r is written in place of old.
func (r record) over(old record) record {
	if old.hasHeader() && !bytes.Equal(old[sumOffset:parentOffset], r[sumOffset:parentOffset]) {
		return ambiguousRecord()
	}
	return r
}
