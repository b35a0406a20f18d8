package proxy

import (
	"cmp"

	"github.com/turnmend/turnmend/internal/heal"
)

// A sequel is what is left to do when a reply ends. It holds nothing of the
// request, which is released while the reply streams. The zero value does nothing.
type sequel struct {
	counted func(inputTokens int) // anchors the token estimate

	// For a stream that the client got before the provider had shown whether it took the request.
	book        *heal.Book
	scope       string
	unproven    heal.Lessons
	rulesBackOn bool
	mayOverflow bool
	window      int // to learn from an overflow that states none
}

func (s *sequel) conclude(a *answer) {
	if s.counted != nil {
		s.counted(a.usage.Input)
	}
	switch {
	case len(s.unproven) > 0 && a.rejection == nil && !a.stream.undecided():
		s.book.Learn(s.scope, s.unproven, s.rulesBackOn)
	case s.mayOverflow && a.overflows() && !a.stream.billed:
		// It is too late to send again, but the client's next try will be compacted.
		if window := cmp.Or(a.rejection.Limit, s.window); window > 0 {
			s.book.Learn(s.scope, append(s.unproven, heal.Lesson{Window: window, Guess: a.rejection.Limit == 0}), false)
		}
	}
}
