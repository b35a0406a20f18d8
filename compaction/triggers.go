package compaction

import (
	"cmp"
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
	return g.window > 0 && t.size() >= g.start && newPlan(t, g).worthwhile()
}

// Advance starts work on the next checkpoint, if one is due, and returns at
// once. Call it when the provider has accepted the request, so that a summary
// finds the history in the provider's cache. The channel closes when that work
// has ended, and is nil if none was started.
func (t *Turn) Advance() <-chan struct{} {
	if !t.mayStart() {
		return nil
	}
	return t.startJob(AtThreshold).done
}

func (t *Turn) mayStart() bool {
	return t.Due() && t.runningJob() == nil && !t.cachedBackoff().tooSoonFor(AtThreshold)
}

// Prepare makes the next checkpoint now, if one is due that needs no model. A
// turn that uses it at once saves writing its new items to the provider's cache
// twice. If patience runs out first, the work goes on for a later turn.
func (t *Turn) Prepare(patience time.Duration) {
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
func (t *Turn) Fits() bool { return t.window() == 0 || t.size() <= t.window() }

// Fit waits for a checkpoint that makes the request fit. Its error is an
// Outcome or the context's. Only the provider knows for sure what fits, so
// after an Outcome the request is still worth sending.
func (t *Turn) Fit(ctx context.Context) error {
	_, err := t.await(ctx, AtOverflow, t.Fits)
	return err
}

// WindowIfOverflowed returns the window to remember should the provider find the
// request too long and state no limit, or 0 if the turn was given a better one.
func (t *Turn) WindowIfOverflowed() int {
	guess := t.guessWindow(t.size())
	// With no count to go by, a known window is more likely right than our estimate.
	if guess == t.window() || t.window() > 0 && !t.estimator.hasUsage() {
		return 0
	}
	return int(guess)
}

// guessWindow returns a window a little under a size that overflowed. It is at
// least the largest accepted input, unless the known window is smaller still.
func (t *Turn) guessWindow(overflowing countedTokens) countedTokens {
	guess := max(overflowing*9/10, t.estimator.largestAccepted, 1)
	return min(guess, cmp.Or(t.window(), guess))
}

// Overflowed tells the turn that the provider found its request too long, with
// the window and the size if the provider stated them, and waits as Fit does.
// It returns the window to remember, or 0.
func (t *Turn) Overflowed(ctx context.Context, window, size int) (learnt int, _ error) {
	learnt = cmp.Or(window, t.WindowIfOverflowed())
	counted := cmp.Or(countedTokens(size), t.size())
	t.options.Window = cmp.Or(learnt, int(t.guessWindow(counted)))
	// Whatever the numbers say, the request did not fit: our estimate was low, or
	// the reply needs the rest. So take it to be at least 5% over the window.
	counted = max(counted, t.window()+t.window()/20+1)
	t.estimator = t.estimator.afterOverflow(t.requestSize(), counted)
	return learnt, t.Fit(ctx)
}

// Compact returns a short form of the whole history, for a client that asked
// for one, and the tokens spent on it. If a checkpoint has made the history
// short already, it returns at once.
func (t *Turn) Compact(ctx context.Context) ([]*responses.Item, responses.Usage, error) {
	usage, err := t.await(ctx, ByClient, func() bool {
		if t.base.length == 0 {
			return false
		}
		return t.size() < t.goal(AtThreshold).start || t.base.length == len(t.history.items) && t.Fits()
	})
	if err != nil && !errors.Is(err, NoGain) {
		return nil, usage, err
	}
	if usage == (responses.Usage{}) {
		usage.Input = int(max(t.size(), 1)) // clients treat a reply with no usage as a failure
	}
	return slices.Concat(t.history.lead, itemsOf(t.view)), usage, nil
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
		if j.made != nil && j.madeAt.length >= t.base.length {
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
