package store

import (
	"context"
	"math"
)

// All is the Values of a Want for a whole chain.
const All = math.MaxInt32

// A Node is one value on a shelf.
type Node struct {
	Key    string
	Parent string // the key of an earlier node, or ""
	Value  string
	// Pieces come before Value in what a Read returns. A MemoryShelf holds each once,
	// however many of its nodes have it.
	Pieces []Piece
	// Sum stands for the content. If a key is written with two different sums,
	// nobody can tell which value a reader means, so it reads as absent until it expires.
	Sum uint64
}

// A Want asks for a node, and for those that it links to, one after another.
type Want struct {
	Key    string
	Values int  // how many of their values are needed
	Stamps bool // the stamps of all of them are needed too
}

// A Stamp stands for a node's Sum on one shelf. So a reader that has a node's
// value already can tell, without reading it again, that it is still the same.
type Stamp [16]byte

// Found answers a Want.
type Found struct {
	Values []string // the node's first; they stop where a node is absent
	Stamps []Stamp  // in the same order
	Whole  bool     // no node is absent, up to the one with no parent
}

// A Shelf holds kept responses, as values that each link to an earlier one, so
// that a chain of any length is read in one call. It holds each owner's nodes apart.
// A node lasts for a time after it was
// last written or read, and the least recently used go first when the shelf is
// full. It is safe for concurrent use.
type Shelf interface {
	// Read answers each want, and counts as a use of every node that they lead to.
	// Its work is linear in the number of wants and of distinct nodes.
	Read(ctx context.Context, owner string, wants []Want) ([]Found, error)
	// Write stores nodes. A later Read anywhere sees them once it has returned.
	Write(ctx context.Context, owner string, nodes []Node) error
	// Delete erases nodes.
	Delete(ctx context.Context, owner string, keys []string) error
}
