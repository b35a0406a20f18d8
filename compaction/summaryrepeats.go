package compaction

import (
	"regexp"
	"strings"

	"github.com/turnmend/turnmend/compaction/internal/cut"
)

// sentence matches up to the end of a sentence or a line, with the space after it. The "2." of a list is no end.
var sentence = regexp.MustCompile(`(?s).*?(?:[^\d\n][.!?]\s+|[。！？\n]\s*|$)`)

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
	for at := range sentences {
		last[statementAt(sentences, at)] = at
	}
	var once strings.Builder
	for at, text := range sentences {
		endsLine := strings.Contains(text, "\n")
		switch {
		case last[statementAt(sentences, at)] == at || strings.HasPrefix(text, "#"):
			once.WriteString(text)
		case endsLine && !strings.HasSuffix(once.String(), "\n"):
			once.WriteString("\n")
		}
	}
	return strings.TrimSpace(once.String())
}

// statementAt returns a sentence, with the one before it if it is too short to stand alone, as "It failed." is.
func statementAt(sentences []string, at int) string {
	const standsAlone = 32 // bytes
	text := strings.TrimSpace(sentences[at])
	if len(text) >= standsAlone || at == 0 {
		return text
	}
	return strings.TrimSpace(sentences[at-1]) + "\n" + text
}
