package compaction

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// The store's groups, each followed by a scope.
const (
	checkpointGroup = "checkpoints"
	setbackGroup    = "setbacks"
)

// A job is one attempt at a checkpoint. It has its own copy of the history,
// and outlives the turn that started it.
type job struct {
	turn    *Turn
	trigger Trigger
	owner   string
	key     string // of the whole history; the claim is on it
	from    prefix // of the checkpoint that it builds on
	// heldBack: an earlier failure is too recent, so this is no new attempt.
	heldBack bool

	done chan struct{} // closed once the fields below are final
	// The checkpoint that it committed, if any.
	made    *checkpoint
	madeAt  prefix
	method  Method
	outcome Outcome
	usage   responses.Usage
}

// running returns the job in this process that works on a prefix of the history, or nil.
func (t *Turn) running() *job {
	t.engine.mu.Lock()
	defer t.engine.mu.Unlock()
	return t.runningLocked()
}

func (t *Turn) runningLocked() *job {
	for _, key := range t.history.keysFrom(t.base.length) {
		if j := t.engine.jobs[key]; j != nil {
			return j
		}
	}
	return nil
}

// start returns a job that is under way, or one that has failed already.
func (t *Turn) start(trigger Trigger) *job {
	e, bytes := t.engine, t.request.Size()+t.request.IndexSize()
	j := &job{trigger: trigger, owner: rand.Text(), key: strings.Clone(t.history.whole().key), method: Summary, done: make(chan struct{})}
	if j.outcome = t.admit(j, bytes); j.outcome != "" {
		t.observe(Attempt{trigger, j.method, j.outcome})
		close(j.done)
		return j
	}
	// The copy is made here, while the caller's request is still good.
	request, err := t.request.Clone()
	options, anchor, facts := t.options, t.anchor, t.facts
	go func() {
		defer e.work.Done()
		if j.outcome = NoGain; err == nil {
			j.turn = e.newTurn(request, options)
			j.turn.anchor, j.turn.facts = anchor, facts
			if j.outcome = j.run(); !j.heldBack {
				j.turn.observe(Attempt{trigger, j.method, j.outcome})
			}
		}
		e.mu.Lock()
		delete(e.jobs, j.key)
		e.jobBytes -= bytes
		e.mu.Unlock()
		close(j.done)
	}()
	return j
}

// admit registers a job, or says why not. A quarter of the room is kept for turns that wait.
func (t *Turn) admit(j *job, bytes int) Outcome {
	e, quarters := t.engine, 4
	if j.trigger == AtThreshold {
		quarters = 3
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.draining:
		return Shutdown
	case t.runningLocked() != nil:
		return ClaimHeld
	case len(e.jobs) >= maxJobs*quarters/4, len(e.jobs) > 0 && e.jobBytes+bytes > maxJobBytes*quarters/4:
		return Busy
	}
	j.from = t.base
	j.from.key = strings.Clone(j.from.key)
	e.jobs[j.key], e.jobBytes = j, e.jobBytes+bytes
	e.work.Add(1)
	return ""
}

func (t *Turn) observe(attempt Attempt) {
	if t.options.Observe != nil {
		t.options.Observe(attempt)
	}
}

// run goes through claim, work and commit.
func (j *job) run() (outcome Outcome) {
	defer func() {
		if recover() != nil { // one odd history must not end the process
			outcome = Internal
		}
	}()
	t := j.turn
	ctx, cancel := context.WithTimeoutCause(t.engine.ctx, maxJobTime, Unreachable)
	defer cancel()
	ctx, lose := context.WithCancelCause(ctx)
	defer lose(nil)

	if outcome := j.claim(ctx); outcome != "" {
		return outcome
	}
	keepClaim := false
	defer func() {
		if !keepClaim {
			_ = t.engine.store.Release(context.WithoutCancel(ctx), checkpointGroup+t.options.Scope, j.key, j.owner) // or it expires
		}
	}()
	// Whoever held the claim before may have finished, or failed, since we last looked.
	last, outcome := j.lookAgain(ctx)
	if outcome != "" {
		return outcome
	}
	stopRenewing := j.keepRenewing(ctx, lose)
	pieces, err := j.work(ctx)
	stopRenewing()
	if err == nil {
		err = j.commit(ctx, pieces)
	}
	if err == nil {
		return Committed
	}
	if outcome = outcomeOf(ctx, err); outcome != ClaimLost && outcome != Shutdown {
		// If the failure cannot be stored, the claim holds others off in its place.
		keepClaim = !j.recordSetback(ctx, last, outcome)
	}
	return outcome
}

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

