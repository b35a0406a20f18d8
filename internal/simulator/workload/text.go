package workload

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

var (
	nouns = strings.Fields(`account archive batch buffer cache channel client config cursor digest entry event filter handler index
		invoice journal lease ledger limit manifest message order packet parser policy queue quota record replica report route
		schema session shard signal snapshot socket stream tenant ticket token upload window worker`)
	verbs      = strings.Fields(`apply build check close decode encode fetch flush load merge open parse read resolve retry scan send split update write`)
	adjectives = strings.Fields(`empty stale pending shared nested missing slow remote partial duplicate expired default`)
	extensions = strings.Fields(`.go .go .go _test.go .ts .py .md .yaml .sql`)

	// In a template, N is a noun, V a verb, A an adjective, I an identifier,
	// F a file and D a number, each after a $.
	codingSentences = []string{
		"The $A $N is still there when we $V the $N. ", "I’ll $V the $N first, then look at `$F`. ",
		"`$I` does not $V an $A $N, so the $N stays $A. ", "Keep the $N as it is — only `$I` should change. ",
		"It took $D ms to $V each $N, which points at the $N. ", "Could we $V the $N before the \"$A\" $N?\n\n",
		"\n- $V the $A $N, and cover it with a test\n", "Nothing else needs to $V a $N while it is $A. ",
	}
	codeLines = []string{
		"func (s *Server) $I(ctx context.Context, $N string) error {\n", "\t$N, err := s.$I(ctx, $N)\n",
		"\tif err != nil {\n\t\treturn fmt.Errorf(\"$V $N %q: %w\", $N, err)\n\t}\n", "\t// We $V the $N only when the $N is $A.\n",
		"\tfor i := 0; i < len($N) && $N[i] != '\\n'; i++ {\n\t\t$N <- $I($D)\n\t}\n", "\treturn nil\n}\n\n",
		"\t$I int `json:\"$N,omitempty\"`\n", "\t$N := regexp.MustCompile(\"^\\\\w+\\\\.$N\")\n",
	}
	searchLines = []string{"$F:$D:\t$N, err := $I($N)\n", "$F:$D:// $I will $V the $A $N.\n"}
	listLines   = []string{"$F\n"}
	testLines   = []string{
		"=== RUN   Test_$I\n", "--- PASS: Test_$I (0.$Ds)\n", "\x1b[32m✓\x1b[0m can $V an $A $N ($D ms)\r\n",
		"    $N $D: got \"$A\", want \"$A\"\n",
	}
)

// A writer makes text about one imaginary repository.
type writer struct {
	*rand.Rand
	sentences []string // the templates of its prose
	files     []string // those that it has shown, oldest first
}

func (w *writer) pick(from []string) string { return from[w.IntN(len(from))] }

func (w *writer) chance(p float64) bool { return w.Float64() < p }

// size draws from a log-normal distribution, cut off at most.
func (w *writer) size(median, most int) int {
	return min(most, 1+int(float64(median)*math.Exp(1.2*w.NormFloat64())))
}

// knownFile returns a file that was shown before: mostly a recent one, and
// now and then one from long ago.
func (w *writer) knownFile() string {
	if len(w.files) == 0 {
		return w.newFile()
	}
	if w.chance(0.2) {
		return w.pick(w.files)
	}
	return w.pick(w.files[max(0, len(w.files)-20):])
}

func (w *writer) newFile() string {
	name := fmt.Sprintf("internal/%s/%s_%s%s", w.pick(nouns), w.pick(verbs), w.pick(nouns), w.pick(extensions))
	w.files = append(w.files, name)
	return name
}

// text fills in templates up to at least size bytes. A file that it names is
// new with the probability fresh.
func (w *writer) text(templates []string, size int, fresh float64) string {
	var out strings.Builder
	for out.Len() < size {
		pieces := strings.Split(w.pick(templates), "$")
		out.WriteString(pieces[0])
		for _, piece := range pieces[1:] {
			out.WriteString(w.word(piece[0], fresh))
			out.WriteString(piece[1:])
		}
	}
	return out.String()
}

func (w *writer) word(class byte, fresh float64) string {
	switch class {
	case 'N':
		return w.pick(nouns)
	case 'V':
		return w.pick(verbs)
	case 'A':
		return w.pick(adjectives)
	case 'I':
		noun := w.pick(nouns)
		return w.pick(verbs) + strings.ToUpper(noun[:1]) + noun[1:]
	case 'F':
		if w.chance(fresh) {
			return w.newFile()
		}
		return w.knownFile()
	}
	return fmt.Sprint(1 + w.IntN(900))
}

func (w *writer) prose(size int) string { return strings.TrimSpace(w.text(w.sentences, size, 0)) }

func (w *writer) bytes(n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(w.Uint32())
	}
	return data
}

func (w *writer) id(prefix string, n int) string { return fmt.Sprintf("%s_%x", prefix, w.bytes(n/2)) }

func (w *writer) blob() string {
	return "gAAAAA" + base64.URLEncoding.EncodeToString(w.bytes(700+w.size(300, 16_000)))
}
