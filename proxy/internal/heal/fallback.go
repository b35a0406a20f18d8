package heal

import (
	"net/http"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/responses"
)

// A Fallback says when we answer a client's compaction request in the provider's place.
type Fallback uint8

// The fallbacks.
const (
	NoFallback Fallback = iota
	// FallBackIfUnable suits a provider that is known to compact: we answer only
	// if it turns out not to, or the history is too long for it.
	FallBackIfUnable
	// FallBackOnAnyFault suits a provider that may not compact: we also answer if
	// it finds any fault with the request, or crashes on it.
	FallBackOnAnyFault
)

func (s *Session) answersInstead(r rejection.Rejection) bool {
	if s.fallback == NoFallback {
		return false
	}
	if s.lacksProtocol(r) || isOverflow(r) {
		return true
	}
	return s.fallback == FallBackOnAnyFault && (r.Invalid() || r.Status == http.StatusInternalServerError)
}

// lacksProtocol reports whether a rejection of a compaction request is about the
// route or the trigger, and not about the history.
func (s *Session) lacksProtocol(r rejection.Rejection) bool {
	if s.setup.Kind != diagnostics.KindCompact {
		return false
	}
	sent := s.next.Request
	if blamed := r.Blamed(sent); blamed != nil {
		return blamed.Type == responses.CompactionTrigger
	}
	refusesTrigger := r.Reason == rejection.UnsupportedItemType && sent.EndsInTrigger()
	return r.NoSuchRoute() || refusesTrigger
}

// LeftToUs reports whether the provider has rejected a compaction request that we are to answer.
func (s *Session) LeftToUs() bool {
	return !s.accepted && len(s.rejected) > 0 && s.answersInstead(s.lastRejection())
}

// AnsweredInstead reports that we served a compaction request ourselves. If the
// provider has just rejected the protocol, or answered a trigger as if it were
// a turn, it is not asked the next time.
func (s *Session) AnsweredInstead() lessons.Update {
	if s.accepted {
		return lessons.Update{Learn: lessons.Set{{NoCompaction: true}}}
	}
	if len(s.rejected) > 0 && s.lacksProtocol(s.lastRejection()) {
		return lessons.Update{Learn: lessons.Set{{NoCompaction: true, Reason: s.lastRejection().Reason}}}
	}
	return s.setup.Lessons.Applied(diagnostics.LessonNoCompaction)
}
