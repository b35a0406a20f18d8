package compaction

import (
	"regexp"
	"strings"

	"github.com/turnmend/turnmend/compaction/internal/cut"
)

// sentence matches up to the end of a sentence or a line, with the space after it.
var sentence = regexp.MustCompile(`(?s).*?(?:[.!?]\s+|[。！？\n]\s*|$)`)

// withoutLoops returns an answer without its repeats, if it is too long and they are a third of it.
// A small model can repeat itself until the server's limit, and a server may call that complete.
func (q question) withoutLoops(answer string) string {
	if countedTokens(cut.EstimateBytes(len(answer))) <= q.tokens {
		return answer
	}
	if once := withoutRepeats(answer); 3*len(once) <= 2*len(answer) {
		return once
	}
	return answer
}

// withoutRepeats keeps the last of equal sentences, since it may undo what was said in between. Headings all stay.
func withoutRepeats(notes string) string {
	sentences := sentence.FindAllString(notes, -1)
	last := map[string]int{}
	for at, text := range sentences {
		last[strings.TrimSpace(text)] = at
	}
	var once strings.Builder
	for at, text := range sentences {
		words := strings.TrimSpace(text)
		endsLine := strings.Contains(text, "\n")
		switch {
		case last[words] == at || strings.HasPrefix(words, "#"):
			once.WriteString(text)
		case endsLine && !strings.HasSuffix(once.String(), "\n"):
			once.WriteString("\n")
		}
	}
	return strings.TrimSpace(once.String())
}
