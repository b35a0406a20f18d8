package responses

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// Quote returns text as a JSON string, with no more escapes than JSON needs.
// A byte that is not UTF-8 becomes U+FFFD.
func Quote(text string) string {
	return view(AppendQuoted(make([]byte, 0, len(text)+len(text)/16+2), text))
}

// AppendQuoted appends what [Quote] returns.
func AppendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	from := 0
	for at := 0; at < len(text); {
		if c := text[at]; c >= ' ' && c < utf8.RuneSelf && c != '"' && c != '\\' {
			at++
			continue
		}
		r, width := utf8.DecodeRuneInString(text[at:])
		if width == 1 {
			out = appendEscaped(append(out, text[from:at]...), r)
			from = at + 1
		}
		at += width
	}
	return append(append(out, text[from:]...), '"')
}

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

const (
	escapeLetters = "\"\\bfnrt"
	escapedBytes  = "\"\\\b\f\n\r\t"
)

func appendEscaped(out []byte, r rune) []byte {
	if r >= ' ' && r != '"' && r != '\\' {
		return utf8.AppendRune(out, r)
	}
	if i := strings.IndexByte(escapedBytes, byte(r)); i >= 0 {
		return append(out, '\\', escapeLetters[i])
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
	var out strings.Builder
	out.Grow(len(inside))
	for at := strings.IndexByte(inside, '\\'); at >= 0; at = strings.IndexByte(inside, '\\') {
		r, width := readEscape(inside[at:])
		out.WriteString(inside[:at])
		out.WriteRune(r)
		inside = inside[at+width:]
	}
	out.WriteString(inside)
	return out.String()
}
