package proxy

// This file is how the send loop keeps a history inside the context window.

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/heal"
	"github.com/turnmend/turnmend/internal/relay"
	"github.com/turnmend/turnmend/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// maxMaskWait is how long a turn waits for a mask to be stored.
const maxMaskWait = 100 * time.Millisecond

// history returns the forms of the request that can be sent now.
func (t *turn) history() heal.History {
	h := heal.History{Own: t.request, Base: t.request, OwnFits: true, Unsealed: t.unsealed, Compactable: t.canCompact()}
	if t.compaction != nil {
		h.Base = t.compaction.Request()
		h.OwnFits = t.compaction.WholeFits()
	}
	return h
}

// checkpointIn describes the checkpoint in a request that was sent.
func (t *turn) checkpointIn(sent *responses.Request) compaction.Result {
	if t.compaction == nil || sent == t.request {
		return compaction.Result{}
	}
	return t.compaction.Result()
}

func (t *turn) canCompact() bool {
	return t.compaction != nil && t.mayCompact() && t.kind != diagnostics.KindInputTokens
}

// providerManagesContext reports whether the provider is known to compact this conversation itself.
func (t *turn) providerManagesContext() bool {
	asked := !t.request.Get(contextManagement).IsEmpty() && !t.session.DropsParam(contextManagement)
	return asked && t.route.Profile.ContextManagement == responses.Supported
}

// fitWindow makes a turn that would not fit wait for a checkpoint. If none can
// be made it is sent all the same: our estimate alone refuses nothing.
func (t *turn) fitWindow(ctx context.Context) error {
	if !t.canCompact() || t.providerManagesContext() {
		return nil
	}
	if t.kind == diagnostics.KindTurn {
		t.compaction.Prepare(maxMaskWait)
	}
	if t.compaction.Fits() {
		return nil
	}
	defer t.record.stalledSince(time.Now())
	err := t.compaction.Fit(ctx)
	if outcome, failed := errors.AsType[compaction.Outcome](err); failed && outcome != compaction.StillAtWork {
		return nil
	}
	return compactionFault(err)
}

// An overflowResult is how compacting after an overflow went.
type overflowResult struct {
	decision    heal.Decision
	uncompacted error // a lasting failure: the client gets the overflow, and can compact for itself
	err         error // a passing failure: the client gets it, and tries again
}

func (t *turn) compactAfterOverflow(ctx context.Context, overflow diagnostics.Rejection) overflowResult {
	defer t.record.stalledSince(time.Now())
	window, err := t.compaction.Overflowed(ctx, overflow.Limit, overflow.Tokens)
	if t.request.Has(responses.ItemReference) {
		window = 0 // we cannot see how large the history is
	}
	decision := t.session.Compacted(t.history(), window)
	if decision.SendsAgain() || err == nil {
		return overflowResult{decision: decision}
	}
	if outcome, failed := errors.AsType[compaction.Outcome](err); failed && !outcome.Passing() {
		return overflowResult{decision: decision, uncompacted: outcome}
	}
	return overflowResult{decision: heal.Decision{Action: diagnostics.Compacted}, err: compactionFault(err)}
}

// compactionFault tells a client why the compaction that it needs has failed.
func compactionFault(err error) error {
	outcome, ok := errors.AsType[compaction.Outcome](err)
	if !ok {
		return err
	}
	fault := &relay.Fault{Status: http.StatusBadGateway, Code: "compaction_" + string(outcome), Message: "The history must be compacted, but " + outcome.Error() + "."}
	if outcome.Passing() {
		fault.Status = http.StatusServiceUnavailable
		fault.RetryAfter = 5
	}
	return fault
}

// isOrdinaryTurn reports whether an accepted request says how its conversation grows.
func (t *turn) isOrdinaryTurn() bool {
	return t.compaction != nil && t.kind == diagnostics.KindTurn && !t.session.Reverted()
}

// windowGuess says what a late overflow of this turn would teach.
func (t *turn) windowGuess() heal.WindowGuess {
	if !t.isOrdinaryTurn() || !t.mayCompact() || t.request.Has(responses.ItemReference) {
		return heal.WindowGuess{}
	}
	return heal.WindowGuess{Teaches: true, Tokens: t.compaction.WindowIfOverflowed()}
}

// prepareNextCheckpoint starts background work after an accepted turn, and has
// the provider's count of it correct our estimate.
func (t *turn) prepareNextCheckpoint(answer *reply.Reply) {
	if !t.isOrdinaryTurn() || answer.Status != http.StatusOK {
		return
	}
	counted := t.compaction.Accepted()
	answer.OnEnd(func(end reply.End) { counted(end.Usage.Input) })
	if t.providerManagesContext() || !t.proxy.Ready() {
		return
	}
	if t.mayCompact() {
		t.compaction.Advance()
	} else if t.compaction.Due() {
		t.summarizer().observe(compaction.Attempt{Trigger: compaction.AtThreshold, Method: compaction.Mask, Outcome: outcomeReported})
	}
}