// claim returns "" once the claim is stored. A job that a turn waits for waits its turn.
func (j *job) claim(ctx context.Context) Outcome {
	t := j.turn
	for {
		if _, outcome := j.lookAgain(ctx); outcome != "" {
			return outcome
		}
		won, err := t.engine.store.Claim(ctx, checkpointGroup+t.options.Scope, t.history.keysFrom(t.base.length), j.owner, t.engine.lease)
		switch {
		case err != nil:
			return outcomeOf(ctx, StoreError)
		case won:
			return ""
		case j.trigger == AtThreshold:
			return ClaimHeld
		}
		sleep(ctx, pollEvery)
	}
}

// lookAgain returns the last setback, and "" if the work is still wanted.
func (j *job) lookAgain(ctx context.Context) (setback, Outcome) {
	t := j.turn
	if _, err := t.lookUp(ctx); err != nil {
		return setback{}, outcomeOf(ctx, StoreError)
	}
	if t.base != j.from {
		return setback{}, ClaimHeld // another has done it
	}
	last, err := t.lastSetback(ctx)
	switch {
	case err != nil:
		return last, outcomeOf(ctx, StoreError)
	case last.holds(j.trigger):
		j.heldBack = true
		return last, last.Outcome
	case t.nextPlace().rank == ranks, !newPlan(t, t.goal(j.trigger)).worthwhile():
		return last, NoGain
	}
	return last, ""
}

// stillOurs renews the claim. It is called before each paid call and before the commit.
func (j *job) stillOurs(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	held, err := j.turn.engine.store.Renew(ctx, checkpointGroup+j.turn.options.Scope, j.key, j.owner, j.turn.engine.lease)
	switch {
	case err != nil:
		return StoreError
	case !held:
		return ClaimLost
	}
	return nil
}

// keepRenewing rides out a store that is briefly down: a summary that is paid
// for is given up only when its claim is known to be lost.
func (j *job) keepRenewing(ctx context.Context, lose context.CancelCauseFunc) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for sleep(ctx, j.turn.engine.lease/4); ctx.Err() == nil; sleep(ctx, j.turn.engine.lease/4) {
			if errors.Is(j.stillOurs(ctx), ClaimLost) {
				lose(ClaimLost)
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

func (j *job) work(ctx context.Context) ([]piece, error) {
	p := newPlan(j.turn, j.turn.goal(j.trigger))
	pieces, method := p.withoutModel()
	if j.method = method; method == Summary {
		text, err := j.summarize(ctx, p)
		if err != nil {
			return nil, err
		}
		pieces = p.withSummary(text)
	}
	if total(pieces) >= j.turn.viewed {
		return nil, NoGain
	}
	return pieces, nil
}

// nextPlace returns where a new checkpoint goes. It is keyed on all that its
// maker saw, so that a fork never inherits an abandoned future.
func (t *Turn) nextPlace() prefix {
	at := t.history.whole()
	if at.length == t.base.length {
		return t.base.next()
	}
	at.key = strings.Clone(at.key)
	return at
}

func (j *job) commit(ctx context.Context, pieces []piece) error {
	t := j.turn
	at := t.nextPlace()
	value := encodeCheckpoint(j.method, pieces)
	made, err := decodeCheckpoint(value, at.length)
	if err != nil {
		return NoGain
	}
	if err := j.stillOurs(ctx); err != nil {
		return err
	}
	added, err := t.engine.store.Add(ctx, checkpointGroup+t.options.Scope, at.key, value, checkpointLife)
	switch {
	case err != nil:
		return StoreError
	case !added:
		return ClaimLost
	}
	t.engine.checkpoints.Set(at.key, made)
	j.made, j.madeAt = made, at
	return nil
}
