package compaction

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/turnmend/turnmend/responses"
)

// A job is one attempt at a checkpoint. It has its own copy of the history,
// and outlives the turn that started it.
type job struct {
	turn    *Turn
	trigger Trigger
	key     string // of the whole history
	from    prefix // of the checkpoint that it builds on
	bytes   int    // its share of maxJobBytes
	claim   claim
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
func (j *job) run() (outcome Outcome) {
	defer func() {
		if recover() != nil { // one odd history must not end the process
			outcome = Internal
		}
	}()
	ctx, cancel := context.WithTimeoutCause(j.turn.engine.ctx, maxJobTime, Unreachable)
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	outcome = j.takeClaim(ctx)
	if outcome != "" {
		return outcome
	}
	keepClaim := false
	defer func() {
		if !keepClaim {
			j.claim.release(ctx)
		}
	}()
	// Whoever held the claim before may have finished, or failed, since we last looked.
	lastBackoff, outcome := j.checkStillNeeded(ctx)
	if outcome != "" {
		return outcome
	}
	stopRenewing := j.claim.keepRenewing(ctx, abort)
	view, err := j.work(ctx)
	stopRenewing()
	if err == nil {
		err = j.commit(ctx, view)
	}
	if err == nil {
		return Committed
	}
	j.err = err
	outcome = outcomeOf(ctx, err)
	if outcome == ClaimLost || outcome == Shutdown {
		return outcome
	}
	err = j.turn.saveBackoff(ctx, lastBackoff.afterFailure(j.trigger, outcome))
	// If the backoff cannot be stored, the claim holds other replicas off until it expires.
	keepClaim = err != nil
	return outcome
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
func (j *job) takeClaim(ctx context.Context) Outcome {
	t := j.turn
	j.claim = claim{
		store: t.engine.store,
		group: checkpointGroup + t.options.Scope,
		keys:  t.history.keysFrom(j.from.length),
		owner: rand.Text(),
	}
	for {
		_, outcome := j.checkStillNeeded(ctx)
		if outcome != "" {
			return outcome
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

// checkStillNeeded reads the store again. It returns the history's backoff, and
// why the job should stop, or "" if it should go on.
func (j *job) checkStillNeeded(ctx context.Context) (backoff, Outcome) {
	t := j.turn
	_, err := t.useNewestCheckpoint(ctx)
	if err != nil {
		return backoff{}, outcomeOf(ctx, StoreError)
	}
	if t.base != j.from {
		return backoff{}, ClaimHeld // another job has made the checkpoint
	}
	last, err := t.loadBackoff(ctx)
	if err != nil {
		return last, outcomeOf(ctx, StoreError)
	}
	if last.tooSoonFor(j.trigger) {
		j.backedOff = true
		return last, last.Outcome
	}
	if t.nextPlace().generation == maxGenerations || !newPlan(t, t.goal(j.trigger)).worthwhile() {
		return last, NoGain
	}
	return last, ""
}

// work returns a smaller view, and calls a model only if it must.
func (j *job) work(ctx context.Context) ([]sizedItem, error) {
	p := newPlan(j.turn, j.turn.goal(j.trigger))
	view, method := p.withoutModel()
	j.method = method
	if method == Summary {
		text, err := j.summarize(ctx, p)
		if err != nil {
			return nil, err
		}
		view = p.withSummary(text)
	}
	if total(view) >= j.turn.viewTokens {
		return nil, NoGain
	}
	return view, nil
}

// commit stores a view as a checkpoint, and only then lets this process use it.
func (j *job) commit(ctx context.Context, view []sizedItem) error {
	t := j.turn
	place := t.nextPlace()
	value := encodeCheckpoint(j.method, view)
	made, err := decodeCheckpoint(value, place.length)
	if err != nil {
		return NoGain
	}
	if err := j.claim.renew(ctx); err != nil {
		return err
	}
	added, err := t.engine.store.Add(ctx, checkpointGroup+t.options.Scope, place.key, value, checkpointLife)
	if err != nil {
		return StoreError
	}
	if !added {
		return ClaimLost
	}
	t.engine.checkpoints.Set(place.key, made)
	j.made = made
	j.madeAt = place
	return nil
}
