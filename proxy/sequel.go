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
	undecided   bool
	book        *heal.Book
	scope       string
	unproven    heal.Lessons
	rulesBackOn bool
	compacts    bool // an overflow would teach the window
	window      int  // to learn from one that states none
}

func (s *sequel) conclude(a *answer) {
	if s.counted != nil {
		s.counted(a.usage.Input)
	}
	// After a late rejection there is no sending again, but the client's next try can be healed.
	switch r := a.rejection; {
	case !s.undecided:
	case r == nil:
		if len(s.unproven) > 0 && !a.stream.undecided() {
			s.book.Learn(s.scope, s.unproven, s.rulesBackOn)
		}
	case a.stream.billed:
	case a.overflows() && s.compacts && cmp.Or(r.Limit, s.window) > 0:
		s.book.Learn(s.scope, append(s.unproven, heal.Lesson{Window: cmp.Or(r.Limit, s.window), Guess: r.Limit == 0}), false)
	case heal.Invalid(*r):
		s.book.Learn(s.scope, heal.Lessons{{RejectsLate: true}}, false)
	}
}
