package rejection

import (
	"regexp"
	"strings"
	"unicode"
)

// A sentence is a message with the writer's own words apart from the names and
// values that it mentions, so that neither can be mistaken for the other.
type sentence struct {
	written string   // the message, with one private-use rune for each token
	text    string   // the same bytes in lower case: what patterns match
	tokens  []string // quotations and identifiers, in order
	paths   [][]string
	codes   []string // error codes that a validator printed in the message
}

const (
	firstToken = '\uE000'
	token      = `\p{Co}` // matches a token in a sentence's text
)

var (
	// echoKey ends the text before a copy of the request.
	echoKey = regexp.MustCompile(`['"](?:input|ctx|url)['"]: ?$`)
	// messageKey and codeKey end the text before a field of a printed error object.
	messageKey = regexp.MustCompile(`(?:['"](?:msg|message)['"]|, message): ?$`)
	codeKey    = regexp.MustCompile(`(?:\[type=|\(type=|['"](?:type|code|keyword)['"]: ?|\] \[)$`)
	objectKey  = regexp.MustCompile(`^['"](?:type|loc|msg|input|ctx|url|code|path|message|keyword)['"]:`)
	comparison = regexp.MustCompile(`^[<>]=? ?-?[\d.]+$`)
	unspaced   = regexp.MustCompile(`^\S*`)
	identifier = regexp.MustCompile(`_|[a-z][A-Z]|\w\w\.\w|\.\w\w|\[|\$\w|^[A-Za-z][\w.]*-[\w.-]*\d`)
)

type scanner struct {
	sentence
	out      strings.Builder
	inObject bool // a brace has opened, so 'input': is a key and not a name
}

func scan(message string) sentence {
	var s scanner
	s.read(strings.Map(plainRune, message), true)
	s.written = strings.Join(strings.Fields(s.out.String()), " ")
	s.text = strings.Map(lowerASCII, s.written)
	return s.sentence
}

func plainRune(r rune) rune {
	switch {
	case r == '‘' || r == '’':
		return '\''
	case r == '“' || r == '”':
		return '"'
	case unicode.Is(unicode.Co, r):
		return ' '
	}
	return r
}

// lowerASCII keeps every byte in its place, which unicode.ToLower does not.
func lowerASCII(r rune) rune {
	if r >= 'A' && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

func (s *scanner) read(message string, outermost bool) {
	for i := 0; i < len(message); {
		i += s.next(message[max(0, i-24):i], message[i:], outermost)
	}
}

// next reads what rest starts with, and returns its length.
func (s *scanner) next(before, rest string, outermost bool) int {
	if strings.HasSuffix(before, "=") || strings.HasSuffix(before, ":") || strings.HasSuffix(before, ": ") {
		if rest[0] != ' ' && (s.inObject && echoKey.MatchString(before) || strings.HasSuffix(before, "input_value=")) {
			return valueLength(rest)
		}
	}
	inWord := before != "" && isWordByte(before[len(before)-1])
	if !inWord && strings.IndexByte(quoteMarks, rest[0]) >= 0 {
		return s.quotation(before, rest, outermost)
	}
	if steps, n := listedPath(before, rest); n > 0 {
		s.paths = append(s.paths, steps)
		s.addToken("")
		return n
	}
	if n := wordLength(rest); n > 0 && !inWord {
		return s.word(before, rest, n)
	}
	s.inObject = s.inObject || rest[0] == '{'
	s.out.WriteByte(rest[0])
	return 1
}

func (s *scanner) quotation(before, rest string, outermost bool) int {
	if key := objectKey.FindString(rest); s.inObject && key != "" {
		return len(key)
	}
	end := closingQuote(rest)
	quoted := rest[1:end]
	switch {
	case outermost && messageKey.MatchString(before):
		s.read(strings.NewReplacer(`\"`, `"`, `\'`, `'`).Replace(quoted), false)
	case codeKey.MatchString(before):
		s.codes = append(s.codes, quoted)
	case comparison.MatchString(quoted):
		s.out.WriteString(quoted)
	default:
		s.addToken(quoted)
		s.addPath(quoted)
	}
	return min(end+1, len(rest))
}

func (s *scanner) word(before, rest string, n int) int {
	if hasAnyPrefix(rest, "http://", "https://") {
		return len(unspaced.FindString(rest))
	}
	word := rest[:n]
	switch {
	case codeKey.MatchString(before) && !strings.Contains(word, "["):
		s.codes = append(s.codes, word)
	case identifier.MatchString(word) || strings.Contains(word, "/") && isPath(word):
		s.addToken(word)
		if strings.HasSuffix(before, "struct field ") { // Go's path starts with its own type
			s.paths = append(s.paths, splitPath(word[strings.IndexByte(word, '.')+1:]))
		} else if isLabel(before, word, rest[n:]) || isPath(word) {
			s.paths = append(s.paths, splitPath(word))
		}
	default:
		s.out.WriteString(word)
		if isLabel(before, word, rest[n:]) {
			s.paths = append(s.paths, splitPath(word))
		}
	}
	return n
}

func (s *scanner) addToken(text string) {
	s.out.WriteRune(firstToken + rune(len(s.tokens)))
	s.tokens = append(s.tokens, text)
}

func (s *scanner) addPath(text string) {
	if isPath(text) {
		s.paths = append(s.paths, splitPath(text))
	}
}

// closingQuote returns where the quotation that s starts with ends, or len(s).
// Providers do not escape what they quote, so quotations may nest.
func closingQuote(s string) int {
	depth := 1
	for i := 1; i < len(s); i++ {
		if s[i] == '\\' {
			i++
			continue
		}
		if s[i] != s[0] {
			continue
		}
		// A mark before a word opens a quotation, unless it is an apostrophe.
		if i+1 < len(s) && isWordByte(s[i+1]) {
			if !isWordByte(s[i-1]) {
				depth++
			}
			continue
		}
		depth--
		if depth == 0 {
			return i
		}
	}
	return len(s)
}

// valueLength measures the printed value that s starts with. It is at least 1.
func valueLength(s string) int {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\'', '"':
			i += closingQuote(s[i:])
		case '[', '{', '(':
			depth++
		case ']', '}', ')':
			depth--
		}
		if depth < 0 || depth == 0 && i < len(s) && (s[i] == ',' || s[i] == ';') {
			return max(i, 1)
		}
	}
	return len(s)
}

func isLetter(c byte) bool { return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' }

// spell puts the tokens back into a piece of a sentence.
func (s sentence) spell(piece string) string {
	var out strings.Builder
	for _, r := range piece {
		if i := int(r - firstToken); i >= 0 && i < len(s.tokens) {
			out.WriteString(s.tokens[i])
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (s sentence) names(except []string) []string {
	seen := map[string]bool{"": true}
	for _, value := range except {
		seen[value] = true
	}
	var names []string
	for _, name := range s.tokens {
		if !seen[name] && !strings.ContainsAny(name, " \t\r\n") {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}
