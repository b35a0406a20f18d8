package lessons

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/window"
)

const maxOverflows = 4 // that a scope remembers

// An Overflow is the stored form of a [window.Overflow].
type Overflow struct {
	Window int `json:"window"`
	// Stated: the provider named it. Otherwise it is the last count that was accepted.
	Stated       bool   `json:"stated,omitempty"`
	Conversation string `json:"conversation"` // a hash
}

func (o Overflow) evidence() window.Overflow {
	shown := window.Window{Tokens: o.Window, Source: window.Accepted}
	if o.Stated {
		shown.Source = window.Stated
	}
	return window.Overflow{Window: shown, Conversation: o.Conversation}
}

// WindowEvidence returns what the lessons say of the model's context window.
func (l Set) WindowEvidence() window.Evidence {
	var e window.Evidence
	for at := range l {
		lesson := &l[at]
		e.Accepted = max(e.Accepted, lesson.Accepted)
		e.CountDeleted = e.CountDeleted || lesson.CountDeleted
		if lesson.Window > 0 && !lesson.Guess {
			e.Settled = lesson.Window
		}
		if lesson.Overflow.Window > 0 {
			e.Overflows = append(e.Overflows, lesson.Overflow.evidence())
		}
	}
	return e
}

// FromEvidence returns the update that stores new evidence of a window. A turn
// waits for an overflow to be stored, but not for a count alone.
func FromEvidence(e window.Evidence) Update {
	var found Set
	for _, o := range e.Overflows {
		stored := Overflow{Window: o.Tokens, Stated: o.Source == window.Stated, Conversation: o.Conversation}
		found = append(found, Lesson{Overflow: stored, Reason: rejection.ContextLengthExceeded})
	}
	if e.Accepted > 0 {
		found = append(found, Lesson{Accepted: e.Accepted})
	}
	if len(e.Overflows) == 0 {
		return Update{Renew: found}
	}
	return Update{Learn: found}
}

// AppliedAs returns the update which notes the lessons that a model's window rests on.
func (l Set) AppliedAs(w window.Window) Update {
	switch w.Source {
	case window.Stated:
		return l.Applied(diagnostics.LessonWindow)
	case window.Accepted:
		return l.Applied(diagnostics.LessonWindow, diagnostics.LessonAcceptedCount)
	}
	return Update{}
}

func (l Set) countDeleted() bool {
	return slices.ContainsFunc(l, func(lesson Lesson) bool { return lesson.CountDeleted })
}
