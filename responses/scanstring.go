package responses

import "math/bits"

// string skips the string at an offset. It returns the offset after it, and how
// many backslashes it holds. Most of the parsing time is spent here. Source code
// in a string has an escape every few words, and stopping at each would be slow.
// So the common escapes of a 64-byte block are checked together, and only the
// rare ones one by one.
func (s *scanner) string(at int) (end, backslashes int) {
	if start := s.text[at+1:]; len(start) >= 16 { // keys are short
		if first := bits.TrailingZeros64(suspects(word(start)) | suspects(word(start[8:]))<<8); first < 16 && start[first] == '"' {
			return at + first + 2, 0
		}
	}
	var b block
	for from := at + 1; from < len(s.text); from += blockSize {
		nextBlock(s.text[from:], b.carry, &b)
		from += b.skipped
		inside := (b.stops - 1) &^ b.stops // the bytes before the string's end
		backslashes += b.skippedBackslashes + bits.OnesCount64(b.backslashes&inside)
		for rare := b.rare & inside; rare != 0; rare &= rare - 1 {
			at := from + bits.TrailingZeros64(rare)
			if !plainEscapes[s.peek(at)] && !s.optionalEscape(at-1) {
				return s.fail(at, "a valid escape"), 0
			}
		}
		if b.stops != 0 {
			at := from + bits.TrailingZeros64(b.stops)
			if s.text[at] != '"' {
				return s.fail(at, `a closing quote, or an escape such as \n`), 0
			}
			return at + 1, backslashes
		}
	}
	return s.fail(len(s.text), "a closing quote"), 0
}

// optionalEscape notes the escape at an offset, and reports whether it is a valid optional one.
func (s *scanner) optionalEscape(at int) bool {
	s.optional = append(s.optional, uint32(at))
	return s.peek(at+1) == '/' || s.peek(at+1) == 'u' && hex4(s.text[at+2:]) >= 0
}

var plainEscapes = [256]bool{'"': true, '\\': true, 'b': true, 'f': true, 'n': true, 'r': true, 't': true}
