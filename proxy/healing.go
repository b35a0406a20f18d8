package proxy

import (
	"context"
	"slices"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/heal"
	"github.com/turnmend/turnmend/sanitize"
)

// recall applies what earlier turns have taught.
func (n *negotiation) recall(ctx context.Context) {
	n.lessons = n.proxy.lessons.Recall(ctx, n.lessonScope())
	n.options.Remedies = n.lessons.Remedies()
}

// remedy tries what the rejection calls for. If that changes nothing, a lesson
// that switched rules off may be what stands in the way.
func (n *negotiation) remedy(r diagnostics.Rejection) bool {
	remedy, options := heal.Remedy(r, n.sent), n.options
	options.Remedies = append(slices.Clone(options.Remedies), remedy)
	if !n.next(n.mend(options)) {
		all := len(options.Remedies)
		options.Remedies = slices.DeleteFunc(options.Remedies, func(r sanitize.Remedy) bool { return len(r.Off) > 0 })
		if len(options.Remedies) == all || !n.next(n.mend(options)) {
			return false
		}
		n.rulesBackOn = true
	}
	n.options, n.trying = options, &heal.Lesson{Remedy: remedy}
	return true
}

// suspectsOurEdit reports whether the last send is better spent on the client's
// own history than on another remedy.
func (n *negotiation) suspectsOurEdit(previous, a *answer) bool {
	blamed := heal.Blamed(*a.rejection, n.sent)
	return sameFault(previous, a) || blamed != nil && blamed.Origin < 0 && !n.unsealed && n.compacted().Method == ""
}

func sameFault(previous, a *answer) bool {
	before, now := previous.rejection, a.rejection
	return before.Reason == now.Reason && before.Param == now.Param && before.Field == now.Field && before.Message == now.Message
}

// revert makes the last send the history without our repairs: what we know of
// providers goes stale, and a request that works without us must work with us.
func (n *negotiation) revert(r diagnostics.Rejection) bool {
	if n.kind == diagnostics.KindOwnSummary || n.answerable != nil && !n.nativeCompaction() {
		return false
	}
	own, undone, blamed := n.request, n.findings, heal.Blamed(r, n.sent)
	if n.turn != nil && !n.turn.WholeFits() {
		own = n.turn.Request()
	}
	if !n.next(own, nil) {
		return false
	}
	n.reverted, n.undone, n.learnt = true, undone, nil

	// Switch off as few rules as could explain it. If those are not enough, a later turn adds more.
	narrow := func(keep func(sanitize.Finding) bool) {
		if slices.ContainsFunc(undone, keep) {
			undone = slices.DeleteFunc(slices.Clone(undone), func(f sanitize.Finding) bool { return !keep(f) })
		}
	}
	narrow(func(f sanitize.Finding) bool { return f.Item >= 0 })
	narrow(func(f sanitize.Finding) bool { return blamed != nil && f.Item == blamed.Origin })
	var off []string
	for _, repair := range tally(undone) {
		off = append(off, repair.rule)
	}
	if len(off) > 0 && n.kind == diagnostics.KindTurn {
		n.trying = &heal.Lesson{Remedy: sanitize.Remedy{Off: off}}
	}
	return true
}

// judgeLesson keeps the lesson on trial if the provider took the request, or
// moved on to another fault. So a history with more faults than a turn has
// sends is healed over the client's retries.
func (n *negotiation) judgeLesson(previous, a *answer) {
	if n.trying == nil {
		return
	}
	worked := a.rejection == nil
	if !worked && !n.reverted && n.trying.Window == 0 {
		before, now := previous.rejection, a.rejection
		worked = a.overflows() || heal.Invalid(*now) && now.Reason != diagnostics.Unknown && !sameFault(previous, a) &&
			(now.Reason != before.Reason || now.Param != before.Param || now.Field != before.Field || now.Reason == diagnostics.UnmetProviderRequirement)
	}
	if worked && a.stream != nil && a.stream.undecided() {
		n.unproven = heal.Lessons{*n.trying}
	} else if worked {
		n.learnt = append(n.learnt, *n.trying)
	}
	n.trying = nil
}

// remember stores what was learnt. Our own summary requests differ from the
// client's turns, so they teach nothing about those.
func (n *negotiation) remember(accepted bool) {
	switch {
	case n.kind == diagnostics.KindOwnSummary || n.report:
	case len(n.learnt) > 0:
		n.proxy.lessons.Learn(n.lessonScope(), n.learnt, n.rulesBackOn && accepted)
	case accepted:
		if due := n.lessons.DueForRenewal(n.request, n.findings); len(due) > 0 {
			n.proxy.lessons.Renew(n.lessonScope(), due)
		}
	}
}
