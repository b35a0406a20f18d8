package heal

import (
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
)

// What a session reads and returns. Its caller loads and stores them.
type (
	// A Lesson is something that a provider's answer taught us.
	Lesson = lessons.Lesson
	// Lessons are those of one scope.
	Lessons = lessons.Set
	// An Update is a change to them.
	Update = lessons.Update
)

// A trial follows the lessons of one turn until the provider's answers have judged them.
type trial struct {
	current     *Lesson // went with the last send
	proven      Lessons
	doubtful    Lessons // the provider gave no sign that they helped, and they stayed in later sends
	unproven    Lessons // went with a stream that has only opened
	rulesBackOn bool
}

func (t *trial) begin(lesson Lesson) { t.current = &lesson }

func (t *trial) forget() {
	t.proven = nil
	t.doubtful = nil
}

func (t *trial) accepted(undecided bool) {
	if t.current != nil {
		t.doubtful = append(t.doubtful, *t.current)
	}
	if undecided {
		t.unproven = t.doubtful
	} else {
		t.proven = append(t.proven, t.doubtful...)
	}
	t.current = nil
	t.doubtful = nil
}

// rejected keeps a remedy if the provider has moved on to another fault. So a
// history with more faults than a turn has sends is healed over the client's retries.
func (t *trial) rejected(before, now rejection.Rejection, reverted bool) {
	lesson := t.current
	t.current = nil
	if lesson == nil || reverted {
		return
	}
	if movedOn(before, now) {
		t.proven = append(t.proven, *lesson)
	} else {
		t.doubtful = append(t.doubtful, *lesson)
	}
}

func movedOn(before, now rejection.Rejection) bool {
	if isOverflow(now) {
		return true
	}
	if !now.Invalid() || now.Reason == rejection.Unknown || sameFault(before, now) {
		return false
	}
	// A provider's requirements, and its complaints about tools, differ in their message alone.
	return !samePlace(before, now) || now.Reason == rejection.UnmetProviderRequirement || now.Param == "tools" || now.Reason == rejection.InvalidToolSchema
}

func samePlace(a, b rejection.Rejection) bool {
	return a.Reason == b.Reason && a.Param == b.Param && a.Field == b.Field
}

func sameFault(a, b rejection.Rejection) bool { return samePlace(a, b) && a.Message == b.Message }

// Finish returns what the sends have taught, with the lessons that are due for
// renewal, and what is left to learn after Accepted(true).
func (s *Session) Finish() (Update, OpenStream) {
	open := OpenStream{learns: s.setup.learns(), unproven: s.trial.unproven, rulesBackOn: s.trial.rulesBackOn}
	if !open.learns {
		return Update{}, open
	}
	update := Update{Learn: s.trial.proven, RulesBackOn: s.trial.rulesBackOn && s.accepted, Retried: s.retried}
	s.setup.noteApplied(&update, s.next)
	if s.accepted {
		update.Renew = s.setup.Lessons.DueForRenewal()
	} else if s.setup.edits(s.next, s.history) {
		update.Crashed = crashed(s.rejected)
	}
	return update, open
}

// An OpenStream is what is left to learn from a stream that reached the client
// before the provider had taken or refused the request. It holds nothing of the request.
type OpenStream struct {
	learns      bool
	unproven    Lessons
	rulesBackOn bool
}

// Accepted returns the lessons for a stream that went on to answer.
func (o OpenStream) Accepted() Update {
	return Update{Learn: o.unproven, RulesBackOn: o.rulesBackOn}
}

// Rejected returns the lessons for a stream that was refused before any output.
// It is too late to resend, but the client's next try can be healed.
func (o OpenStream) Rejected(r rejection.Rejection) Update {
	switch {
	case !o.learns:
		return Update{}
	case isOverflow(r):
		return Update{Learn: o.unproven}
	case r.Invalid():
		return Update{Learn: Lessons{{RejectsLate: true, Reason: r.Reason}}}
	}
	return Update{}
}
