package responses

import "math/bits"

// string passes over a string. Nearly all of a body is spent here. Code has an
// escape every few words, and stopping at each costs more than the reading, so
// all the stops in a stretch are found first and visited after.
func (s *scanner) string(at int) (int, spelling) {
	var found spelling
	text, next := s.text, at+1 // bytes before next are dealt with
	for from, width := next, 16; from < len(text); from, width = from+width, 64 {
		for stops := stopsIn(text[from:], width); stops != 0; stops &= stops - 1 {
			at := from + bits.TrailingZeros64(stops)
			switch c := text[at]; {
			case at < next:
			case c == '\\':
				escape := escapes[s.peek(at+1)]
				if escape != escaped && !s.optionalEscape(at) {
					return s.fail(at+1, "a valid escape"), 0
				}
				found, next = found|escape, at+2
			case c == '"':
				return at + 1, found
			case c < ' ':
				return s.fail(at, `a closing quote, or an escape such as \n`), 0
			}
		}
	}
	return s.fail(len(text), "a closing quote"), 0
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

// stopsIn returns a bit for each of the first 16 or 64 bytes of text. It is set
// for a quote, a backslash or a control byte, and now and then for another.
func stopsIn(text string, width int) uint64 {
	switch {
	case len(text) < width:
		return 1<<len(text) - 1
	case width == 16:
		return stopsInWord(word(text)) | stopsInWord(word(text[8:]))<<8
	}
	text = text[:64]
	return stopsInWord(word(text)) | stopsInWord(word(text[8:]))<<8 | stopsInWord(word(text[16:]))<<16 | stopsInWord(word(text[24:]))<<24 |
		stopsInWord(word(text[32:]))<<32 | stopsInWord(word(text[40:]))<<40 | stopsInWord(word(text[48:]))<<48 | stopsInWord(word(text[56:]))<<56
}

func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// stopsInWord tests eight bytes at once. Flipping bit 1 moves the quote next to
// the control bytes, so that one subtraction finds both; a byte that was too
// small sets its top bit; and the multiplication gathers the top bits.
func stopsInWord(w uint64) uint64 {
	const each = 0x0101010101010101
	tops := (((w ^ each*0x02) - each*0x21) | ((w ^ each*'\\') - each)) &^ w & (each * 0x80)
	return tops * 0x0002040810204081 >> 56
}
