package responses

import (
	"encoding/hex"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// Quote returns text as a JSON string, with no more escapes than JSON needs.
// A byte that is not UTF-8 becomes U+FFFD.
func Quote(text string) string {
	return view(AppendQuoted(make([]byte, 0, len(text)+len(text)/8+2), text))
}

// AppendQuoted appends what [Quote] returns.
func AppendQuoted(out []byte, text string) []byte {
	if !utf8.ValidString(text) {
		text = strings.Map(func(r rune) rune { return r }, text)
	}
	out = append(out, '"')
	for at := nextToEscape(text); at >= 0; at = nextToEscape(text) {
		out = append(out, text[:at]...)
		if letter := escapeLetters[text[at]]; letter != 0 {
			out = append(out, '\\', letter)
		} else {
			out = appendEscaped(out, rune(text[at]))
		}
		text = text[at+1:]
	}
	return append(append(out, text...), '"')
}

// nextToEscape returns the offset of the first quote, backslash or control byte, or -1.
func nextToEscape(text string) int {
	at := 0
	for ; at+8 <= len(text); at += 8 {
		if found := suspects(word(text[at:])); found != 0 {
			return at + bits.TrailingZeros64(found) // the first suspect is never a false one
		}
	}
	for ; at < len(text); at++ {
		if needsEscape(rune(text[at])) {
			return at
		}
	}
	return -1
}

func needsEscape(r rune) bool { return r < ' ' || r == '"' || r == '\\' }

// view returns data as a string without copying it. It is valid while data does not change.
func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Head returns at most the first limit bytes of text, and splits no character.
func Head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for least := max(0, limit-utf8.UTFMax+1); limit > least && !utf8.RuneStart(text[limit]); {
		limit--
	}
	return text[:limit]
}

// CutMiddle shortens text to at most limit bytes. It keeps the start and the
// end, and says between them how much is gone.
func CutMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const roomForNote = 80
	keep := max(limit-roomForNote, 0) / 2
	head, tail := keep, len(text)-keep
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:head] + "\n[turnmend: " + strconv.Itoa(tail-head) + " bytes were cut here to fit]\n" + text[tail:]
}

var escapeLetters = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

func appendEscaped(out []byte, r rune) []byte {
	if !needsEscape(r) {
		return utf8.AppendRune(out, r)
	}
	if letter := escapeLetters[r]; letter != 0 {
		return append(out, '\\', letter)
	}
	return append(out, '\\', 'u', '0', '0', '0'+byte(r>>4), "0123456789abcdef"[r&15])
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// readEscape reads half a surrogate pair as U+FFFD, as encoding/json does.
func readEscape(s string) (r rune, width int) {
	if s[1] != 'u' {
		return rune(unescaped[s[1]]), 2
	}
	r = hex4(s[2:])
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	if strings.HasPrefix(s[6:], `\u`) {
		if pair := utf16.DecodeRune(r, hex4(s[8:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return utf8.RuneError, 6
}

// hex4 reads four hexadecimal digits, or returns -1.
func hex4(s string) rune {
	var pair [2]byte
	if n, _ := hex.Decode(pair[:], []byte(s[:min(len(s), 4)])); n < len(pair) {
		return -1
	}
	return rune(pair[0])<<8 | rune(pair[1])
}

func unquote(quoted string, escaped bool) string {
	if !escaped {
		return quoted[1 : len(quoted)-1]
	}
	return unescape(quoted)
}

func unescape(quoted string) string {
	inside := quoted[1 : len(quoted)-1]
	out := make([]byte, 0, len(inside))
	for at := strings.IndexByte(inside, '\\'); at >= 0; at = strings.IndexByte(inside, '\\') {
		out = append(out, inside[:at]...)
		if c := unescaped[inside[at+1]]; c != 0 {
			out = append(out, c)
			inside = inside[at+2:]
			continue
		}
		r, width := readEscape(inside[at:])
		out = utf8.AppendRune(out, r)
		inside = inside[at+width:]
	}
	return view(append(out, inside...))
}
