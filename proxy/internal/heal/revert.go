package heal

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// suspectsOurRepair reports whether the last remedy changed nothing for the
// provider, or the provider blames an item that a rule added.
func (b setback) suspectsOurRepair() bool {
	s, r := b.session, b.rejection
	if r.Repeats(s.rejected[len(s.rejected)-2].rejection) {
		return true
	}
	blamed := r.Blamed(s.next.Request)
	onlyRulesAdd := !s.history.Unsealed && s.history.Base == s.history.Own
	return blamed != nil && blamed.Origin < 0 && onlyRulesAdd
}

// revert prepares a last send without our repairs, and reports whether that is
// a new request. What we know of providers goes stale, and a request that works
// without us must work with us.
func (b setback) revert() bool {
	s := b.session
	if s.setup.Kind == diagnostics.KindOwnSummary || s.fallback == FallBackOnAnyFault || b.rejection.Passing() {
		return false
	}
	if s.setup.speaksChat() { // no request works there without us
		return false
	}
	undone := s.next
	if !s.try(s.form.reverted(s.history.Base, s.mend(s.form))) {
		return false
	}
	s.undone = &undone
	s.trial.passed = nil
	if s.setup.Kind == diagnostics.KindTurn {
		s.adopt(s.form, rulesOff(undone, s.next, b.rejection))
	}
	return true
}

// toolRules put tools where a provider reads them. Without them, it may leave a tool out and answer.
var toolRules = []responses.Quirk{responses.OnlyFunctionTools, responses.NoAdditionalTools}

// reverted returns a request without the repairs of its mended form, but for those that its tools depend on.
func (f form) reverted(request *responses.Request, mended Send) Send {
	carriesTools := func(r sanitize.Repair) bool { return slices.Contains(toolRules, responses.Quirk(r.Rule)) }
	if !slices.ContainsFunc(mended.Repairs, carriesTools) {
		return Send{Request: request}
	}
	off := []string{sanitize.PlainestForm}
	for _, rule := range sanitize.Rules() {
		if !slices.Contains(toolRules, responses.Quirk(rule.Name)) {
			off = append(off, rule.Name)
		}
	}
	return f.with(sanitize.Remedy{Off: off}).apply(request)
}

// takenBack returns the repairs of a send whose rules a revert did not run.
func takenBack(undone, reverted Send) []sanitize.Repair {
	kept := map[string]bool{}
	for _, repair := range reverted.Repairs {
		kept[repair.Rule] = true
	}
	return slices.DeleteFunc(slices.Clone(undone.Repairs), func(r sanitize.Repair) bool { return kept[r.Rule] })
}

// Undone returns the repairs that the provider took the request only without.
func (s *Session) Undone() []sanitize.Repair {
	if s.undone == nil || !s.accepted {
		return nil
	}
	return takenBack(*s.undone, s.next)
}

// rulesOff returns the lesson of a revert, or nil. Which rule did the harm is a
// guess, so it stays in its conversation.
func rulesOff(undone, reverted Send, r rejection.Rejection) *lessons.Lesson {
	undone.Repairs = takenBack(undone, reverted)
	off := suspectRules(undone, r)
	if len(off) == 0 {
		return nil
	}
	return &lessons.Lesson{Remedy: sanitize.Remedy{Off: off}, Conversation: true, Reason: r.Reason}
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
