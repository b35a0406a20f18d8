package paste

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

// A form is how a value is written.
type form int

const (
	bare    form = iota // a word or a number
	quoted              // a string
	grouped             // an object or a list
)

// A field is a value in a text, and its key. The same few forms serve for JSON,
// logfmt, and what Python, Node and Rust print.
type field struct {
	key        string // in lower case; empty if there is none
	value      string // a string is decoded, and a group has its brackets
	form       form
	assigned   bool // written as key=value
	start, end int  // in the text, with the key
}

// fields yields the strings and groups of a text, and each word that has a key.
// It does not look inside groups.
func fields(text string) iter.Seq[field] {
	return func(yield func(field) bool) {
		var pending field // holds a key that awaits its value
		for at := 0; at < len(text); {
			token, found := tokenAt(text, at)
			at = token.end
			if !found {
				if text[token.start] == ',' {
					pending = field{}
				}
				continue
			}
			if separator := separatorAfter(text, token); separator != "" {
				pending = field{key: strings.ToLower(token.value), assigned: strings.HasSuffix(separator, "="), start: token.start}
				at += len(separator)
				continue
			}
			if token.form == bare && (pending.key == "" || wrapsString(text, token)) {
				continue
			}
			if pending.key != "" {
				token.key = pending.key
				token.assigned = pending.assigned
				token.start = pending.start
			}
			pending = field{}
			if !yield(token) {
				return
			}
		}
	}
}

// tokenAt reads a string, a group or a word. If none starts there, its end is where to go on.
func tokenAt(text string, at int) (token field, found bool) {
	token = field{start: at, end: at + 1}
	switch c := text[at]; {
	case c == '\\':
		token.end = min(at+2, len(text))
		return token, false
	case opensString(text, at):
		token.form = quoted
		token.end = stringEnd(text, at)
		token.value = unescape(strings.TrimSuffix(text[at+1:token.end], string(c)))
	case c == '{' || c == '[':
		token.form = grouped
		token.end = groupEnd(text, at)
		token.value = text[at:token.end]
	case isWordByte(c):
		for token.end < len(text) && isWordByte(text[token.end]) {
			token.end++
		}
		token.value = text[at:token.end]
	default:
		return token, false
	}
	return token, true
}

// separatorAfter returns what makes a token a key, or nothing.
func separatorAfter(text string, token field) string {
	const longestKey = 64
	if token.form == grouped || len(token.value) > longestKey {
		return ""
	}
	for _, separator := range [...]string{":", "=>", "=", " :", " =>"} {
		if strings.HasPrefix(text[token.end:], separator) {
			return separator
		}
	}
	return ""
}

// wrapsString reports whether a word is the b of Python's b'...', or the like of Rust's Some("...").
func wrapsString(text string, word field) bool {
	rest := text[word.end:]
	return word.value == "b" && strings.HasPrefix(rest, "'") || strings.HasPrefix(rest, `("`) || strings.HasPrefix(rest, `('`)
}

// opensString tells a quotation mark from an apostrophe.
func opensString(text string, at int) bool {
	if text[at] != '"' && text[at] != '\'' {
		return false
	}
	if at > 0 && text[at-1] == 'b' {
		at--
	}
	return at == 0 || !isWordByte(text[at-1])
}

// stringEnd returns where a string ends. One that was cut off ends with its line.
func stringEnd(text string, open int) int {
	for at := open + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '\n':
			return at
		case text[open]:
			return at + 1
		}
	}
	return len(text)
}

// groupEnd returns where a group ends. One that was cut off ends with the text.
func groupEnd(text string, open int) int {
	depth := 0
	for at := open; at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\':
			at++
		case opensString(text, at):
			at = stringEnd(text, at) - 1
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
			if depth == 0 {
				return at + 1
			}
		}
	}
	return len(text)
}

// toJSONEscapes respells the inside of a string of Python's, Node's or Rust's as JSON would.
var toJSONEscapes = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\'`, `'`, `\x`, `\u00`, `"`, `\"`, "\t", `\t`, "\n", `\n`)

func unescape(inside string) string {
	if !strings.Contains(inside, `\`) {
		return inside
	}
	return gjson.Parse(`"` + toJSONEscapes.Replace(inside) + `"`).Str
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("_.-@", c) >= 0
}

// head returns as much of a text as patterns are tried on, so that a long one costs no more.
func head(text string, size int) string { return text[:min(len(text), size)] }
