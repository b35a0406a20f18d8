package compaction

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/turnmend/turnmend/compaction/internal/cut"
)

// commitRetryEvery is how often a paid summary is offered to a store that is down.
const commitRetryEvery = time.Second

// commit stores a view as a checkpoint, and only then lets this process use it.
// A summary has been paid for, so it is offered again for as long as its claim can hold.
func (j *job) commit(ctx context.Context, from *plan, o origin, view cut.View) error {
	c, p, err := from.checkpointOf(o, view)
	if err != nil {
		return NoGain
	}
	deadline := time.Now().Add(claimLease)
	for {
		err := j.store(ctx, p, c)
		worthRetrying := errors.Is(err, StoreError) && o.method == Summary
		if !worthRetrying || time.Now().After(deadline) {
			return err
		}
		sleep(ctx, commitRetryEvery)
	}
}

// store adds a checkpoint as the next generation at a prefix.
func (j *job) store(ctx context.Context, p prefix, c *checkpoint) error {
	t := j.turn
	if err := j.claim.renew(ctx); err != nil {
		return err
	}
	_, place := t.engine.generationsAt(p)
	for ; place.generation < maxGenerations; place = place.withGeneration(place.generation + 1) {
		place.key = strings.Clone(place.key)
		added, err := t.engine.store.Add(ctx, checkpointGroup+t.options.Scope, place.key, place.secret.lock(c.stored), checkpointLife)
		if err != nil {
			return StoreError
		}
		if added {
			c.refreshed.Store(time.Now().Unix())
			t.engine.checkpoints.Set(place.key, c)
			j.made = c
			j.madeAt = place
			return nil
		}
		// The place has one that the turn passed over. It must be in memory for a look-up to go on to ours.
		if _, err := t.loadLast(ctx, []prefix{place}); err != nil {
			return StoreError
		}
	}
	return NoGain
}

// checkpointOf returns a view as a checkpoint, and the shortest prefix that holds all that the
// view has changed. The checkpoint is keyed on that prefix alone, so forks that differ only later share it.
func (p *plan) checkpointOf(o origin, view cut.View) (*checkpoint, prefix, error) {
	t := p.turn
	items := len(t.history.items)
	unchanged := 0 // at the end of both
	for unchanged < min(len(view), items) && view[len(view)-1-unchanged].Index == items-1-unchanged {
		unchanged++
	}
	at := t.history.prefixesFrom(max(items-unchanged, t.base.length))[0]
	covering := view[:len(view)-(items-at.length)]
	c, err := decodeCheckpoint(encodeCheckpoint(o, covering), at.length)
	return c, at, err
}
