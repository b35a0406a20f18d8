package chat

import "strings"

// minShared is the length from which a string costs less as a piece of its own than as a copy.
const minShared = 512

// A writer makes a body of pieces: long strings as they are, and all that lies between two of them as one.
type writer struct {
	pieces []string
	copied strings.Builder
	from   int // where in copied the open piece starts
}

func (w *writer) reserve(items int) {
	const usualCopy = 160 // of an item's JSON
	w.pieces = make([]string, 0, items+8)
	w.copied.Grow(items*usualCopy + 2*minShared)
}

func (w *writer) write(texts ...string) {
	for _, text := range texts {
		if len(text) < minShared {
			w.copied.WriteString(text)
			continue
		}
		w.pieces = append(w.finish(), text)
	}
}

// member writes a member that is not its object's first, unless the JSON is empty or null.
func (w *writer) member(key, raw string) {
	if raw != "" && raw != "null" {
		w.write(`,"`, key, `":`, raw)
	}
}

// comma writes what stands before the element at an index of a list.
func (w *writer) comma(index int) {
	if index > 0 {
		w.copied.WriteByte(',')
	}
}

// finish closes the open piece, and returns all of them.
func (w *writer) finish() []string {
	if open := w.copied.String()[w.from:]; open != "" {
		w.pieces = append(w.pieces, open)
		w.from = w.copied.Len()
	}
	return w.pieces
}

// inside returns a JSON string without its quotation marks.
func inside(quoted string) string { return quoted[1 : len(quoted)-1] }
