package compaction

import (
	"context"
	"errors"
	"time"
)

// claimLease is how long a claim lasts unless it is renewed.
const claimLease = 20 * time.Second

// A claim is the right, among all replicas, to compact one history.
type claim struct {
	store Store
	group string
	keys  []string // of the history's prefixes; the claim is on the last
	owner string
}

func (c claim) key() string { return c.keys[len(c.keys)-1] }

// take reports false if another owner has a claim on any of the prefixes.
func (c claim) take(ctx context.Context) (bool, error) {
	return c.store.Claim(ctx, c.group, c.keys, c.owner, claimLease)
}

// renew fails unless the claim is still held. It is called before each paid
// call and before the commit.
func (c claim) renew(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	held, err := c.store.Renew(ctx, c.group, c.key(), c.owner, claimLease)
	if err != nil {
		return StoreError
	}
	if !held {
		return ClaimLost
	}
	return nil
}

// keepRenewing renews the claim until stop is called, and calls onLost if it is
// lost. A store error is not a loss: a brief outage must not waste a paid summary.
func (c claim) keepRenewing(ctx context.Context, onLost context.CancelCauseFunc) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			sleep(ctx, claimLease/4)
			if ctx.Err() != nil {
				return
			}
			err := c.renew(ctx)
			if errors.Is(err, ClaimLost) {
				onLost(ClaimLost)
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// release ignores failure, since the claim then expires by itself.
func (c claim) release(ctx context.Context) {
	_ = c.store.Release(context.WithoutCancel(ctx), c.group, c.key(), c.owner)
}
