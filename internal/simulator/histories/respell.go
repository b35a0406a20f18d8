package histories

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/simulator"
)

// Respelled generates the same JSON object with other whitespace, key order and
// escapes, in keys as well as values.
func Respelled(body []byte) *rapid.Generator[[]byte] {
	return rapid.Custom(func(t *rapid.T) []byte {
		value, err := simulator.ParseItem(body)
		if err != nil {
			t.Fatalf("cannot respell: %v", err)
		}
		s := speller{
			Rand:    rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)),
			spaces:  rapid.IntRange(0, 3).Draw(t, "spaces"),
			escapes: rapid.SampledFrom([]float64{0, 0.02, 0.3, 1}).Draw(t, "escapes"),
		}
		s.value(map[string]any(value))
		return s.out
	})
}

var shortEscapes = map[rune]string{'"': `\"`, '\\': `\\`, '/': `\/`, '\n': `\n`, '\r': `\r`, '\t': `\t`, '\b': `\b`, '\f': `\f`}

type speller struct {
	*rand.Rand
	spaces  int     // the most in one place
	escapes float64 // the share of characters escaped without need
	out     []byte
}

func (s *speller) space() {
	for range s.IntN(s.spaces + 1) {
		s.out = append(s.out, " \t\r\n"[s.IntN(4)])
	}
}

func (s *speller) value(value any) {
	s.space()
	switch v := value.(type) {
	case map[string]any:
		keys := slices.Sorted(maps.Keys(v))
		s.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		s.list('{', '}', len(keys), func(i int) {
			s.value(keys[i])
			s.out = append(s.out, ':')
			s.value(v[keys[i]])
		})
	case []any:
		s.list('[', ']', len(v), func(i int) { s.value(v[i]) })
	case string:
		s.text(v)
	case nil:
		s.out = append(s.out, "null"...)
	default:
		s.out = fmt.Append(s.out, v)
	}
	s.space()
}

func (s *speller) list(opening, closing byte, n int, element func(i int)) {
	s.out = append(s.out, opening)
	for i := range n {
		if i > 0 {
			s.out = append(s.out, ',')
		}
		element(i)
	}
	s.space()
	s.out = append(s.out, closing)
}

func (s *speller) text(text string) {
	s.out = append(s.out, '"')
	for _, r := range text {
		switch {
		case r >= ' ' && r != '"' && r != '\\' && s.Float64() >= s.escapes:
			s.out = append(s.out, string(r)...)
		case shortEscapes[r] != "" && s.IntN(2) == 0:
			s.out = append(s.out, shortEscapes[r]...)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				s.out = fmt.Appendf(s.out, []string{`\u%04x`, `\u%04X`}[s.IntN(2)], unit)
			}
		}
	}
	s.out = append(s.out, '"')
}
