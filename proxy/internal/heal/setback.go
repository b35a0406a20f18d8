package heal

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A setback is the rejection of a session's last send. It looks for a way past it.
type setback struct {
	session   *Session
	rejection rejection.Rejection
}

func (b setback) decide(retriable bool) Decision {
	s := b.session
	reverted := s.undone != nil
	aboutRequest := b.rejection.Invalid() || isOverflow(b.rejection)
	if reverted && retriable && aboutRequest {
		return b.afterFailedRevert()
	}
	mayResend := retriable && !s.setup.Report
	spent := reverted || b.sendsLeft() <= 0
	if !mayResend || spent {
		return s.giveUp()
	}
	if s.setup.StopsAt != nil && s.setup.StopsAt(b.rejection) {
		return Decision{diagnostics.Resent, Expand}
	}
	if isOverflow(b.rejection) {
		return b.overflowed()
	}
	if b.rejection.Reason == rejection.RequestTooLarge && b.remedy() {
		return Decision{Action: diagnostics.Resent}
	}
	if !b.rejection.Invalid() || s.lacksProtocol(b.rejection) {
		return s.giveUp()
	}
	if b.widen() {
		return Decision{Action: diagnostics.Resent}
	}
	return b.repair()
}

func (b setback) sendsLeft() int {
	return maxSends - b.session.setup.SendsUsed - len(b.session.rejected)
}

// afterFailedRevert goes back to the rejection before. Without our repairs, the
// provider names a fault that we can mend, and not the one that is in the way.
func (b setback) afterFailedRevert() Decision {
	s := b.session
	s.next = *s.undone
	s.undone = nil
	if len(s.rejected) == 1 { // the turn started without them
		return Decision{Action: diagnostics.Resent}
	}
	inTheWay := s.rejected[len(s.rejected)-2].rejection
	s.rejected[len(s.rejected)-1].rejection = inTheWay
	b.rejection = inTheWay
	if b.sendsLeft() > 0 && b.suspectsCheckpoint() {
		return b.replaceCheckpoint()
	}
	if b.sendsLeft() > 0 && b.plainest() {
		return Decision{Action: diagnostics.Resent}
	}
	decision := s.giveUp()
	if decision == (Decision{Action: diagnostics.Relayed}) {
		decision.Step = RelayPrevious
	}
	return decision
}

// overflowed cuts nothing if it is only max_output_tokens that does not fit.
func (b setback) overflowed() Decision {
	s := b.session
	if room := outputRoom(b.rejection, s.next.Request); room > 0 && !s.setup.NoCompaction {
		lowered := s.form.with(sanitize.Remedy{OutputRoom: room})
		if s.try(s.mend(lowered)) {
			s.form = lowered
			return Decision{Action: diagnostics.Resent}
		}
	}
	if s.history.Compactable {
		return Decision{diagnostics.Compacted, Compact}
	}
	return s.giveUp()
}

// repair tries a remedy, then takes an edit of ours back, and then tries the
// plainest form. The last send takes one back first, if it may be at fault.
func (b setback) repair() Decision {
	s := b.session
	lastOfSeveral := b.sendsLeft() == 1 && len(s.rejected) > 1
	if lastOfSeveral && b.suspectsOurRepair() {
		if decision, ok := b.takeBack(); ok {
			return decision
		}
	}
	if b.remedy() {
		return Decision{Action: diagnostics.Resent}
	}
	if b.rejection.Passing() {
		return Decision{Action: diagnostics.Relayed} // any other send would work only by luck
	}
	if decision, ok := b.takeBack(); ok {
		return decision
	}
	if b.plainest() {
		return Decision{Action: diagnostics.Resent}
	}
	return s.giveUp()
}

// takeBack gives up the checkpoint or the repairs. A checkpoint goes first if the
// history can do without, and last if another would have to be made.
func (b setback) takeBack() (Decision, bool) {
	s := b.session
	suspect := b.suspectsCheckpoint()
	if suspect && s.history.OwnFits {
		return b.replaceCheckpoint(), true
	}
	if b.revert() {
		return Decision{Action: diagnostics.Reverted}, true
	}
	if suspect {
		return b.replaceCheckpoint(), true
	}
	return Decision{}, false
}

// remedy prepares a send with the first remedy that makes a new request, and reports whether one does.
func (b setback) remedy() bool {
	s := b.session
	remedies := Remedies(b.rejection, s.next.Request, s.history.Own)
	if s.setup.speaksChat() {
		remedies = fault{b.rejection, s.next.Request, s.history.Own}.chatRemedies(remedies)
	}
	for _, remedy := range remedies {
		if b.tryRemedy(s.form, remedy) {
			return true
		}
	}
	// A lesson may have switched off the very rule that is needed.
	if len(remedies) == 0 || !slices.ContainsFunc(s.form.options.Remedies, lessons.SwitchesRulesOff) {
		return false
	}
	rulesOn := s.form.withoutRemedies(lessons.SwitchesRulesOff)
	s.trial.rulesBackOn = slices.ContainsFunc(remedies, func(remedy sanitize.Remedy) bool { return b.tryRemedy(rulesOn, remedy) })
	return s.trial.rulesBackOn
}

func (b setback) tryRemedy(f form, remedy sanitize.Remedy) bool {
	s := b.session
	remedy = fault{Rejection: b.rejection, sent: s.next.Request, own: s.history.Own}.forClash(remedy)
	edited := f.with(remedy)
	if !s.try(s.mend(edited)) {
		return false
	}
	// A lesson is as narrow as its evidence: a quirk that changed nothing here is not one.
	remedy.Quirks = slices.DeleteFunc(slices.Clone(remedy.Quirks), func(quirk responses.Quirk) bool {
		return !shapesChat(quirk) && !slices.ContainsFunc(s.next.Repairs, func(repair sanitize.Repair) bool { return repair.Rule == string(quirk) })
	})
	if lesson, lasts := lessons.FromRemedy(remedy, b.rejection.Reason); lasts && !b.rejection.Passing() {
		s.adopt(edited, &lesson)
	} else {
		s.adopt(edited, nil)
	}
	return true
}
