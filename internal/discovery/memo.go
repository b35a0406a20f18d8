package discovery

import (
	"context"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
)

const (
	maxCachedModels = 1 << 18
	entryWeight     = 16 // in models
)

// A memo holds the newest look-up for each key.
type memo[T any] struct {
	ctx      context.Context // of the look-ups, which outlive the turns that begin them
	starting *sync.Mutex
	flights  *otter.Cache[string, *flight[T]]
}

// A lookUp returns an answer, given the last one, and how long it holds.
type lookUp[T any] func(ctx context.Context, last T) (T, time.Duration)

// A flight is one look-up. It does not change: when it lands, another takes its place.
type flight[T any] struct {
	value  T             // while it is under way, the last answer
	lapses time.Time     // when value is to be asked for again
	usable time.Time     // until when value serves while that is done
	began  time.Time     // zero once it has landed
	landed chan struct{} // is closed once answer is set
	answer *T
}

type urgency struct {
	wait   time.Duration
	afresh bool // an answer from before the question will not do
}

func newMemo[T any](ctx context.Context, size func(T) int) memo[T] {
	return memo[T]{ctx: ctx, starting: new(sync.Mutex), flights: otter.Must(&otter.Options[string, *flight[T]]{
		MaximumWeight: maxCachedModels,
		Weigher:       func(_ string, f *flight[T]) uint32 { return uint32(entryWeight + size(f.value)) }, //nolint:gosec // lists are bounded
	})}
}

func (m memo[T]) peek(key string) (value T) {
	if f, ok := m.flights.GetIfPresent(key); ok {
		return f.value
	}
	return value
}

func (m memo[T]) get(ctx context.Context, key string, how urgency, prepare func() lookUp[T]) T {
	now := time.Now()
	if f, ok := m.flights.GetIfPresent(key); ok && !how.afresh && now.Before(f.lapses) {
		return f.value
	}
	f := m.join(key, prepare)
	if !how.afresh && now.Before(f.usable) {
		return f.value
	}
	select {
	case <-f.landed:
		return *f.answer
	case <-time.After(time.Until(f.began.Add(how.wait))):
	case <-ctx.Done():
	}
	return f.value
}

// join returns the look-up that is under way, and starts one if none is.
func (m memo[T]) join(key string, prepare func() lookUp[T]) *flight[T] {
	m.starting.Lock()
	defer m.starting.Unlock()
	f := &flight[T]{began: time.Now(), landed: make(chan struct{}), answer: new(T)}
	if last, ok := m.flights.GetIfPresent(key); ok {
		if !last.began.IsZero() {
			return last
		}
		f.value = last.value
		f.usable = last.usable
	}
	m.flights.Set(key, f)
	ask := prepare()
	go func() {
		defer close(f.landed)
		value, life := ask(m.ctx, f.value)
		*f.answer = value
		now := time.Now()
		m.flights.Set(key, &flight[T]{value: value, lapses: now.Add(life), usable: now.Add(2 * life)})
	}()
	return f
}
