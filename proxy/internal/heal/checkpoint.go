package heal

import (
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
)

// suspectsCheckpoint reports whether the send has a checkpoint that could be the cause of the rejection.
func (b setback) suspectsCheckpoint() bool {
	s := b.session
	return s.history.Base != s.history.Own && s.history.Compactable && s.cutCouldCause(b.rejection)
}

// cutCouldCause reports whether a rejection may come from how a history was cut,
// and not from a parameter or from an item as the client wrote it.
func (s *Session) cutCouldCause(r rejection.Rejection) bool {
	blamesParam := r.Param != "" && r.Param != "input"
	if !r.Invalid() || blamesParam {
		return false
	}
	if blamed := r.Blamed(s.next.Request); blamed != nil && blamed.Origin < 0 {
		return true
	}
	return r.MayComeFromCut()
}

func (b setback) replaceCheckpoint() Decision {
	b.session.gaveUp = true
	return Decision{diagnostics.Reverted, ReplaceCheckpoint}
}

// Replaced gives the session the history after its checkpoint was given up.
func (s *Session) Replaced(history History) Decision {
	s.history = history
	s.trial.passed = nil
	if history.Base == history.Own && !history.OwnFits {
		return s.giveUp() // a server may cut what is too long, and say nothing
	}
	next := s.mend(s.form)
	if history.Base == history.Own && len(s.rejected) == maxSends-1 {
		next = s.form.reverted(history.Own, next) // the last send is what would have gone without us
	}
	if !s.try(next) {
		return s.giveUp()
	}
	return Decision{Action: diagnostics.Reverted}
}
