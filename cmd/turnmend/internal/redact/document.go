package redact

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/turnmend/turnmend/internal/vocabulary"
	"github.com/turnmend/turnmend/responses"
)

const byteOrderMark = '\ufeff'

// A rewriter copies one JSON text, and replaces its keys, strings and numbers on the way.
// It walks the text's index, and takes a token from the text for each of those.
type rewriter struct {
	*redactor
	rest string
	out  strings.Builder
}

func (r *redactor) document(text string, root responses.Value, at place) string {
	w := &rewriter{redactor: r, rest: text}
	w.out.Grow(len(text))
	w.value(root, "", at)
	w.out.WriteString(w.rest)
	return w.out.String()
}

// value rewrites a value, or the elements of a list, under a key of the protocol's or "".
func (w *rewriter) value(v responses.Value, key string, at place) {
	switch {
	case w.err != nil:
		return
	case v.IsObject():
		w.object(v, at.ofObject(v))
	case v.IsArray():
		for element := range v.All() {
			w.value(element, key, at)
		}
	case v.IsString():
		w.string(v.Str(), key, at)
	default:
		w.literal(key, at)
	}
}

func (w *rewriter) object(object responses.Value, at place) {
	for member := range object.All() {
		if w.err != nil {
			return
		}
		key := member.Key()
		keeps, inside := at.member(member)
		if !keeps {
			w.replace(w.text(key))
			w.value(member, "", inside)
			continue
		}
		if at.isOpen() && !vocabulary.IsField(key) {
			w.unknown[key] = true
		}
		w.keep()
		w.value(member, key, inside)
	}
}

func (w *rewriter) string(text, key string, at place) {
	switch {
	case at.keepsString(key, text):
		w.keep()
	case at.isOpen() && (key == "type" || key == "role") && looksLikeProtocol(text):
		if !vocabulary.IsWord(text) {
			w.unknown[text] = true
		}
		w.keep()
	case at == inProtocol && key == "$ref":
		w.next()
		w.out.WriteString(responses.Quote(w.reference(text)))
	case at == inProtocol && key == "pattern":
		w.replace(w.pattern(text))
	default:
		w.replace(w.text(text))
	}
}

// literal rewrites a number, and keeps true, false and null.
func (w *rewriter) literal(key string, at place) {
	token := w.next()
	isNumber := !strings.ContainsAny(token[:1], "tfn")
	if isNumber && (at != inProtocol || !vocabulary.IsSetting(key)) {
		token = w.number(token)
	}
	w.out.WriteString(token)
}

const separators = "{}[],: \t\r\n" + string(byteOrderMark)

// next copies the text up to the next token, and returns that as it was written.
func (w *rewriter) next() string {
	from := strings.TrimLeft(w.rest, separators)
	w.out.WriteString(w.rest[:len(w.rest)-len(from)])
	length := tokenLength(from)
	w.rest = from[length:]
	return from[:length]
}

func tokenLength(text string) int {
	if text[0] != '"' {
		if end := strings.IndexAny(text, ",]} \t\r\n"); end >= 0 {
			return end
		}
		return len(text)
	}
	at := 1
	for text[at] != '"' {
		if text[at] == '\\' {
			at++
		}
		at++
	}
	return at + 1
}

func (w *rewriter) keep() { w.out.WriteString(w.next()) }

// replace writes a text in place of the next string, which has as many characters.
// It copies the string's spelling, so that JSON inside a string keeps its length,
// and half a surrogate pair stays one.
func (w *rewriter) replace(text string) {
	if w.err != nil {
		return
	}
	old := w.next()[1:]
	w.out.WriteByte('"')
	for _, r := range text {
		width := spelledWidth(old, r)
		switch {
		case classOf(r) == kept:
			w.out.WriteString(old[:width])
		case old[0] == '\\':
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&w.out, `\u%04x`, unit)
			}
		default:
			w.out.WriteRune(r)
		}
		old = old[width:]
	}
	w.out.WriteByte('"')
}

// spelledWidth returns the length of the first character in the inside of a JSON
// string. That character has as many bytes in UTF-8 as its replacement.
func spelledWidth(text string, replacement rune) int {
	if strings.HasPrefix(text, `\u`) {
		return len(`\u0000`) * utf16.RuneLen(replacement)
	}
	if text[0] == '\\' {
		return len(`\n`)
	}
	_, width := utf8.DecodeRuneInString(text)
	return width
}
