package simulation

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// A mark, such as ^u17^, stands for one piece of text. No two in a world are alike.
type mark string

// A source is the letter of a mark, which says what kind of text it stands for.
type source byte

const (
	fromInstructions source = 'i'
	fromDeveloper    source = 'd'
	fromUser         source = 'u'
	fromTask         source = 'k'
	fromTool         source = 't' // its description
	fromOutput       source = 'o'
	fromReply        source = 'r'
	fromCall         source = 'c'
)

func (m mark) source() source { return source(m[1]) }

// A marker counts the marks that it has made.
type marker int

func (n *marker) next(s source) string {
	*n++
	return "^" + string(rune(s)) + strconv.Itoa(int(*n)) + "^"
}

var markPattern = regexp.MustCompile(`\^[a-z]\d+\^`)

func marksIn(text string) (marks []mark) {
	for _, found := range markPattern.FindAllString(text, -1) {
		marks = append(marks, mark(found))
	}
	return marks
}

func marksOf(items []item) (marks []mark) {
	for _, it := range items {
		marks = append(marks, marksIn(it.text())...)
	}
	return marks
}

// tokens is the model's tokenizer: a digit is one token, and so are four other bytes.
func tokens(text string) int {
	quarters := len(text)
	for at := range len(text) {
		if '0' <= text[at] && text[at] <= '9' {
			quarters += 3
		}
	}
	return quarters / 4
}

var vocabulary = strings.Fields("please move each parcel from north depot to its shelf and then count what remains there")

// padded returns a text of about a size in tokens, with a mark somewhere in it.
// One in eight is hex, which has many more tokens than its length suggests.
func padded(random *rand.Rand, mark string, size int) string {
	dense := random.IntN(8) == 0
	var words []string
	for size > 0 {
		word := pick(random, vocabulary...)
		if dense {
			word = strconv.FormatUint(random.Uint64(), 16)
		}
		words = append(words, word)
		size -= tokens(word + "   ")
	}
	at := random.IntN(len(words) + 1)
	return strings.Join(words[:at], " ") + " " + mark + " " + strings.Join(words[at:], " ")
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func oneIn(random *rand.Rand, n int) bool { return random.IntN(n) == 0 }
