package heal

import (
	"net/http"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/sanitize"
)

// A 5xx is never retried here, since clients retry by themselves. But an edit of
// ours may be what a server crashes on. So after two 5xx answers to one edited
// request, the client's next try starts with its own history.
const (
	crashesBeforeRevert = 2
	crashLifetime       = 10 * time.Minute
	maxCrashes          = 64 // that a scope remembers
)

type crash struct {
	request xxh3.Uint128
	at      time.Time
}

// Crashes returns the hash of each edited request that has lately got a 5xx, once for each time.
func (b *Book) Crashes(scope Scope) []xxh3.Uint128 {
	crashes, _ := b.crashes.GetIfPresent(scope.Name)
	var requests []xxh3.Uint128
	for _, c := range crashes {
		if time.Since(c.at) < crashLifetime {
			requests = append(requests, c.request)
		}
	}
	return requests
}

func (b *Book) noteCrash(name string, update Update) {
	if update.crashed == (xxh3.Uint128{}) && update.retried == (xxh3.Uint128{}) {
		return
	}
	crashes, _ := b.crashes.GetIfPresent(name)
	crashes = slices.DeleteFunc(slices.Clone(crashes), func(c crash) bool { return c.request == update.retried })
	if update.crashed != (xxh3.Uint128{}) {
		crashes = append(crashes[max(len(crashes)-maxCrashes+1, 0):], crash{update.crashed, time.Now()})
	}
	b.crashes.Set(name, crashes)
}

// KeepsCrashing reports, after Start, whether the first send has just got a 5xx twice.
func (s *Session) KeepsCrashing() bool {
	if len(s.setup.Crashes) < crashesBeforeRevert || !s.edited() {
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

func (s *Session) edited() bool {
	return s.setup.Kind == diagnostics.KindTurn && !s.setup.Report && s.next.Request != s.history.Own
}

// crashed returns the hash of the last send, if it was edited and got a 5xx.
func (s *Session) crashed() xxh3.Uint128 {
	if s.accepted || len(s.rejected) == 0 || !s.edited() || s.lastRejection().Status < http.StatusInternalServerError {
		return xxh3.Uint128{}
	}
	return s.rejected[len(s.rejected)-1].hash
}
