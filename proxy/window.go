package proxy

// This file is how the send loop keeps a history inside the context window.

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/reply"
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

func (t *turn) mayCompact() bool { return !t.route.NoCompaction && !t.report && !t.skip.compaction }

func (t *turn) canCompact() bool {
	return t.compaction != nil && t.mayCompact() && t.kind != diagnostics.KindInputTokens
}

// providerManagesContext reports whether the provider is known to compact this conversation itself.
func (t *turn) providerManagesContext() bool {
	asked := !t.request.Get(contextManagement).IsEmpty() && !t.session.DropsParam(contextManagement)
	return asked && t.route.Profile.ContextManagement == responses.Supported
}

// fitWindow makes a turn that would not fit wait for a checkpoint. If none can
// be made it is sent all the same, since only the provider knows for sure what
// fits. The exception is a server that would answer from a part of it.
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
	outcome, failed := errors.AsType[compaction.Outcome](err)
	truncates := t.route.Profile.Has(responses.TruncatesSilently)
	if failed && truncates && !outcome.Passing() {
		return t.ownOverflow("This server would silently drop a part of it, and " + outcome.Error() + ".")
	}
	if failed && !truncates && outcome != compaction.StillAtWork {
		return nil
	}
	return compactionFault(err)
}

// ownOverflow returns the error that makes a client compact for itself.
func (t *turn) ownOverflow(why string) error {
	t.record.refusedAs(rejection.ContextLengthExceeded)
	return apierror.ContextLengthExceeded.With(why)
}

// A compacted is how a change of checkpoint after a rejection went.
type compacted struct {
	decision    heal.Decision
	uncompacted error // a lasting failure: the client gets the overflow, and can compact for itself
	err         error // a passing failure: the client gets it, and tries again
}

func (t *turn) compactAfterOverflow(ctx context.Context, overflow rejection.Rejection) compacted {
	defer t.record.stalledSince(time.Now())
	tokens := heal.InputTokens(overflow, t.session.Next().Request)
	shown, err := t.compaction.Overflowed(ctx, overflow.Limit, tokens)
	t.windowReport().overflowed(overflow, shown)
	return compactedWith(t.session.Compacted(t.history()), err)
}

// replaceCheckpoint gives up a checkpoint that the provider has rejected.
func (t *turn) replaceCheckpoint(ctx context.Context) compacted {
	if !t.compaction.WholeFits() {
		defer t.record.stalledSince(time.Now())
	}
	err := t.compaction.GiveUp(ctx)
	return compactedWith(t.session.Replaced(t.history()), err)
}

func compactedWith(decision heal.Decision, err error) compacted {
	if decision.SendsAgain() || err == nil {
		return compacted{decision: decision}
	}
	if outcome, failed := errors.AsType[compaction.Outcome](err); failed && !outcome.Passing() {
		return compacted{decision: decision, uncompacted: outcome}
	}
	return compacted{decision: heal.Decision{Action: diagnostics.Compacted}, err: compactionFault(err)}
}

// compactionFault tells a client why the compaction that it needs has failed.
func compactionFault(err error) error {
	outcome, ok := errors.AsType[compaction.Outcome](err)
	if !ok {
		return err
	}
	if own, known := apierror.Lookup("compaction_" + string(outcome)); known {
		return own
	}
	return apierror.CompactionInternal
}

// prepareNextCheckpoint starts background work after an accepted turn, and has
// the reply's end correct what we know of the conversation.
func (t *turn) prepareNextCheckpoint(answer *reply.Reply) {
	if t.compaction == nil || t.kind != diagnostics.KindTurn || answer.Status != http.StatusOK {
		return
	}
	t.windowReport().follow(answer, t.compaction.Sent())
	if t.providerManagesContext() || !t.proxy.Ready() {
		return
	}
	if !t.mayCompact() && t.compaction.Due() {
		t.summarizer().observe(compaction.Attempt{Trigger: compaction.AtThreshold, Method: compaction.Mask, Outcome: outcomeReported})
	}
	if t.mayCompact() && t.compaction.Continues() {
		t.compaction.Advance()
	}
}
