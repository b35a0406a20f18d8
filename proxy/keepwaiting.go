package proxy

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/sanitize"
)

// The pauses between the tries of a turn that meets an overload.
const (
	firstPause   = time.Second
	longestPause = 30 * time.Second
)

// An overloadWait is one turn's patience with a provider that is too busy for it.
type overloadWait struct {
	turn    turn    // as it was before its first try
	next    handler // makes a try
	left    time.Duration
	began   time.Time // at the first overload
	pause   time.Duration
	retries bool // the last try met an overload, and another is to follow
}

// takes reports whether a rejection is to be waited out. That is an overload
// which no client retries: one inside a 200, or a 400. 429 and 5xx stay the client's.
func (w *overloadWait) takes(answer *reply.Reply) bool {
	if w == nil {
		return false
	}
	clientRetries := answer.Status == http.StatusTooManyRequests || answer.Status >= http.StatusInternalServerError
	if clientRetries || !answer.Retriable || !answer.Rejection.Overload() {
		return false
	}
	if w.began.IsZero() {
		w.began = time.Now()
	}
	w.retries = time.Since(w.began) < w.left
	return w.retries
}

func (w *overloadWait) sleep(ctx context.Context) error {
	w.pause = min(max(2*w.pause, firstPause), longestPause)
	jittered := max(w.pause/2+rand.N(w.pause), firstPause)
	select {
	case <-time.After(min(jittered, longestPause, w.left-time.Since(w.began))):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// waitOutOverload tries a turn again while its provider is overloaded, until the client leaves.
func waitOutOverload(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	limit := cmp.Or(t.route.OverloadWait, DefaultOverloadWait)
	if limit < 0 || !t.may.edit {
		return next(ctx, t)
	}
	wait := &overloadWait{turn: t, next: next, left: limit}
	t.origin.overload = wait
	answer, err := next(ctx, t)
	if !wait.retries {
		return answer, err
	}
	return t.keepingAlive(ctx, func(ctx context.Context, _ turn) (*reply.Reply, error) { return wait.tryAgain(ctx) })
}

// tryAgain goes on until a try meets no overload, or the time is up. Its caller keeps the stream alive.
func (w *overloadWait) tryAgain(ctx context.Context) (answer *reply.Reply, err error) {
	t := w.turn
	t.origin.overload = w
	t.origin.firstTry = nil
	t.origin.keptAlive = true
	for w.retries && err == nil {
		w.retries = false
		if err = w.sleep(ctx); err == nil {
			answer, err = w.next(ctx, t)
		}
	}
	t.route.metrics.OverloadWaited(err == nil && answer.Rejection == nil)
	return answer, err
}

// holdIfNearWindow keeps a stream alive whose reply may be held until its count is known.
func holdIfNearWindow(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	if t.origin.keptAlive || t.compaction == nil || !t.compaction.MayBeCut() || !t.judgesCounts() {
		return next(ctx, t)
	}
	if t.origin.overload == nil {
		return t.keepingAlive(ctx, next)
	}
	wait := *t.origin.overload // the stage that waits may be gone when the reply comes
	t.origin.overload = &wait
	return t.keepingAlive(ctx, func(ctx context.Context, t turn) (*reply.Reply, error) {
		answer, err := next(ctx, t)
		if wait.retries {
			return wait.tryAgain(ctx)
		}
		return answer, err
	})
}

// keepingAlive runs the rest of a turn, which may take minutes. It may then return before that has ended.
func (t turn) keepingAlive(ctx context.Context, rest handler) (*reply.Reply, error) {
	t.origin.firstTry = nil // the stage that asked first may be gone when the answer comes
	t.origin.held = nil
	work := func(ctx context.Context) (*reply.Reply, error) { return rest(ctx, t) }
	if !t.request.Get("stream").IsTrue() {
		return work(ctx)
	}
	return reply.Later(ctx, t.model, sanitize.FromCodex(t.request, t.clientHeader), t.detached(work))
}
