package heal

import (
	"net/http"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
)

// A 5xx is never retried here, since clients retry by themselves. But an edit of
// ours may be what a server crashes on. So after two crashes on one edited
// request, the client's next try starts with its own history.
const crashesBeforeRevert = 2

// KeepsCrashing reports, after Start, whether the first send has just crashed the server twice.
func (s *Session) KeepsCrashing() bool {
	if len(s.setup.Crashes) < crashesBeforeRevert || !s.setup.edits(s.next, s.history) {
		return false
	}
	hash := s.hashOf(s.next)
	count := 0
	for _, crashed := range s.setup.Crashes {
		if crashed == hash {
			count++
		}
	}
	return count >= crashesBeforeRevert
}

// StartWithout makes the first send the history without our repairs, if that
// passes the audit. If it is accepted, the rules are switched off for a while.
func (s *Session) StartWithout(history History) {
	s.retried = s.hashOf(s.next)
	before := s.history
	s.history = history
	mended := s.mend(s.form)
	if !s.try(mended) {
		s.history = before
		return
	}
	s.trial.current = nil
	reverted := s.form.reverted(history.Base, mended)
	lesson := rulesOff(mended, reverted, rejection.Rejection{Reason: rejection.ProviderError, Item: -1})
	if lesson != nil && s.try(reverted) {
		s.undone = &mended
		s.adopt(s.form, lesson)
	}
}

// edits reports whether a send is a client's turn in another form than the client's own,
// which could go in its place. To a server of Chat Completions, it cannot.
func (s *Setup) edits(send Send, history History) bool {
	enforcedTurn := s.Kind == diagnostics.KindTurn && !s.Report
	return enforcedTurn && !s.speaksChat() && send.Request != history.Own
}

// crashed returns the hash of the last of the sends, if the server crashed on it. Any
// other 5xx is an outage, which says nothing of the request.
func crashed(sends []rejectedSend) xxh3.Uint128 {
	if len(sends) == 0 {
		return xxh3.Uint128{}
	}
	last := sends[len(sends)-1]
	if last.rejection.Status != http.StatusInternalServerError || last.rejection.Reason == rejection.Overloaded {
		return xxh3.Uint128{}
	}
	return last.hash
}
