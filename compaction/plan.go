package compaction

import (
	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/internal/window"
)

// assumedWindow sizes a compaction that a client asks for when no window is known.
const assumedWindow = window.Assumed

// A goal is what a compaction aims for.
type goal struct {
	trigger Trigger
	// window is the model's, or the smaller one that the client's threshold
	// implies. It is 0 if there is nothing to aim for.
	window countedTokens
	start  countedTokens // the size at which compaction is due
}

func (t *Turn) goal(trigger Trigger) goal {
	window := t.window()
	implied := countedTokens(float64(t.clientThreshold) / t.options.Start)
	if implied > 0 && (window == 0 || implied < window) {
		window = implied
	}
	if window == 0 && trigger == ByClient {
		window = max(assumedWindow, t.size())
	}
	return goal{trigger: trigger, window: window, start: countedTokens(float64(window) * t.options.Start)}
}

// A plan is the cut of one turn's view, within what its provider has shown that it takes.
type plan struct {
	*cut.Plan
	turn   *Turn
	goal   goal
	window cut.Window // the goal's
}

func newPlan(t *Turn, g goal) *plan {
	window := t.estimator().toEstimated(g.window, t.fixedTokens+t.viewTokens)
	aim := cut.Goal{
		Reason: g.trigger.reason(), Window: window, Fixed: t.fixedTokens,
		Start: t.options.Start, Target: t.options.Target, Tail: t.options.Tail, KeepTools: t.options.KeepTools,
	}
	if t.window() > 0 {
		aim.Limit = resized(window, g.window, t.window())
	}
	return &plan{Plan: cut.NewPlan(t.whole, t.view, aim), turn: t, goal: g, window: window}
}

// worthwhile reports whether the goal can be met at best, and at a price that pays.
func (p *plan) worthwhile() bool {
	if p.turn.mustHideFiles() {
		return true
	}
	if p.turn.avoids(summarised) {
		_, method := p.withoutModel()
		return method != Summary
	}
	return p.Worthwhile()
}

// withoutModel returns a view that needs no summary, or else the method Summary.
func (p *plan) withoutModel() (cut.View, Method) {
	t := p.turn
	if t.mustHideFiles() {
		return t.view.WithoutFiles(t.isSuspectFile), Trim
	}
	if t.avoids(p.origin(Mask).form) {
		return nil, Summary
	}
	view, method := p.WithoutModel()
	return view, Method(method)
}

// stopgapShare is how much of the window a stopgap may fill. The rest is for the error of our estimate.
const stopgapShare = 0.95

// useStopgap masks the turn's history for this turn alone, if it then fits. The
// mask is not stored: a later turn would prefer it to the summary that is on its way.
func (p *plan) useStopgap() {
	t := p.turn
	o := p.origin(Mask)
	if t.mustHideFiles() || t.avoids(o.form) {
		return
	}
	c, at, err := p.checkpointOf(o, p.Masked())
	if err != nil {
		return
	}
	masked := *t
	masked.use(at.stopgap(), c)
	if float64(masked.size()) <= stopgapShare*float64(t.window()) {
		*t = masked
	}
}

// headPrefix returns the part of the history that the head stands for, and at least that of the checkpoint in use.
func (p *plan) headPrefix() prefix {
	t := p.turn
	if len(p.Head) == 0 {
		return t.history.whole()
	}
	return t.history.prefixesFrom(max(len(t.history.items)-len(p.Tail), t.base.length))[0]
}

// origin says what the plan's checkpoint is made by, and for. It holds no more
// than the checkpoint that it builds on, so it takes on that one's window and summary.
func (p *plan) origin(method Method) origin {
	t := p.turn
	o := origin{method: method, form: masked, window: t.goal(AtThreshold).window, model: hashOfModel(t.model), madeFrom: len(t.history.items)}
	if base := t.checkpoint; base != nil && base.window > 0 {
		o.window = min(o.window, base.window)
	}
	if t.checkpoint != nil && method == Mask {
		o.builtOn = len(t.checkpoint.entries)
	}
	if t.conversation.window.Unmeasured() {
		o.window = 0 // it is for a request whose size we could not tell
	}
	if method == Summary || p.HasSummary() {
		o.form = summarised
	}
	return o
}
