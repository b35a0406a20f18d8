package compaction

import (
	"context"
	"encoding/json"
	"strings"
	"time"
)

// After a failure the wait doubles, up to a limit. A turn that cannot go on
// without a checkpoint is held back only by another such turn's failure, and
// only briefly: enough that a client's retries do not each pay for a summary.
const (
	firstWait, longestWait             = 10 * time.Second, 10 * time.Minute
	firstUrgentWait, longestUrgentWait = time.Second, time.Minute
	setbackLife                        = time.Hour
)

// A setback is the stored outcome of the last failed attempt on a history.
type setback struct {
	Version  int       `json:"version"`
	Outcome  Outcome   `json:"outcome"`
	At       time.Time `json:"at"`
	Failures int       `json:"failures"`
	Urgent   int       `json:"urgent"` // failures in a row that a turn waited for
}

// holds reports whether it is too early for another attempt.
func (s setback) holds(trigger Trigger) bool {
	failures, first, longest := s.Failures, firstWait, longestWait
	if trigger != AtThreshold {
		failures, first, longest = s.Urgent, firstUrgentWait, longestUrgentWait
	}
	return failures > 0 && time.Since(s.At) < min(first<<min(failures-1, 10), longest)
}

// setbackKeys returns where attempts since the last checkpoint would have put theirs.
func (t *Turn) setbackKeys() []string {
	if keys := t.history.keysFrom(t.base.length + 1); len(keys) > 0 {
		return keys
	}
	return []string{t.nextPlace().key}
}

// knownSetback returns the latest setback of the history that is in memory.
func (t *Turn) knownSetback() setback {
	keys := t.setbackKeys()
	for at := len(keys) - 1; at >= 0; at-- {
		if s, ok := t.engine.setbacks.GetIfPresent(keys[at]); ok {
			return s
		}
	}
	return setback{}
}

func (t *Turn) backingOff() bool { return t.knownSetback().holds(AtThreshold) }

// lastSetback asks the store too, for those of other replicas.
func (t *Turn) lastSetback(ctx context.Context) (setback, error) {
	known, keys := t.knownSetback(), t.setbackKeys()
	at, value, err := t.engine.store.Last(ctx, setbackGroup+t.options.Scope, keys)
	var stored setback
	if at < 0 || err != nil || json.Unmarshal(value, &stored) != nil || !stored.At.After(known.At) {
		return known, err
	}
	t.engine.setbacks.Set(strings.Clone(keys[at]), stored)
	return stored, nil
}

// recordSetback reports whether the failure was stored.
func (j *job) recordSetback(ctx context.Context, last setback, outcome Outcome) bool {
	t := j.turn
	next := setback{Version: 1, Outcome: outcome, At: time.Now(), Failures: last.Failures + 1}
	if j.trigger != AtThreshold {
		next.Urgent = last.Urgent + 1
	}
	key := t.nextPlace().key
	t.engine.setbacks.Set(key, next)
	value, err := json.Marshal(next)
	return err == nil && t.engine.store.Put(context.WithoutCancel(ctx), setbackGroup+t.options.Scope, key, value, setbackLife) == nil
}
