package heal

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/sanitize"
)

// suspectsOurRepair reports whether the last remedy changed nothing for the
// provider, or the provider blames an item that a rule added.
func (s *Session) suspectsOurRepair(r rejection.Rejection) bool {
	if sameFault(s.rejected[len(s.rejected)-2].rejection, r) {
		return true
	}
	blamed := r.Blamed(s.next.Request)
	onlyRulesAdd := !s.history.Unsealed && s.history.Base == s.history.Own
	return blamed != nil && blamed.Origin < 0 && onlyRulesAdd
}

// revert prepares a last send without our repairs, and reports whether that is
// a new request. What we know of providers goes stale, and a request that works
// without us must work with us.
func (s *Session) revert(r rejection.Rejection) bool {
	if s.setup.Kind == diagnostics.KindOwnSummary || s.fallback == FallBackOnAnyFault {
		return false
	}
	if s.setup.RequiresTools && s.next.Translated() {
		return false // the server may leave out the tools that it does not know, and answer
	}
	undone := s.next
	if !s.try(Send{Request: s.history.Base}) {
		return false
	}
	s.undone = &undone
	s.trial.forget()
	if off := suspectRules(undone, r); len(off) > 0 && s.setup.Kind == diagnostics.KindTurn {
		s.trial.begin(Lesson{Remedy: sanitize.Remedy{Off: off}, Reason: r.Reason})
	}
	return true
}

// Undone returns the repairs that the provider took the request only without.
func (s *Session) Undone() []sanitize.Repair {
	if s.undone == nil || !s.accepted {
		return nil
	}
	return s.undone.Repairs
}

// suspectRules returns as few rules as could explain a rejection: those that
// edited the blamed item, or else any item, or else anything. If switching them
// off is not enough, a later turn adds more.
func suspectRules(send Send, r rejection.Rejection) []string {
	blamed := r.Blamed(send.Request)
	repairs := preferring(send.Repairs, func(f sanitize.Repair) bool { return f.Item >= 0 })
	repairs = preferring(repairs, func(f sanitize.Repair) bool { return blamed != nil && f.Item == blamed.Origin })
	var rules []string
	for _, repair := range repairs {
		if !slices.Contains(rules, repair.Rule) {
			rules = append(rules, repair.Rule)
		}
	}
	return rules
}

// preferring returns the repairs that match, or all of them if none does.
func preferring(repairs []sanitize.Repair, matches func(sanitize.Repair) bool) []sanitize.Repair {
	if !slices.ContainsFunc(repairs, matches) {
		return repairs
	}
	return slices.DeleteFunc(slices.Clone(repairs), func(f sanitize.Repair) bool { return !matches(f) })
}
