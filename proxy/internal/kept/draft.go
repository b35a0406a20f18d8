package kept

import (
	"encoding/json"
	"strings"
	"sync"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/responses"
)

// The sizes of a history's pieces. One that ends in a large item is larger.
const (
	leastPiece = 4 << 10
	usualPiece = 16 << 10
	mostPiece  = 128 << 10
)

// buffers hold the text of a draft until it is cut off as a piece.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// A draft is a record's stored form, up to the end of its input.
type draft struct {
	pieces   []store.Piece
	rest     string
	hasItems bool
}

// newDraft copies an input. If it is a history that may be sent again, it is cut
// into pieces, and only those that the owner does not hold yet are copied.
//
// Pieces serve the histories that a [resending] cannot link to an earlier
// response. They are shared in memory only, so a store needs the link.
func newDraft(owner string, input []*responses.Item, isHistory bool) draft {
	var d draft
	buffer := buffers.Get().(*[]byte)
	text := (*buffer)[:0]
	text = append(text, `{"input":[`...)
	for _, it := range input {
		if it.Type == responses.CompactionTrigger { // it asks for this one response
			continue
		}
		if d.hasItems {
			text = append(text, ',')
		}
		d.hasItems = true
		text = append(text, it.Raw()...)
		if isHistory && endsPiece(it.Raw(), len(text)) {
			d.pieces = append(d.pieces, store.NewPiece(owner, unsafe.String(unsafe.SliceData(text), len(text))))
			text = text[:0]
		}
	}
	d.rest = string(text)
	if cap(text) <= 4*mostPiece {
		*buffer = text
		buffers.Put(buffer)
	}
	return d
}

// endsPiece goes by the item and not by its place, so that the pieces after an
// edit, or after a dropped start, come out as they did before.
func endsPiece(item string, pieceSize int) bool {
	draw := xxh3.HashStringSeed(item[:min(len(item), 128)], uint64(len(item))) % usualPiece
	return pieceSize >= mostPiece || pieceSize >= leastPiece && draw < uint64(len(item))
}

func (d draft) size() int {
	size := len(d.rest)
	for _, p := range d.pieces {
		size += p.Len()
	}
	return size
}

// finish returns what follows the pieces in the stored form.
func (d draft) finish(output []*responses.Item, r record) string {
	texts := []string{d.rest}
	for at, it := range output {
		if at > 0 || d.hasItems {
			texts = append(texts, ",")
		}
		texts = append(texts, it.Raw())
	}
	r.Version = formatVersion
	fields, _ := json.Marshal(r) // it holds only strings, numbers and booleans
	return strings.Join(append(texts, "]}\n", string(fields)), "")
}
