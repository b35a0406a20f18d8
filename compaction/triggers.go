package compaction

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/turnmend/turnmend/responses"
)

// Due reports whether the history has grown enough for a cut that pays for
// the prompt cache that it breaks.
func (t *Turn) Due() bool {
	g := t.goal(AtThreshold)
	grown := g.window > 0 && t.size() >= g.start
	return grown && len(t.history.items) > 1 && newPlan(t, g).worthwhile()
}

// Advance starts work on the next checkpoint, if one is due, and returns at
// once. Call it when the provider has accepted the request, so that a summary
// finds the history in the provider's cache. The channel closes when that work
// has ended, and is nil if none was started. See also [Turn.Continues].
func (t *Turn) Advance() <-chan struct{} {
	if !t.mayStart() {
		return nil
	}
	return t.startJob(AtThreshold).done
}

func (t *Turn) mayStart() bool {
	if t.base.isStopgap() || !t.Due() {
		return false
	}
	return t.runningJob() == nil && !t.cachedBackoff().tooSoonFor(AtThreshold)
}

// Prepare makes the next checkpoint now, if one is due that needs no model. A
// turn that uses it at once saves writing its new items to the provider's cache
// twice. If patience runs out first, the work goes on for a later turn.
//
// A turn that does not fit while a summary is being written is masked, if that spares it the wait.
func (t *Turn) Prepare(patience time.Duration) {
	if !t.Fits() && t.runningJob() != nil {
		newPlan(t, t.goal(AtOverflow)).useStopgap()
		return
	}
	if !t.mayStart() {
		return
	}
	_, method := newPlan(t, t.goal(AtThreshold)).withoutModel()
	if method != Mask {
		return
	}
	j := t.startJob(AtThreshold)
	select {
	case <-j.done:
		if j.made != nil {
			t.use(j.madeAt, j.made)
		}
	case <-time.After(patience):
	}
}

// Fits reports whether the request is thought to fit the window.
func (t *Turn) Fits() bool {
	return (t.window() == 0 || t.size() <= t.window()) && !t.mustHideFiles()
}

// Fills reports whether the request is thought to take up a share of a known window.
func (t *Turn) Fills(share float64) bool {
	return t.window() > 0 && float64(t.size()) >= share*float64(t.window())
}

// Fit waits for a checkpoint that makes the request fit. Its error is an
// Outcome or the context's. Only the provider knows for sure what fits, so
// after an Outcome the request is still worth sending.
func (t *Turn) Fit(ctx context.Context) error {
	_, err := t.await(ctx, AtOverflow, t.Fits)
	return err
}

// Compact returns a short form of the whole history, for a client that asked
// for one, and the tokens spent on it. If a checkpoint has made the history
// short already, it returns at once.
func (t *Turn) Compact(ctx context.Context) ([]*responses.Item, responses.Usage, error) {
	t.clientAsked = true
	_, _ = t.useNewestCheckpoint(ctx) // a job reports a store that is down
	usage, err := t.await(ctx, ByClient, func() bool {
		if t.checkpoint == nil {
			return false
		}
		isShort := t.size() < t.goal(AtThreshold).start
		madeForThis := t.checkpoint.madeFrom >= len(t.history.items) && t.Fits()
		return isShort || madeForThis
	})
	if err != nil && !errors.Is(err, NoGain) {
		return nil, usage, err
	}
	if usage == (responses.Usage{}) {
		usage.Input = int(max(t.size(), 1)) // clients treat a reply with no usage as a failure
	}
	return slices.Concat(t.history.lead, t.view.Items()), usage, nil
}

// await moves to newer checkpoints until done reports true. It waits for a job that
// is running, or else starts one. Only the failure of a job that it started is an error.
func (t *Turn) await(ctx context.Context, trigger Trigger, done func() bool) (usage responses.Usage, _ error) {
	limited, cancel := context.WithTimeoutCause(ctx, maxWait, StillAtWork)
	defer cancel()
	for !done() {
		if len(t.history.items) < 2 {
			return usage, NoGain
		}
		j := t.runningJob()
		startedHere := j == nil
		if startedHere {
			j = t.startJob(trigger)
		}
		select {
		case <-j.done:
		case <-limited.Done():
			return usage, context.Cause(limited)
		}
		if startedHere {
			usage = usage.Plus(j.usage)
		}
		if startedHere && j.made != nil {
			t.use(j.madeAt, j.made)
			continue
		}
		changed, _ := t.useNewestCheckpoint(limited) // if the store is down, the next job reports it
		if changed || !startedHere {
			continue
		}
		if j.outcome != Busy && j.outcome != ClaimHeld {
			return usage, j.failure()
		}
		sleep(limited, pollEvery)
	}
	return usage, nil
}

// pollEvery is how often a blocked turn or job checks whether it can go on.
const pollEvery = 200 * time.Millisecond

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
