package cut

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// Shares of the window that are not settings.
const (
	// overflowTarget is what a history that did not fit is brought under.
	overflowTarget = 0.85
	// maxBlockingTail bounds a blocking job's tail, unless its last step alone is larger.
	maxBlockingTail = 0.3

	summaryShare = 0.04
	ledgerShare  = 0.015
	// smallSummaryShare is for a window in which summaryShare would hold only a few sentences.
	smallSummaryShare = 0.125
)

// Bounds on those shares.
const (
	minSummaryTokens   Tokens = 150
	smallSummaryTokens Tokens = 400
	maxSummaryTokens   Tokens = 4000
	maxLedgerTokens    Tokens = 6000
)

// A Reason is why a history is cut.
type Reason int

// The reasons. For all but the first, a turn waits for the cut.
const (
	Grown      Reason = iota // the history has reached the start
	Overflowed               // it does not fit
	Asked                    // the client asked for a summary
)

func (r Reason) blocks() bool { return r != Grown }

// A Method is how a view is made shorter.
type Method string

// The methods.
const (
	Mask    Method = "mask"
	Summary Method = "summary"
	Trim    Method = "trim"
)

// A Goal is what a cut aims for.
type Goal struct {
	Reason Reason
	Window Window // of which the shares are taken
	// Limit is the model's own window, which may be larger. It is 0 if it is not known.
	Limit Window
	Fixed Tokens // the instructions and tools, which no cut changes

	// A history is cut at the share Start, down to Target, and its newest Tail stays.
	Start, Target, Tail float64
	KeepTools           []string // tools whose outputs outlast masks and summaries
}

// A Plan splits a view into a head, which is made shorter, and a tail, which
// stays word for word.
type Plan struct {
	Head, Tail View

	goal        Goal
	whole, view View
	cuts        []int // where the view may be cut, up to the tail

	currentTurn int    // the index in the view after the user's last message
	spared      []pair // of the head, what a mask leaves whole
	rereads     []pair // and what it leaves because the model has asked for it again
	kept        View   // of the head, what stays beside a summary
	ledgerSize  Tokens
}

// NewPlan plans the cut of a view, which stands for a whole history.
func NewPlan(whole, view View, goal Goal) *Plan {
	p := planFor(whole, view, goal)
	if goal.Reason != Overflowed || !p.trimsTail() {
		return p
	}
	// Steps that the model has read give way before the one that it has not.
	goal.Tail = 0
	return planFor(whole, view, goal)
}

// trimsTail reports whether an overflow's cut would have to shorten the tail's outputs.
func (p *Plan) trimsTail() bool {
	_, method := p.WithoutModel()
	return method == Trim || method == Summary && p.kept.Total() > p.roomWithin(overflowTarget)
}

func planFor(whole, view View, goal Goal) *Plan {
	p := &Plan{goal: goal, whole: whole, view: view}
	p.cuts = p.cutsUpToTail()
	tailStart := p.cuts[len(p.cuts)-1]
	p.Head = withShownTextFixed(view[:tailStart], whole)
	p.Tail = view[tailStart:]
	p.currentTurn = currentTurnStart(view)
	p.ledgerSize = min(goal.Window.Share(ledgerShare), maxLedgerTokens)
	pairs, wholePairs := pairsIn(view), pairsIn(whole)
	p.rereads = p.rereadPairs(pairs, wholePairs)
	p.spared = p.sparedPairs(pairs, wholePairs)
	p.kept, p.ledgerSize = p.keep()
	return p
}

// cutsUpToTail returns the view's cut points, ending with the start of the tail.
// The tail grows a step at a time until it is long enough. A blocking job must
// free something, so it stops sooner if the tail would be large or the whole view.
// It always holds the outputs that the model has not read, with their calls.
func (p *Plan) cutsUpToTail() []int {
	view := p.view
	wanted := p.goal.Window.Share(p.goal.Tail)
	if p.goal.Reason == Asked {
		wanted = min(wanted, p.view.Total()/10)
	}
	cuts := cutPoints(view)
	chosen := 0
	tailStart := len(view)
	var tailTokens Tokens
	unread := firstUnread(view)
	for at := len(cuts) - 1; at >= 0; at-- {
		longer := tailTokens + view[cuts[at]:tailStart].Total()
		tooLong := longer > p.goal.Window.Share(maxBlockingTail) || cuts[at] == 0
		holdsNewestStep := tailTokens > 0 && tailStart <= unread
		enough := tailTokens >= wanted || p.goal.Reason.blocks() && tooLong
		if holdsNewestStep && enough {
			break
		}
		chosen = at
		tailStart = cuts[at]
		tailTokens = longer
	}
	if chosen > 1 && isShortRequest(view[cuts[chosen-1]:cuts[chosen]]) {
		chosen--
	}
	return cuts[:chosen+1]
}

