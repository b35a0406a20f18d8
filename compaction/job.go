package compaction

import (
	"context"
	"crypto/rand"
	"errors"
	"runtime/debug"

	"github.com/turnmend/turnmend/responses"
)

// A job is one attempt at a checkpoint. It has its own copy of the history,
// and outlives the turn that started it.
type job struct {
	turn    *Turn
	trigger Trigger
	scope   string
	key     string // of the head, which forks of the history share
	from    prefix // of the checkpoint that it builds on
	bytes   int    // its share of maxJobBytes

	claim       claim
	lastBackoff backoff
	// backedOff is set if a recent failure stopped the job, which then does not count as an attempt.
	backedOff bool

	done    chan struct{} // closed once the fields below are final
	made    *checkpoint   // what it committed, or nil
	madeAt  prefix
	method  Method
	outcome Outcome
	err     error // of its work or its commit
	usage   responses.Usage
}

// run goes through claim, work and commit.
func (j *job) run() Outcome {
	ctx, cancel := context.WithTimeoutCause(j.turn.engine.ctx, maxJobTime, Unreachable)
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	if refusal := j.takeClaim(ctx); refusal != "" {
		return refusal
	}
	// Whoever held the claim before may have finished, or failed, since we last looked.
	if refusal := j.checkStillNeeded(ctx); refusal != "" {
		j.claim.release(ctx)
		return refusal
	}
	stopRenewing := j.claim.keepRenewing(ctx, abort)
	j.err = j.recovering(func() error { return j.work(ctx) })
	stopRenewing()
	if j.err == nil {
		j.claim.release(ctx)
		return Committed
	}
	outcome := outcomeOf(ctx, j.err)
	interrupted := outcome == ClaimLost || outcome == Shutdown
	if interrupted || j.backOff(ctx, outcome) == nil {
		j.claim.release(ctx)
	}
	return outcome // if the backoff was not stored, the claim holds other replicas off until it expires
}

// recovering turns a panic into the error Internal: one odd history must not end the process.
func (j *job) recovering(f func() error) (err error) {
	defer func() {
		if recover() == nil {
			return
		}
		err = Internal
		if report := j.turn.options.OnPanic; report != nil {
			report(debug.Stack())
		}
	}()
	return f()
}

// failure returns the outcome, or the Summarizer's own error if that wraps the outcome.
func (j *job) failure() error {
	if errors.Is(j.err, j.outcome) {
		return j.err
	}
	return j.outcome
}

// outcomeOf names a failure. If the context has ended, its cause comes first.
func outcomeOf(ctx context.Context, err error) Outcome {
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	if outcome, ok := errors.AsType[Outcome](err); ok {
		return outcome
	}
	if errors.Is(err, context.Canceled) {
		return Shutdown
	}
	return Rejected
}

// takeClaim returns "" once the claim is stored. If another has it, blocking
// jobs poll for it and background jobs give up.
//
// The claim is on the head. It is refused while another has one on any prefix,
// so a late job for an earlier turn does not run beside one for a later turn.
func (j *job) takeClaim(ctx context.Context) Outcome {
	t := j.turn
	keys := t.history.keysFrom(j.from.length)
	j.claim = claim{
		store: t.engine.store,
		group: checkpointGroup + t.options.Scope,
		keys:  append(keys[:len(keys):len(keys)], j.key),
		owner: rand.Text(),
	}
	for {
		if refusal := j.checkStillNeeded(ctx); refusal != "" {
			return refusal
		}
		won, err := j.claim.take(ctx)
		if err != nil {
			return outcomeOf(ctx, StoreError)
		}
		if won {
			return ""
		}
		if !j.trigger.blocks() {
			return ClaimHeld
		}
		sleep(ctx, pollEvery)
	}
}

// checkStillNeeded reads the store again. It returns why the job should stop, or "" if it should go on.
func (j *job) checkStillNeeded(ctx context.Context) Outcome {
	t := j.turn
	changed, err := t.useNewestCheckpoint(ctx)
	if err != nil {
		return outcomeOf(ctx, StoreError)
	}
	if changed {
		return ClaimHeld // another job has made the checkpoint
	}
	j.lastBackoff, err = t.loadBackoff(ctx)
	if err != nil {
		return outcomeOf(ctx, StoreError)
	}
	if j.lastBackoff.tooSoonFor(j.trigger) {
		j.backedOff = true
		return j.lastBackoff.Outcome
	}
	return ""
}

// work commits a smaller view, and calls a model only if it must.
func (j *job) work(ctx context.Context) error {
	p := newPlan(j.turn, j.turn.goal(j.trigger))
	view, method := p.withoutModel()
	j.method = method
	if method == Summary {
		text, err := j.summarize(ctx, p)
		if err != nil {
			return err
		}
		view = p.WithSummary(text)
	}
	if view.Total() >= j.turn.viewTokens {
		return NoGain
	}
	return j.commit(ctx, p, p.origin(method), view)
}
