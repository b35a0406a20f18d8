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
	"github.com/turnmend/turnmend/internal/window"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// How long a turn waits for a mask to be stored. One that is near the window waits longer: sent
// whole, its usage would make a client such as Codex summarise for itself, which costs far more.
const (
	maxMaskWait           = 100 * time.Millisecond
	maxMaskWaitNearWindow = 2 * time.Second
	nearWindow            = 2.0 / 3
)

func (s *sender) maskWait() time.Duration {
	if s.compaction.Fills(nearWindow) {
		return maxMaskWaitNearWindow
	}
	return maxMaskWait
}

// providerManagesContext reports whether the provider is known to compact this conversation itself.
func (s *sender) providerManagesContext() bool {
	asked := !s.request.Get(contextManagement).IsEmpty() && !s.session.DropsParam(contextManagement)
	return asked && s.route.Profile.ContextManagement == responses.Supported
}

// fitWindow makes a turn that would not fit wait for a checkpoint. If none can
// be made it is sent all the same, since only the provider knows for sure what
// fits. The exception is a server that would answer from a part of it.
func (s *sender) fitWindow(ctx context.Context) error {
	if !s.canCompact() || s.providerManagesContext() {
		return nil
	}
	if s.kind == diagnostics.KindTurn {
		s.compaction.Prepare(s.maskWait())
	}
	// A published limit may be out of date, so the provider decides.
	isGuess := s.window.InForce().Source == window.Published && !s.compaction.HasOverflowed()
	if isGuess || s.compaction.Fits() {
		return nil
	}
	defer s.record.stalledSince(time.Now())
	err := s.compaction.Fit(ctx)
	outcome, failed := errors.AsType[compaction.Outcome](err)
	truncates := s.route.Profile.Has(responses.TruncatesSilently)
	if failed && truncates && !outcome.Passing() {
		return s.ownOverflow("This server would silently drop a part of it, and " + outcome.Error() + ".")
	}
	if failed && !truncates && outcome != compaction.StillAtWork {
		return nil
	}
	return compactionFault(err)
}

// ownOverflow returns the error that makes a client compact for itself.
func (s *sender) ownOverflow(why string) error {
	s.record.refusedAs(rejection.ContextLengthExceeded)
	return apierror.ContextLengthExceeded.With(why)
}

// A compacted is how a change of checkpoint after a rejection went.
type compacted struct {
	decision    heal.Decision
	uncompacted error // a lasting failure: the client gets the overflow, and can compact for itself
	err         error // a passing failure: the client gets it, and tries again
}

func (s *sender) compactAfterOverflow(ctx context.Context, overflow rejection.Rejection) compacted {
	defer s.record.stalledSince(time.Now())
	tokens := overflow.InputTokens(s.session.Next().Request)
	shown, err := s.compaction.Overflowed(ctx, overflow.Limit, tokens)
	s.windowReport().overflowed(overflow, shown)
	return compactedWith(s.session.Compacted(s.history()), err)
}

// replaceCheckpoint gives up a checkpoint that the provider has rejected.
func (s *sender) replaceCheckpoint(ctx context.Context) compacted {
	if !s.compaction.WholeFits() {
		defer s.record.stalledSince(time.Now())
	}
	err := s.compaction.GiveUp(ctx)
	return compactedWith(s.session.Replaced(s.history()), err)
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
func (s *sender) prepareNextCheckpoint(answer *reply.Reply) {
	if s.compaction == nil || s.kind != diagnostics.KindTurn || answer.Status != http.StatusOK {
		return
	}
	s.windowReport().follow(answer, s.sent)
	if s.compaction.Result().Method != "" {
		metrics := s.route.metrics
		answer.OnEnd(func(end reply.End) { metrics.DroppedReasoning(end.DroppedReasoning) })
	}
	if s.providerManagesContext() || !s.proxy.Ready() {
		return
	}
	if !s.may.compact && s.compaction.Due() {
		s.summarizer().observe(compaction.Attempt{Trigger: compaction.AtThreshold, Method: compaction.Mask, Outcome: outcomeReported})
	}
	if s.may.compact && s.compaction.Continues() {
		s.compaction.Advance()
	}
}
