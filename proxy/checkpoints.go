package proxy

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/heal"
	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

const contextManagement = "context_management"

// maskPatience is how long a turn waits for a mask to be stored.
const maskPatience = 100 * time.Millisecond

// compacts reports whether new compactions may start.
func (n *negotiation) compacts() bool { return !n.route.NoCompaction && !n.report }

// applyCheckpoint finds the checkpoint of a request that holds its own history.
func (n *negotiation) applyCheckpoint(ctx context.Context) {
	if n.route.NoCompaction || n.request.HistoryOnServer() {
		return
	}
	if n.route.Profile.ContextManagement == responses.Unsupported && n.request.Get(contextManagement).Exists() {
		n.options.Remedies = append(n.options.Remedies, sanitize.Remedy{Params: []string{contextManagement}})
	}
	window := n.route.window(n.model)
	if learnt := n.lessons.Window(); learnt > 0 {
		if learnt = max(learnt, n.proxy.engine.LargestAccepted(n.scope, n.model)); window == 0 || learnt < window {
			window = learnt
		}
	}
	n.summarizer = &summarizer{caller: n.caller}
	n.turn = n.proxy.engine.Begin(ctx, n.request, compaction.Options{
		Settings: n.route.Compaction, Scope: n.scope, Window: window, Profile: n.route.Profile,
		ClientThreshold: n.servesThreshold(), SummaryModel: n.route.SummaryModel,
		Summarizer: n.summarizer, Observe: n.summarizer.observe,
	})
}

// servesThreshold reports whether context_management is kept from the provider.
func (n *negotiation) servesThreshold() bool {
	return slices.ContainsFunc(n.options.Remedies, func(r sanitize.Remedy) bool { return slices.Contains(r.Params, contextManagement) })
}

// providerManagesContext reports whether the provider is known to compact this conversation itself.
func (n *negotiation) providerManagesContext() bool {
	return n.route.Profile.ContextManagement == responses.Supported && !n.request.Get(contextManagement).IsEmpty() && !n.servesThreshold()
}

// compacted describes the checkpoint in what was sent.
func (n *negotiation) compacted() compaction.Result {
	if n.turn == nil || n.sent == n.request {
		return compaction.Result{}
	}
	return n.turn.Result()
}

func (n *negotiation) canCompact() bool {
	return n.turn != nil && n.compacts() && n.kind != diagnostics.KindInputTokens
}

// fit makes a turn that would not fit wait for a checkpoint. If none can be
// made it is sent all the same: our estimate alone refuses nothing.
func (n *negotiation) fit(ctx context.Context) error {
	if !n.canCompact() || n.providerManagesContext() {
		return nil
	}
	if n.kind == diagnostics.KindTurn {
		n.turn.Prepare(maskPatience)
	}
	if n.turn.Fits() {
		return nil
	}
	defer n.stall(time.Now())
	err := n.turn.Fit(ctx)
	if outcome, failed := errors.AsType[compaction.Outcome](err); failed && outcome != compaction.StillAtWork {
		return nil
	}
	return compactionFault(err)
}

// compactToFit heals an overflow, and reports whether there is a shorter request to send.
func (n *negotiation) compactToFit(ctx context.Context, r diagnostics.Rejection) (bool, error) {
	if !n.canCompact() {
		return false, nil
	}
	defer n.stall(time.Now())
	window, err := n.turn.Overflowed(ctx, r.Limit, r.Tokens)
	if n.next(n.mend(n.options)) {
		if window > 0 && !n.request.Has(responses.ItemReference) {
			n.trying = &heal.Lesson{Window: window, Guess: r.Limit == 0}
		}
		return true, nil
	}
	if outcome, failed := errors.AsType[compaction.Outcome](err); failed && !outcome.Passing() {
		n.uncompacted = outcome // the client gets the overflow, and can compact for itself
		return false, nil
	}
	return false, compactionFault(err)
}

func (n *negotiation) stall(since time.Time) {
	waited := time.Since(since)
	n.stalled += waited
	n.route.metrics.Stall(waited)
}

// compactionFault tells a client why the compaction that it needs has failed.
func compactionFault(err error) error {
	outcome, ok := errors.AsType[compaction.Outcome](err)
	if !ok {
		return err
	}
	fault := &relay.Fault{Status: http.StatusBadGateway, Code: "compaction_" + string(outcome), Message: "The history must be compacted, but " + outcome.Error() + "."}
	if outcome.Passing() {
		fault.Status, fault.RetryAfter = http.StatusServiceUnavailable, 5
	}
	return fault
}

// advance starts on the next checkpoint after an accepted turn, and returns
// what is left to do when the reply ends.
func (n *negotiation) advance(a *answer) sequel {
	var next sequel
	if a.stream != nil && a.stream.undecided() && !a.stream.background && !n.report {
		next = sequel{undecided: true, book: n.proxy.lessons, scope: n.lessonScope(), unproven: n.unproven, rulesBackOn: n.rulesBackOn}
	}
	if n.turn == nil || n.kind != diagnostics.KindTurn || a.rejection != nil || n.reverted || a.StatusCode != http.StatusOK {
		return next
	}
	switch {
	case n.providerManagesContext() || !n.proxy.Ready():
	case n.compacts():
		n.turn.Advance()
	case n.turn.Due():
		n.summarizer.observe(compaction.Attempt{Trigger: compaction.AtThreshold, Method: compaction.Mask, Outcome: "reported"})
	}
	next.counted = n.turn.Accepted()
	if next.undecided && n.compacts() && !n.request.Has(responses.ItemReference) {
		next.compacts, next.window = true, n.turn.WindowIfOverflowed()
	}
	return next
}
