package cut

import (
	"strings"
)

// A ledgerSection is a list under a heading. It takes lines until one does not fit.
type ledgerSection struct {
	heading, separator string

	lines []string
	keys  map[string]bool // what the lines are about
	room  int
	full  bool
}

func newLedgerSection(heading, separator string, size int) *ledgerSection {
	return &ledgerSection{heading: heading, separator: separator, keys: map[string]bool{}, room: size - len(heading)}
}

func (s *ledgerSection) wants(key string) bool { return !s.full && key != "" && !s.keys[key] }

// add lists a line unless its key has one, and reports whether it did.
func (s *ledgerSection) add(key, line string) bool {
	if !s.wants(key) {
		return false
	}
	// Text from a tool must not pass for a heading.
	line = strings.ReplaceAll(clippedLine(line, maxLedgerLine), "[turnmend:", "(turnmend:")
	if line == "" {
		return false
	}
	s.room -= len(line) + len(s.separator)
	if s.room < 0 {
		s.full = true
		return false
	}
	// Copies, since a piece of a long text would keep all of it in memory.
	s.lines = append(s.lines, strings.Clone(line))
	s.keys[strings.Clone(key)] = true
	return true
}

func (s *ledgerSection) String() string {
	if len(s.lines) == 0 {
		return ""
	}
	return s.heading + strings.Join(s.lines, s.separator)
}

// linesUnder returns a section's lines in an earlier summary, which ends with its ledger.
func linesUnder(heading, summary string) []string {
	at := strings.LastIndex(summary, heading)
	if at < 0 {
		return nil
	}
	lines, _, _ := strings.Cut(summary[at+len(heading):], "\n\n")
	return strings.Split(lines, "\n")
}
