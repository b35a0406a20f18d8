package lessons

import (
	"slices"
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
)

const (
	maxOverflows = 4 // that a scope remembers
	// Accepted counts are stored from this size up, in steps of a quarter, so that
	// a growing conversation does not cost a write on each turn.
	minStoredCount = 4000
)

// An Overflow is the window that the provider's own numbers showed for one conversation.
type Overflow struct {
	Window int `json:"window"`
	// Stated: the provider named it. Otherwise it is the last count that was accepted.
	Stated       bool   `json:"stated,omitempty"`
	Conversation string `json:"conversation"` // a hash
}

// agrees allows counts to differ by the small step that lay between each and its overflow.
func (o Overflow) agrees(other Overflow) bool {
	if o.Stated && other.Stated {
		return o.Window == other.Window
	}
	return 10*min(o.Window, other.Window) >= 9*max(o.Window, other.Window)
}

// A Window is a learnt context window. The zero Window is none.
type Window struct {
	Tokens int
	// Stated: the provider named it. Otherwise it is a count that was accepted.
	Stated bool
}

// orLarger prefers a stated window to an equal count.
func (w Window) orLarger(other Window) Window {
	if other.Tokens > w.Tokens || other.Tokens == w.Tokens && other.Stated {
		return other
	}
	return w
}

func (o Overflow) window() Window { return Window{o.Window, o.Stated} }

// Window returns the scope's learnt context window. One conversation may have
// been routed to a smaller deployment, so it takes two that agree. It is never
// below a count that was accepted: one that is stored, or the largest that this process remembers.
func (l Set) Window(remembered int) Window {
	accepted := remembered
	if l.countDeleted() {
		accepted = 0
	}
	var window Window
	var newer []Overflow
	for _, lesson := range slices.Backward(l) {
		accepted = max(accepted, lesson.Accepted)
		if window.Tokens > 0 || time.Since(lesson.Used) > scopeLifetime {
			continue
		}
		if lesson.Window > 0 && !lesson.Guess {
			window = Window{lesson.Window, true}
		}
		if o := lesson.Overflow; o.Window > 0 {
			if at := slices.IndexFunc(newer, o.agrees); at >= 0 {
				window = o.window().orLarger(newer[at].window())
			}
			newer = append(newer, o)
		}
	}
	if window.Tokens == 0 {
		return Window{}
	}
	return window.orLarger(Window{Tokens: accepted})
}

func (l Set) countDeleted() bool {
	return slices.ContainsFunc(l, func(lesson Lesson) bool { return lesson.CountDeleted })
}

// WindowLearner turns a provider's counts and overflows into lessons, for a
// model with no configured window. It holds nothing of the request, and its
// zero value learns nothing.
type WindowLearner struct {
	conversation string
	window       int
	stored       int  // the largest accepted count in the store
	countDeleted bool // what this process remembers may be the count that the operator deleted
}

// WindowLearner returns the learner for a turn of a conversation.
func (l Set) WindowLearner(conversation string) WindowLearner {
	w := WindowLearner{conversation: conversation, window: l.Window(0).Tokens, countDeleted: l.countDeleted()}
	for _, lesson := range l {
		w.stored = max(w.stored, lesson.Accepted)
	}
	return w
}

// Accepted returns the lesson of the largest count that has been accepted, if it is
// worth storing. It takes this turn's count, and the largest that this process remembers.
func (w WindowLearner) Accepted(counted, largest int) Update {
	if w.countDeleted {
		largest = min(counted, largest)
	}
	grown := largest >= minStoredCount && largest > w.stored+w.stored/4
	if w.conversation == "" || !grown && (w.window == 0 || largest <= w.window) {
		return Update{}
	}
	return Update{Renew: Set{{Accepted: largest}}}
}

// Overflowed returns the lessons of an overflow that showed a window, or none if window is 0.
func (w WindowLearner) Overflowed(r rejection.Rejection, window, largestAccepted int) Update {
	if w.conversation == "" || window == 0 {
		return Update{}
	}
	lessons := Set{{Overflow: Overflow{Window: window, Stated: r.Limit > 0, Conversation: w.conversation}, Reason: r.Reason}}
	if largestAccepted > w.stored && !w.countDeleted {
		lessons = append(lessons, Lesson{Accepted: largestAccepted})
	}
	return Update{Learn: lessons}
}
