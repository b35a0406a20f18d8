package compaction

import (
	"context"
	"slices"
	"strings"
	"time"
)

const (
	// maxReads bounds a look-up that keeps finding checkpoints which it cannot use.
	maxReads = 8
	// refreshEvery is how often a checkpoint in use is renewed in the store.
	refreshEvery = time.Minute
)

// useNewestCheckpoint looks in memory, and then in the store for one that is
// newer still. It reports whether the turn has changed checkpoints.
func (t *Turn) useNewestCheckpoint(ctx context.Context) (changed bool, err error) {
	if t.base.isStopgap() {
		t.useWhole()
	}
	if !t.mayNeedCheckpoint() {
		return false, nil
	}
	before := t.base
	unknown := t.useCached()
	for reads := 0; reads < maxReads && len(unknown) > 0; reads++ {
		var found bool
		found, err = t.loadLast(ctx, unknown)
		if !found {
			break
		}
		unknown = t.useCached()
	}
	if t.checkpoint != nil {
		t.refresh()
	}
	return t.base != before, err
}

// mayNeedCheckpoint saves most turns a read: a history below the start goes whole.
func (t *Turn) mayNeedCheckpoint() bool {
	if len(t.history.items) < 2 {
		return false
	}
	neededBefore := t.conversation.window.HasOverflowed() || t.conversation.checkpoint != ""
	return t.clientAsked || neededBefore || t.wholeSize() >= t.goal(AtThreshold).start
}

// useCached uses the newest checkpoint in memory that suits the turn. It returns
// the places where the store could hold a newer one, oldest first.
func (t *Turn) useCached() (unknown []prefix) {
	for _, p := range slices.Backward(t.history.prefixesFrom(t.base.length)) {
		cached, free := t.engine.generationsAt(p)
		if free.generation < maxGenerations {
			unknown = append(unknown, free)
		}
		if t.useLatestSuitable(p, cached) {
			break
		}
	}
	slices.Reverse(unknown)
	return unknown
}

func (t *Turn) useLatestSuitable(p prefix, generations []*checkpoint) bool {
	for generation, c := range slices.Backward(generations) {
		place := p.withGeneration(generation)
		if place == t.base {
			return true
		}
		if t.suits(place, c) {
			t.use(place, c)
			return true
		}
	}
	return false
}

// generationsAt returns the checkpoints in memory for a prefix, oldest first,
// and the place of the next.
func (e *Engine) generationsAt(p prefix) (cached []*checkpoint, free prefix) {
	for p = p.withGeneration(0); p.generation < maxGenerations; p = p.withGeneration(p.generation + 1) {
		c, ok := e.checkpoints.GetIfPresent(p.key)
		if !ok {
			break
		}
		cached = append(cached, c)
	}
	return cached, p
}

// suits reports whether the turn should use a checkpoint. It is an optimisation,
// never a commitment: a turn uses one only if it needs one.
func (t *Turn) suits(place prefix, c *checkpoint) bool {
	if c.form == unreadable || t.avoids(c.form) {
		return false
	}
	// A request that ends where a checkpoint's head does needs its last step word for word.
	if place.length == len(t.history.items) && c.madeFrom > place.length {
		return false
	}
	g := t.goal(AtThreshold)
	sameModel := c.model == hashOfModel(t.model)
	if sameModel && t.conversation.window.HasOverflowed() {
		return true
	}
	if sameModel && t.clientAsked {
		return c.window == 0 || 2*c.window >= g.window
	}
	// A new count may put the history just under the start again. Going back would miss the provider's cache.
	needed := t.wholeSize() >= g.start || place.key == t.conversation.checkpoint
	switch {
	case c.form == released:
		return needed
	case g.window == 0: // the window that it was made for is the best that we know
		return sameModel && c.window > 0
	}
	return needed && 2*c.window >= g.window
}

// loadLast reads the last of places that has a checkpoint into memory.
func (t *Turn) loadLast(ctx context.Context, places []prefix) (found bool, _ error) {
	keys := make([]string, len(places))
	for at := range places {
		keys[at] = places[at].key
	}
	at, value, err := t.engine.store.Last(ctx, checkpointGroup+t.options.Scope, keys)
	if err != nil || at < 0 {
		return false, err
	}
	c, err := openCheckpoint(value, places[at])
	if err != nil || c.hidesTask() {
		c = &checkpoint{origin: origin{form: unreadable}, bytes: 256} // remembered, so that it is not read again
	}
	t.engine.checkpoints.Set(strings.Clone(keys[at]), c)
	return true, nil
}

// refresh keeps the checkpoint in use from expiring or being evicted, and puts
// it back if the store has lost it. Earlier generations lead a look-up to it, so
// they are kept too.
func (t *Turn) refresh() {
	last := t.checkpoint.refreshed.Load()
	now := time.Now().Unix()
	if now-last < int64(refreshEvery.Seconds()) || !t.checkpoint.refreshed.CompareAndSwap(last, now) {
		return
	}
	engine := t.engine
	group := checkpointGroup + t.options.Scope
	secret := t.base.secret
	generations, _ := engine.generationsAt(t.base)
	for generation, c := range generations {
		key := strings.Clone(t.base.withGeneration(generation).key)
		engine.background(func() {
			// The store reports its own failures, and the next refresh tries again.
			_ = engine.store.Touch(engine.ctx, group, key, checkpointLife)
			if last > 0 && c.stored != nil { // it was not read from the store just now
				_, _ = engine.store.Add(engine.ctx, group, key, secret.lock(c.stored), checkpointLife)
			}
		})
	}
}
