package responses

import "math/bits"

const blockSize = 64

// A block describes 64 bytes of a string. Each mask has one bit for each byte.
type block struct {
	skipped            int // bytes before it that hold no stop and no rare escape
	skippedBackslashes int

	stops       uint64 // quotes and control bytes that are not escaped
	backslashes uint64
	rare        uint64 // the second bytes of the escapes that have yet to be checked
	carry       uint64 // 1 if the block ends in the middle of an escape
}

// firstBlock is the portable form of nextBlock. It skips nothing, and counts every escape as rare.
func firstBlock(text string, carry uint64, b *block) {
	stops, backslashes := classify(text)
	inEscape, carry := afterEscapes(backslashes, carry)
	*b = block{stops: stops &^ inEscape, backslashes: backslashes, rare: inEscape, carry: carry}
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

// classify finds the quotes and control bytes, and the backslashes, of text's first block.
func classify(text string) (stops, backslashes uint64) {
	for left := suspectsIn(text); left != 0; left &= left - 1 {
		at := bits.TrailingZeros64(left)
		switch c := text[at]; {
		case c == '\\':
			backslashes |= 1 << at
		case c == '"' || c < ' ':
			stops |= 1 << at
			if at > 0 && backslashes == 0 { // nothing can escape it, so the string ends here
				return stops, 0
			}
		}
	}
	return stops, backslashes
}

// suspectsIn returns a bit for each stop or backslash in the first block of
// text. It may also flag other bytes, so the caller checks each one.
func suspectsIn(text string) uint64 {
	if len(text) < blockSize {
		found, at := uint64(0), 0
		for ; at+8 <= len(text); at += 8 {
			found |= suspects(word(text[at:])) << at
		}
		return found | (1<<len(text) - 1<<at)
	}
	return suspects(word(text)) | suspects(word(text[8:]))<<8 | suspects(word(text[16:]))<<16 | suspects(word(text[24:]))<<24 |
		suspects(word(text[32:]))<<32 | suspects(word(text[40:]))<<40 | suspects(word(text[48:]))<<48 | suspects(word(text[56:]))<<56
}

func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// suspects tests eight bytes at once. Flipping bit 1 moves the quote next to
// the control bytes, so that one subtraction finds both; a byte that was too
// small sets its top bit; and the multiplication gathers the top bits.
func suspects(w uint64) uint64 {
	const each = 0x0101010101010101
	tops := (((w ^ each*0x02) - each*0x21) | ((w ^ each*'\\') - each)) &^ w & (each * 0x80)
	return tops * 0x0002040810204081 >> 56
}
