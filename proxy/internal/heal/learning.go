package heal

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
)

// A trial follows the edits of one turn until the provider's answers have judged
// them. A lesson needs a rejection and an acceptance that differ by its edit.
type trial struct {
	current     *attempt    // the edit by which the last send differs from the one before
	passed      lessons.Set // the provider went on to another fault after each
	undecided   bool        // the accepted send has only opened a stream
	rulesBackOn bool
}

// An attempt is one edit on trial.
type attempt struct {
	lesson *lessons.Lesson // nil if the edit is good for this turn only
	before form            // what undoes it
}

// rejected judges the last edit. If it was in vain, it returns the form that undoes it.
func (t *trial) rejected(before, now rejection.Rejection) (undo form, inVain bool) {
	last := t.current
	t.current = nil
	if last == nil {
		return form{}, false
	}
	if now.Repeats(before) {
		return last.before, true
	}
	if last.lesson != nil && movedOn(before, now) {
		t.passed = append(t.passed, *last.lesson)
	}
	return form{}, false
}

// movedOn reports whether a rejection shows that the fault of the one before is gone.
func movedOn(before, now rejection.Rejection) bool {
	if isOverflow(now) {
		return true
	}
	if !now.Invalid() || now.Reason == rejection.Unknown {
		return false
	}
	// A provider's requirements, and its complaints about tools, differ in their message alone.
	sharesPlace := now.Reason == rejection.UnmetProviderRequirement || now.Param == "tools" || now.Reason == rejection.InvalidToolSchema
	return sharesPlace || !now.SamePlace(before)
}

// Finish returns what the sends have taught, with the lessons that are due for
// renewal, and what is left to learn after Accepted(true).
func (s *Session) Finish() (lessons.Update, OpenStream) {
	if !s.setup.learns() {
		return lessons.Update{}, OpenStream{}
	}
	var update lessons.Update
	open := OpenStream{learns: true}
	switch {
	case !s.accepted:
		// A history with more faults than a turn has sends is healed over the client's retries.
		update.Learn = s.trial.passed.Pending()
		if s.setup.edits(s.next, s.history) {
			update.Crashed = crashed(s.rejected)
		}
	case s.trial.undecided:
		open.ifAccepted = s.proven()
	default:
		update = s.proven()
	}
	if s.accepted {
		update.Renew = s.setup.Lessons.DueForRenewal()
	}
	if last := s.trial.current; last != nil && last.lesson != nil && last.lesson.IsPlainest() {
		update.Renew = slices.DeleteFunc(update.Renew, lessons.Lesson.IsPlainest) // it is being replaced
	}
	update.Retried = s.retried
	s.setup.noteApplied(&update, s.next)
	return update, open
}

// proven returns what the acceptance of the last send teaches.
func (s *Session) proven() lessons.Update {
	update := s.setup.Lessons.Confirmed(s.next.Repairs)
	update.Learn = append(update.Learn, s.trial.passed...)
	if last := s.trial.current; last != nil && last.lesson != nil {
		update.Learn = append(update.Learn, *last.lesson)
	}
	update.RulesBackOn = s.trial.rulesBackOn
	return update
}

// An OpenStream is what is left to learn from a stream that reached the client
// before the provider had taken or refused the request. It holds nothing of the request.
type OpenStream struct {
	learns     bool
	ifAccepted lessons.Update
}

// Accepted returns the lessons for a stream that went on to answer.
func (o OpenStream) Accepted() lessons.Update { return o.ifAccepted }

// Rejected returns the lessons for a stream that was refused before any output.
// It is too late to resend, but the client's next try can be healed.
func (o OpenStream) Rejected(r rejection.Rejection) lessons.Update {
	switch {
	case !o.learns:
		return lessons.Update{}
	case isOverflow(r):
		return lessons.Update{Learn: o.ifAccepted.Learn.Pending()}
	case r.Invalid():
		return lessons.Update{Learn: lessons.Set{{RejectsLate: true, Reason: r.Reason}}}
	}
	return lessons.Update{}
}
