package store

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	probeWhenUp   = time.Second
	probeWhenDown = 100 * time.Millisecond
)

// A breaker stands between callers and Redis. After one call has failed for
// want of an answer, the rest fail at once, until a probe in the background
// gets through on a new client: that leaves stale connections, masters and
// slot maps behind.
type breaker struct {
	url     *redisURL
	probe   func(context.Context, redis.UniversalClient) error
	onError func(op string, err error)
	state   atomic.Pointer[circuit]
	tripped chan struct{}
	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// A circuit has a client, or the reason why it has none.
type circuit struct {
	client redis.UniversalClient
	err    error
	calls  sync.RWMutex // read-locked by each call in flight
}

// start makes the first attempt, and fails only if waiting would not help.
func (b *breaker) start() error {
	ctx, stop := context.WithCancel(context.Background())
	c, permanent := b.connect(ctx)
	if permanent {
		stop()
		return c.err
	}
	if c.err != nil {
		b.onError(opRead, c.err)
	}
	b.stop = stop
	b.tripped = make(chan struct{}, 1)
	b.state.Store(c)
	b.stopped.Go(func() { b.watch(ctx, c) })
	return nil
}

func (b *breaker) connect(ctx context.Context) (c *circuit, permanent bool) {
	client := b.url.newClient()
	// go-redis does not interrupt a read for a cancelled context.
	defer context.AfterFunc(ctx, func() { client.Close() })()
	err := b.check(ctx, client)
	if err == nil {
		return &circuit{client: client}, false
	}
	client.Close()
	permanent, err = b.url.withHint(err)
	return &circuit{err: err}, permanent
}

func (b *breaker) check(ctx context.Context, client redis.UniversalClient) error {
	ctx, cancel := context.WithTimeout(ctx, b.url.probeTimeout())
	defer cancel()
	return b.probe(ctx, client)
}

// watch probes the server until ctx ends, and replaces a circuit that has failed.
func (b *breaker) watch(ctx context.Context, c *circuit) {
	for {
		wait := probeWhenUp
		if c.err != nil {
			wait = probeWhenDown
		}
		select {
		case <-ctx.Done():
			b.state.Store(&circuit{err: errClosed})
			c.retire()
			return
		case <-b.tripped:
		case <-time.After(wait):
		}
		if c.err == nil && b.state.Load() == c {
			if err := b.check(ctx, c.client); err != nil && ctx.Err() == nil {
				_, err = b.url.withHint(err)
				b.trip(c, err)
				b.onError(opRead, err)
			}
			continue
		}
		next, _ := b.connect(ctx)
		b.state.Store(next)
		b.stopped.Go(c.retire)
		c = next
	}
}

// retire closes the client once its calls have ended.
func (c *circuit) retire() {
	if c.client != nil {
		c.calls.Lock()
		defer c.calls.Unlock()
		c.client.Close()
	}
}

func (b *breaker) trip(c *circuit, err error) {
	if b.state.CompareAndSwap(c, &circuit{err: err}) {
		select {
		case b.tripped <- struct{}{}:
		default:
		}
	}
}

// eval runs a script, in one round trip: EVALSHA would need a second one
// after each restart or failover. Size is about how many bytes are sent.
func (b *breaker) eval(ctx context.Context, size int, script string, keys []string, args ...any) (*redis.Cmd, error) {
	c := b.state.Load()
	if c.err != nil {
		return nil, c.err
	}
	if !c.calls.TryRLock() {
		return b.eval(ctx, size, script, keys, args...) // c has just been replaced
	}
	defer c.calls.RUnlock()
	bounded, cancel := context.WithTimeout(ctx, b.url.timeout+time.Duration(size)*timePerByte)
	defer cancel()
	reply := c.client.Eval(bounded, script, keys, args...)
	if reply.Err() == nil {
		return reply, nil
	}
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done() // the socket's deadline fired just before the context's
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	_, err := b.url.withHint(reply.Err())
	// An error reply does not trip the breaker: it comes quickly, and a full server
	// can still be read. READONLY does, since it means that the master has changed.
	if _, answered := errors.AsType[redis.Error](reply.Err()); !answered || redis.IsReadOnlyError(reply.Err()) {
		b.trip(c, err)
	}
	return nil, err
}

func (b *breaker) close() error {
	b.stop()
	b.stopped.Wait()
	return nil
}
