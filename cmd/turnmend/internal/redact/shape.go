package redact

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/turnmend/turnmend/responses"
)

// A shape is all that a replacement shows of a text: a class for each of its bytes.
type shape []class

// A class says what may stand in a character's place.
type class uint8

const (
	kept class = iota
	lower
	upper
	digit
	notASCII // any character of as many bytes
	// encoded is any letter or digit. In base64 their case would show a part of the data.
	encoded
	// Strict decoders want the unused bits before base64's padding to be 0.
	beforeOnePad
	beforeTwoPads
)

const (
	lowerLetters = "abcdefghijklmnopqrstuvwxyz"
	upperLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits       = "0123456789"
)

var alphabets = [...]string{
	lower: lowerLetters, upper: upperLetters, digit: digits, encoded: lowerLetters + upperLetters + digits,
	beforeOnePad: "AEIMQUYcgkosw048", beforeTwoPads: "AQgw",
}

// A span is a range of characters, with both ends.
type span struct{ first, last rune }

// By their length in UTF-8: letters that print well, and all characters.
var (
	plainLetters  = [...]span{2: {0x100, 0x17f}, 3: {0x4e00, 0x9fa5}, 4: {0x20000, 0x2a6d6}}
	allCharacters = [...]span{2: {0x80, 0x7ff}, 3: {0x800, 0xffff}, 4: {0x10000, unicode.MaxRune}}
)

const (
	// maxHead is how far into a text its prefix or a data URL's head is looked for.
	maxHead = 256
	// minUnpadded is the length from which a text of base64's characters is taken for base64.
	minUnpadded = 64
)

var (
	// knownStart matches the starts that a provider or a rule of ours goes by.
	knownStart = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`(?:msg|rs|fco?|ctco?|amsg|at|call|tooluse|toolu|resp|conv|cmp|item|ws|fs|ci|ig|cuo?|mcp[lr]?|lsh|sho?|apco?|ts[co]|cntr|file|vs|pmpt)` +
			`(?:` + responses.OwnIDMark + `|[_-])`,
		`msg|rs|fc|ctc`, // providers ask for no more of an id
		`gAAAA|turnmend\.\d\.`,
		`functions(?:\.|$)`,
		`https?://`,
		`You are performing a CONTEXT CHECKPOINT COMPACTION|You are a context summarization assistant`,
	}, "|") + `)`)
	dataURLHead = regexp.MustCompile(`^(?:data:[^,]*,)+`)
	mediaWord   = regexp.MustCompile(`\b(?:data|base64|charset|utf-8|UTF-8|image|audio|video|text|application|` +
		`png|jpe?g|gif|webp|bmp|tiff|heic|avif|svg|xml|pdf|json|plain|html|csv|markdown|zip|octet-stream|wav|mpeg|mp[34])\b`)
	// fileSignature matches how PNG, JPEG, GIF, WebP and PDF files begin in base64.
	fileSignature = regexp.MustCompile(`^(?:iVBORw0KGgo|/9j/|R0lGOD[dl]h|UklGR.{6}XRUJQVlA|JVBERi0)`)
)

func classOf(r rune) class {
	switch {
	case 'a' <= r && r <= 'z':
		return lower
	case 'A' <= r && r <= 'Z':
		return upper
	case '0' <= r && r <= '9':
		return digit
	case r < utf8.RuneSelf, r == utf8.RuneError, r == byteOrderMark, unicode.IsPunct(r), unicode.IsSpace(r):
		return kept
	}
	return notASCII
}

func plainShape(text string) shape {
	s := make(shape, len(text))
	for at, r := range text {
		s[at] = classOf(r)
	}
	return s
}

// numberShape keeps the exponent, so that a number stays within range.
func numberShape(number string) shape {
	s := plainShape(number)
	if at := strings.IndexAny(number, "eE"); at >= 0 {
		clear(s[at:])
	}
	return s
}

func textShape(text string) shape {
	s := plainShape(text)
	start := text[:min(len(text), maxHead)]
	if head := dataURLHead.FindString(start); head != "" {
		for _, word := range mediaWord.FindAllStringIndex(head, -1) {
			clear(s[word[0]:word[1]])
		}
		s[len(head):].markBase64(text[len(head):])
		return s
	}
	if looksEncoded(text) {
		s.markBase64(text)
	}
	clear(s[:len(knownStart.FindString(start))])
	return s
}

// looksEncoded takes either alphabet of base64, and line breaks.
func looksEncoded(text string) bool {
	padded := len(text)%4 == 0 && strings.HasSuffix(text, "=")
	if len(text) < minUnpadded && !padded {
		return false
	}
	return !strings.ContainsFunc(strings.TrimRight(text, "="), func(r rune) bool {
		return r >= utf8.RuneSelf || classOf(r) == kept && !strings.ContainsRune("+/-_\r\n", r)
	})
}

func (s shape) markBase64(data string) {
	for at, c := range s {
		if c == lower || c == upper || c == digit {
			s[at] = encoded
		}
	}
	last := len(strings.TrimRight(data, "=")) - 1
	if padding := len(data) - 1 - last; last >= 0 && padding > 0 && s[last] == encoded {
		s[last] = classBeforePadding(data[last], padding)
	}
	clear(s[:len(fileSignature.FindString(data[:min(len(data), maxHead)]))])
}

// classBeforePadding keeps a character whose unused bits are not 0, since that is a fault.
func classBeforePadding(last byte, padding int) class {
	c := beforeTwoPads
	if padding == 1 {
		c = beforeOnePad
	}
	if strings.IndexByte(alphabets[c], last) < 0 {
		return kept
	}
	return c
}

func (s shape) keepsAll() bool {
	for _, c := range s {
		if c != kept {
			return false
		}
	}
	return true
}

// fill returns the text with a random character in each place that is not kept.
// Beyond ASCII it takes plain letters, or with anyCharacter, all that there are.
func (s shape) fill(text string, random *rand.Rand, anyCharacter bool) string {
	spans := plainLetters
	if anyCharacter {
		spans = allCharacters
	}
	filled := []byte(text)
	for at, c := range s {
		if c == notASCII {
			_, width := utf8.DecodeRuneInString(text[at:])
			utf8.EncodeRune(filled[at:], spans[width].pick(random))
		} else if c != kept {
			filled[at] = alphabets[c][random.IntN(len(alphabets[c]))]
		}
	}
	return string(filled)
}

func (s span) pick(random *rand.Rand) rune {
	for {
		r := s.first + random.Int32N(s.last-s.first+1)
		if utf8.ValidRune(r) && classOf(r) == notASCII {
			return r
		}
	}
}
