package heal

import (
	"net/http"
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/sanitize"
)

// plainest prepares a send in the plainest form, and reports whether that is a new request.
func (b setback) plainest() bool {
	s := b.session
	badRequest := b.rejection.Invalid() && b.rejection.Status < http.StatusInternalServerError
	if !badRequest || s.fallback == FallBackOnAnyFault {
		return false
	}
	switchesItOff := func(r sanitize.Remedy) bool { return slices.Contains(r.Off, sanitize.PlainestForm) }
	plainest := s.form.withoutRemedies(switchesItOff)
	plainest.plain = sanitize.Simplifications()
	send := s.mend(plainest)
	if len(send.simplified) == 0 || !s.try(send) {
		return false
	}
	s.trial.rulesBackOn = s.trial.rulesBackOn || slices.ContainsFunc(s.form.options.Remedies, switchesItOff)
	lesson := lessons.FromPlainest(lessons.Plainest{Made: send.simplified}, b.rejection.Reason)
	s.adopt(plainest, &lesson)
	return true
}

// narrow leaves one simplification out of the first send, when one is in doubt.
// A rejection costs the client nothing, so long as it comes in time to resend.
func (s *Session) narrow() {
	known := s.setup.Lessons.Plainest()
	doubted, due := known.Doubted()
	canResend := s.setup.SendsUsed == 0 && !s.setup.Lessons.RejectsLate()
	if !due || !canResend || s.setup.Kind != diagnostics.KindTurn || len(s.next.simplified) == 0 {
		return
	}
	narrower := s.form
	narrower.plain = slices.DeleteFunc(slices.Clone(known.Plainest.Made), func(made sanitize.Simplification) bool { return made == doubted })
	if !s.try(s.mend(narrower)) {
		return
	}
	lesson := lessons.FromPlainest(lessons.Plainest{Made: narrower.plain, Needed: known.Plainest.Needed}, known.Reason)
	s.adopt(narrower, &lesson)
	s.doubted = doubted
}

// widen puts back what narrow left out, and reports whether that is a new request.
func (b setback) widen() bool {
	s := b.session
	doubted := s.doubted
	if doubted == "" {
		return false
	}
	s.doubted = ""
	known := s.setup.Lessons.Plainest()
	wider := s.form
	wider.plain = known.Plainest.Made
	if !s.try(s.mend(wider)) {
		return false
	}
	needed := append(slices.Clone(known.Plainest.Needed), doubted)
	lesson := lessons.FromPlainest(lessons.Plainest{Made: wider.plain, Needed: needed}, known.Reason)
	s.form = wider // it stays if the error does: it is what earlier turns needed
	s.adopt(wider, &lesson)
	return true
}
