package compaction

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// After a failure the wait doubles, up to a limit. A blocking job waits only
// after another blocking job has failed, and only long enough that a client's
// retries do not each pay for a summary.
const (
	firstBackgroundWait   = 10 * time.Second
	longestBackgroundWait = 10 * time.Minute
	firstBlockingWait     = time.Second
	longestBlockingWait   = time.Minute
)

const (
	backoffGroup   = "setbacks" // in the store, followed by a scope; the name is part of the stored format
	backoffVersion = 1
	backoffLife    = time.Hour
)

// A backoff is the stored record of the last failed attempt on a history.
type backoff struct {
	Version          int       `json:"version"`
	Outcome          Outcome   `json:"outcome"`
	At               time.Time `json:"at"`
	Failures         int       `json:"failures"`
	BlockingFailures int       `json:"urgent"`              // in a row
	NotBefore        time.Time `json:"not_before,omitzero"` // from the provider's Retry-After
}

// tooSoonFor reports whether a job with this trigger must not try yet.
func (b backoff) tooSoonFor(trigger Trigger) bool {
	if time.Now().Before(b.NotBefore) {
		return true
	}
	if trigger.blocks() {
		return b.waiting(b.BlockingFailures, firstBlockingWait, longestBlockingWait)
	}
	return b.waiting(b.Failures, firstBackgroundWait, longestBackgroundWait)
}

func (b backoff) waiting(failures int, first, longest time.Duration) bool {
	if failures <= 0 {
		return false
	}
	doublings := min(failures-1, 10)
	return time.Since(b.At) < min(first<<doublings, longest)
}

// afterFailure returns the backoff that follows one more failure.
func (b backoff) afterFailure(trigger Trigger, outcome Outcome, retryAfter time.Duration) backoff {
	next := backoff{Version: backoffVersion, Outcome: outcome, At: time.Now(), Failures: b.Failures + 1}
	if trigger.blocks() {
		next.BlockingFailures = b.BlockingFailures + 1
	}
	if retryAfter > 0 {
		next.NotBefore = next.At.Add(min(retryAfter, longestBackgroundWait))
	}
	return next
}

// backoffKeys returns the keys under which an attempt since the last checkpoint may have saved a backoff.
func (t *Turn) backoffKeys() []string {
	return append([]string{t.base.key + furtherMark}, t.history.keysFrom(t.base.length+1)...)
}

// furtherMark makes the key of a backoff for a head that ends inside the checkpoint in use.
const furtherMark = "+"

func (j *job) backoffKey() string {
	if j.from.length > 0 && j.key == j.from.withGeneration(0).key {
		return j.from.key + furtherMark
	}
	return j.key
}

// cachedBackoff returns the history's latest backoff that is in memory.
func (t *Turn) cachedBackoff() backoff {
	for _, key := range slices.Backward(t.backoffKeys()) {
		if b, ok := t.engine.backoffs.GetIfPresent(key); ok {
			return b
		}
	}
	return backoff{}
}

// loadBackoff also asks the store, where another replica may have saved a later one.
func (t *Turn) loadBackoff(ctx context.Context) (backoff, error) {
	cached := t.cachedBackoff()
	keys := t.backoffKeys()
	at, value, err := t.engine.store.Last(ctx, backoffGroup+t.options.Scope, keys)
	if err != nil || at < 0 {
		return cached, err
	}
	var stored backoff
	readable := json.Unmarshal(value, &stored) == nil
	if !readable || !stored.At.After(cached.At) {
		return cached, nil
	}
	t.engine.backoffs.Set(strings.Clone(keys[at]), stored)
	return stored, nil
}

// backOff records a failure. It is kept in memory even if the store fails.
func (j *job) backOff(ctx context.Context, outcome Outcome) error {
	engine := j.turn.engine
	b := j.lastBackoff.afterFailure(j.trigger, outcome, retryAfter(j.err))
	engine.backoffs.Set(j.backoffKey(), b)
	value, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return engine.store.Put(context.WithoutCancel(ctx), backoffGroup+j.scope, j.backoffKey(), value, backoffLife)
}
