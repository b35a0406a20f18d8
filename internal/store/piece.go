package store

import (
	"strings"
	"unique"
)

// A Piece is text that many values may hold, such as a stretch of a resent
// history. Equal pieces of one owner are one copy in this process, which goes when
// nothing holds it. They are compared byte for byte, so two are never confused.
type Piece struct {
	handle unique.Handle[ownedText]
}

type ownedText struct{ owner, text string }

// NewPiece copies a text, unless the owner has an equal piece already.
func NewPiece(owner, text string) Piece { return Piece{unique.Make(ownedText{owner, text})} }

// Len returns the length of the text.
func (p Piece) Len() int { return len(p.handle.Value().text) }

// wholeValue returns the node's pieces and its Value, joined.
func (n Node) wholeValue() string {
	if len(n.Pieces) == 0 {
		return n.Value
	}
	texts := make([]string, 0, len(n.Pieces)+1)
	for _, p := range n.Pieces {
		texts = append(texts, p.handle.Value().text)
	}
	return strings.Join(append(texts, n.Value), "")
}
