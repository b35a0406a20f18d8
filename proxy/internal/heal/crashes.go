package heal

import (
	"net/http"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/sanitize"
)

// A 5xx is never retried here, since clients retry by themselves. But an edit of
// ours may be what a server crashes on. So after two 5xx answers to one edited
// request, the client's next try starts with its own history.
const crashesBeforeRevert = 2

// KeepsCrashing reports, after Start, whether the first send has just got a 5xx twice.
func (s *Session) KeepsCrashing() bool {
	if len(s.setup.Crashes) < crashesBeforeRevert || !s.setup.edits(s.next, s.history) {
		return false
	}
	hash := hashOf(s.next.Request)
	count := 0
	for _, crashed := range s.setup.Crashes {
		if crashed == hash {
			count++
		}
	}
	return count >= crashesBeforeRevert
}

// StartWithout makes the first send the history without our repairs. If that is
// accepted, the rules are switched off for this conversation alone: the 5xx may
// have been an outage.
func (s *Session) StartWithout(history History) {
	s.retried = hashOf(s.next.Request)
	s.history = history
	mended := s.mend(s.options)
	s.next = Send{Request: history.Base}
	if len(mended.Repairs) == 0 {
		return
	}
	s.undone = &mended
	off := suspectRules(mended, rejection.Rejection{Item: -1})
	s.trial.begin(Lesson{Remedy: sanitize.Remedy{Off: off}, Conversation: true, Reason: rejection.ProviderError})
}

// edits reports whether a send is a client's turn in another form than the client's own.
func (s *Setup) edits(send Send, history History) bool {
	enforcedTurn := s.Kind == diagnostics.KindTurn && !s.Report
	return enforcedTurn && send.Request != history.Own
}

// crashed returns the hash of the last of the sends, if it got a 5xx.
func crashed(sends []rejectedSend) xxh3.Uint128 {
	if len(sends) == 0 {
		return xxh3.Uint128{}
	}
	last := sends[len(sends)-1]
	if last.rejection.Status < http.StatusInternalServerError {
		return xxh3.Uint128{}
	}
	return last.hash
}