// isShortRequest reports whether a step is one short message of the user's. It belongs with the tail that
// answers it. At the end of the head, a model would take it for the open task, and write its notes on that.
func isShortRequest(step View) bool { return len(step) == 1 && isShortTask(step[0]) }

// SummaryTokens returns how long a summary should be.
func (p *Plan) SummaryTokens() Tokens {
	inSmallWindow := min(p.goal.Window.Share(smallSummaryShare), smallSummaryTokens)
	return min(max(p.goal.Window.Share(summaryShare), inSmallWindow, minSummaryTokens), maxSummaryTokens)
}

// roomWithin returns what a share of the window leaves for items that stay beside a summary.
func (p *Plan) roomWithin(share float64) Tokens {
	return p.goal.Window.Share(share) - p.goal.Fixed - p.Tail.Total() - p.SummaryTokens() - p.ledgerSize
}

// Freeable returns the most that a summary could take out.
func (p *Plan) Freeable() Tokens { return p.Head.Total() - p.kept.Total() }

// smallestTail returns the tail's size with its outputs trimmed as far as they go.
func (p *Plan) smallestTail() Tokens { return trim(p.Tail, 0).Total() }

// Worthwhile reports whether the goal can be met at best, and at a price that pays.
func (p *Plan) Worthwhile() bool {
	switch p.goal.Reason {
	case Grown:
		return p.methodForGrowth(p.maskToTarget()) != ""
	case Overflowed:
		return p.goal.Fixed+p.kept.Total()+p.smallestTail() < p.goal.Window.Share(1)
	}
	return p.Freeable() > 0
}

// WithoutModel returns a view that needs no summary, or else the method Summary.
func (p *Plan) WithoutModel() (View, Method) {
	if p.goal.Reason == Asked {
		return nil, Summary
	}
	head := p.maskToTarget()
	if p.goal.Reason == Grown {
		if p.methodForGrowth(head) == Mask {
			return slices.Concat(head, p.Tail), Mask
		}
		return nil, Summary
	}
	tailRoom := p.goal.Window.Share(overflowTarget) - p.goal.Fixed - head.Total()
	if p.Tail.Total() <= tailRoom {
		return slices.Concat(head, p.Tail), Mask
	}
	// If a summary would free little more, it is the tail that does not fit.
	summaryFrees := head.Total() - p.kept.Total()
	if summaryFrees < p.goal.Window.Share(minGain) && p.smallestTail() < p.Tail.Total() {
		return slices.Concat(head, trim(p.Tail, tailRoom)), Trim
	}
	return nil, Summary
}

// Masked returns the view with its head masked, whatever that frees.
func (p *Plan) Masked() View { return slices.Concat(p.maskToTarget(), p.Tail) }

// WithSummary returns the view in which a summary stands for the head.
func (p *Plan) WithSummary(summary string) View {
	covered := p.whole[:max(len(p.whole)-len(p.Tail), 0)].Items()
	head := slices.Clip(p.kept)
	if reasoning := p.reasoningForSummary(); reasoning != nil {
		head = append(head, Synthetic(reasoning))
	}
	head = append(head, Synthetic(SummaryMessage(summary+ledger(covered, p.ledgerSize.bytes()))))
	if !p.goal.Reason.blocks() || p.goal.Limit <= 0 {
		return append(head, p.Tail...)
	}
	// The tail is trimmed only to fit the model's window, which may be larger than the goal's.
	target := p.goal.Limit.Share(overflowTarget)
	return append(head, trim(p.Tail, target-p.goal.Fixed-head.Total())...)
}

// reasoningForSummary returns a stand-in if the summary is a message of the current
// turn, for a provider that wants reasoning before each. Otherwise it returns nil.
func (p *Plan) reasoningForSummary() *responses.Item {
	if p.currentTurn > len(p.Head) {
		return nil
	}
	for _, s := range p.view[p.currentTurn:] {
		if needsStandIn(s.Item) {
			return standInFor(s.Item)
		}
	}
	return nil
}
