package compaction

import (
	"slices"
	"strings"
	"unicode"
)

// isAnsweredBy reports whether notes have the shape that was asked for. A refusal, an
// essay, notes that stop half way and a copy of the question do not.
func (q question) isAnsweredBy(notes string) bool {
	return followsOutline(notes, q.outline()) && !isEcho(notes, q.prompt())
}

// followsOutline wants the last heading with words under it, after most of the
// others. Models leave out a heading under which they have nothing to say.
func followsOutline(notes string, outline []section) bool {
	const mayOmit, leastSeen = 2, 2
	last := len(outline) - 1
	needed := max(last-mayOmit, leastSeen)
	seen := map[int]bool{}
	reachedLast := false
	for line := range strings.Lines(strings.ReplaceAll(notes, " ##", "\n##")) {
		title, rest := splitTitle(line)
		at := slices.IndexFunc(outline, func(s section) bool { return title.names(s.heading) })
		switch {
		case reachedLast:
			rest = line
		case at == last:
			reachedLast = len(seen) >= needed
		case at >= 0:
			seen[at] = true
		}
		if reachedLast && strings.ContainsFunc(rest, unicode.IsLetter) {
			return true
		}
	}
	return false
}

// A title is the start of a line that may be a heading.
type title struct {
	words  string // in lower case, with a space before each
	marked bool   // as a heading, or as bold
}

// splitTitle skips any markup or number, and ends the title at a colon, a dash or the end of its markup.
func splitTitle(line string) (_ title, rest string) {
	start := strings.IndexFunc(line, unicode.IsLetter)
	if start < 0 {
		return title{}, ""
	}
	markup, text := line[:start], line[start:]
	if end := strings.IndexAny(text, `:：*>]"-–—`); end >= 0 {
		text, rest = text[:end], text[end:]
	}
	marked := strings.Contains(markup, "#") || strings.Contains(markup, "**")
	return title{" " + strings.Join(wordsOf(text), " "), marked}, rest
}

// names takes the singular for the plural. A marked title may say more, as in "## Current state".
func (t title) names(heading string) bool {
	stem := " " + strings.TrimSuffix(strings.ToLower(heading), "s")
	if t.marked {
		return strings.Contains(t.words, stem)
	}
	return strings.TrimSuffix(t.words, "s") == stem
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// isEcho reports whether most of the notes are runs of the prompt's own words.
// It weighs words by their bytes, since some scripts put no space between them.
func isEcho(notes, prompt string) bool {
	const runLength = 5
	runs := map[[runLength]string]bool{}
	for words := wordsOf(prompt); len(words) >= runLength; words = words[1:] {
		runs[[runLength]string(words)] = true
	}
	words := wordsOf(notes)
	var all, copied, runEnd int
	for at, word := range words {
		if at+runLength <= len(words) && runs[[runLength]string(words[at:])] {
			runEnd = at + runLength
		}
		all += len(word)
		if at < runEnd {
			copied += len(word)
		}
	}
	return 2*copied > all
}
