package responses

import "math/bits"

// string skips the string at an offset, and returns the offset after it. Most
// of the parsing time is spent here. Source code in a string has an escape every
// few words, and stopping at each would be slow. So the common escapes of a
// 64-byte block are checked together, and only the rare ones one by one.
func (s *scanner) string(at int) (int, spelling) {
	if start := s.text[at+1:]; len(start) >= 16 { // keys are short
		if first := bits.TrailingZeros64(suspects(word(start)) | suspects(word(start[8:]))<<8); first < 16 && start[first] == '"' {
			return at + first + 2, 0
		}
	}
	var found spelling
	var carry uint64 // 1 if the last block ended in the middle of an escape
	for from := at + 1; from < len(s.text); from += blockSize {
		stops, backslashes, common := classify(s.text[from:])
		var inEscape uint64
		inEscape, carry = afterEscapes(backslashes, carry)
		stops &^= inEscape
		inEscape &= (stops - 1) &^ stops // those before the string's end
		if inEscape != 0 {
			found |= escaped
		}
		for rare := inEscape &^ common; rare != 0; rare &= rare - 1 {
			at := from + bits.TrailingZeros64(rare)
			escape := escapes[s.peek(at)]
			if escape != escaped && !s.optionalEscape(at-1) {
				return s.fail(at, "a valid escape"), 0
			}
			found |= escape
		}
		if stops != 0 {
			at := from + bits.TrailingZeros64(stops)
			if s.text[at] != '"' {
				return s.fail(at, `a closing quote, or an escape such as \n`), 0
			}
			return at + 1, found
		}
	}
	return s.fail(len(s.text), "a closing quote"), 0
}

// afterEscapes returns the bytes of a block that follow the backslash of an
// escape, and whether the next block's first byte does. In a run of backslashes
// every other one begins an escape. The subtraction borrows through each run,
// which tells those that start on an odd bit from those on an even one: the
// method is simdjson's.
func afterEscapes(backslashes, carry uint64) (inEscape, next uint64) {
	const odd = 0xaaaaaaaaaaaaaaaa
	free := backslashes &^ carry
	marks := ((free<<1 | odd) - free) ^ odd // each escape's backslash, and the byte that ends a run's last escape
	return marks ^ (backslashes | carry), marks & backslashes >> 63
}

// optionalEscape notes the escape at an offset, and reports whether it is a valid optional one.
func (s *scanner) optionalEscape(at int) bool {
	s.optional = append(s.optional, uint32(at))
	return s.peek(at+1) == '/' || s.peek(at+1) == 'u' && hex4(s.text[at+2:]) >= 0
}

var escapes = [256]spelling{
	'"': escaped, '\\': escaped, 'b': escaped, 'f': escaped, 'n': escaped, 'r': escaped, 't': escaped,
	'/': escaped | optional, 'u': escaped | optional,
}
