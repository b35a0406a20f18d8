package lessons

import (
	"slices"
	"strings"
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/sanitize"
)

// narrowAfter is how long a plainest form stays as it is, before a turn tries to do with less.
const narrowAfter = time.Minute

// A Plainest is the part of the plainest form that a conversation is sent in.
type Plainest struct {
	Made []sanitize.Simplification `json:"made"`
	// Needed are those of them that a turn was rejected without.
	Needed []sanitize.Simplification `json:"needed,omitempty"`
}

// FromPlainest returns the lesson of a plainest form. It takes the place of the conversation's last one.
func FromPlainest(form Plainest, reason rejection.Reason) Lesson {
	return Lesson{Plainest: form, Conversation: true, Reason: reason}
}

// IsPlainest reports whether the lesson is a conversation's plainest form.
func (l Lesson) IsPlainest() bool { return len(l.Plainest.Made) > 0 }

// Plainest returns the conversation's plainest form, or the zero Lesson.
func (l Set) Plainest() Lesson {
	if at := slices.IndexFunc(l, Lesson.IsPlainest); at >= 0 {
		return l[at]
	}
	return Lesson{}
}

// Doubted returns a simplification that it is time to try a turn without, if there is one.
func (l Lesson) Doubted() (sanitize.Simplification, bool) {
	if len(l.Plainest.Made) < 2 || time.Since(l.Used) < narrowAfter {
		return "", false
	}
	for _, simplification := range l.Plainest.Made {
		if !slices.Contains(l.Plainest.Needed, simplification) {
			return simplification, true
		}
	}
	return "", false
}

var simplificationWords = map[sanitize.Simplification]string{
	sanitize.NoHints: "no hints", sanitize.NoBounds: "no bounds in functions' schemas", sanitize.PlainItems: "plain items",
	sanitize.SpecFields: "only the spec's fields", sanitize.NoEmptyMessages: "no empty messages",
}

func (p Plainest) effect() string {
	var words []string
	for _, simplification := range p.Made {
		words = append(words, simplificationWords[simplification])
	}
	return "Sends the plainest form: " + strings.Join(words, ", ") + "."
}
