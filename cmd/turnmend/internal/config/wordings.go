package config

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/turnmend/turnmend/diagnostics/rejection"
)

type wording struct {
	Match  *messagePattern `key:"match"`
	Reason *reason         `key:"reason"`
}

func (w wording) String() string { return fmt.Sprintf("{match: %q, reason: %s}", w.Match, *w.Reason) }

// A messagePattern is a regular expression for a provider's message.
type messagePattern struct{ *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *messagePattern) UnmarshalText(text []byte) (err error) {
	p.Regexp, err = regexp.Compile(string(text))
	if err == nil && p.MatchString("?") && p.MatchString("any text") {
		return fmt.Errorf("%.64q matches every error: write words that only this one holds", text)
	}
	return err
}

// A reason names a rejection.Reason.
type reason string

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *reason) UnmarshalText(text []byte) error {
	var names []string
	for _, entry := range rejection.Catalogue() {
		names = append(names, string(entry.Reason))
	}
	return choose(r, text, "reason", names...)
}

// Wordings returns all that the file at path teaches: each upstream's, and then
// those at its top level. It needs no other setting.
func Wordings(path string) (rejection.Wordings, error) {
	s, err := read(path)
	if err != nil {
		return nil, err
	}
	var entries []*wording
	for _, u := range s.Upstreams {
		entries = append(entries, u.Wordings...)
	}
	return s.wordings(append(entries, s.Wordings...))
}

func (s *source) wordings(entries []*wording) (rejection.Wordings, error) {
	var wordings rejection.Wordings
	for _, entry := range entries {
		if entry.Match == nil || entry.Reason == nil {
			return nil, s.blame("wordings", errors.New(`this entry needs both a "match" and a "reason"`), entry)
		}
		wordings = append(wordings, rejection.Wording{Match: entry.Match.Regexp, Reason: rejection.Reason(*entry.Reason)})
	}
	return wordings, nil
}
