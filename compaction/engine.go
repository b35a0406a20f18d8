// Package compaction keeps a conversation inside its model's context window
// while the client goes on sending the whole of it.
//
// A checkpoint is a short form of a history's prefix, found again by the
// prefix's content. Checkpoints are made in the background in four steps:
// claim, work, commit, use. No paid summary starts before its claim is stored,
// and no checkpoint is used before it is stored.
//
// The caller supplies a [Store] and, with each turn, a [Summarizer].
package compaction

import (
	"context"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/turnmend/turnmend/responses"
)

// A Store keeps checkpoints and claims. Groups and keys are binary strings;
// values hold conversation text, so a Store should encrypt them.
type Store interface {
	// Last returns the index and value of the last of keys that has a value, or -1.
	Last(ctx context.Context, group string, keys []string) (int, []byte, error)
	Put(ctx context.Context, group, key string, value []byte, ttl time.Duration) error
	// Add stores a value unless the key has one.
	Add(ctx context.Context, group, key string, value []byte, ttl time.Duration) (bool, error)
	// Touch extends a value's life.
	Touch(ctx context.Context, group, key string, ttl time.Duration) error
	// Claim gives owner the last of keys, unless another has a live claim on any of them.
	Claim(ctx context.Context, group string, keys []string, owner string, lease time.Duration) (bool, error)
	// Renew starts the lease again, and reports false if the claim is lost or expired.
	Renew(ctx context.Context, group, key, owner string, lease time.Duration) (bool, error)
	Release(ctx context.Context, group, key, owner string) error
}

// Settings are shares of the context window. The zero value gives the defaults.
type Settings struct {
	Start     float64  // compaction starts when the history is this large
	Target    float64  // masking stops when it is this small
	Tail      float64  // this much of the newest history stays word for word
	KeepTools []string // tools whose outputs outlast masks and summaries, up to a sixth of the window
}

// The default Settings. docs/compaction.md has the measurements behind them.
const (
	DefaultStart  = 0.5
	DefaultTarget = 0.2
	DefaultTail   = 0.08
)

// Bounds on time, and on background work.
const (
	checkpointLife = 7 * 24 * time.Hour
	maxWait        = 240 * time.Second // of a turn, for a blocking job
	maxJobTime     = 20 * time.Minute
	maxJobs        = 64
	maxJobBytes    = 256 << 20
	maxCacheBytes  = 64 << 20
)

// An Engine finds and makes checkpoints. It is safe for concurrent use.
type Engine struct {
	store Store

	checkpoints   *otter.Cache[string, *checkpoint]  // by key; all have been stored
	backoffs      *otter.Cache[string, backoff]      // by key
	conversations *otter.Cache[string, conversation] // by key and model

	ctx  context.Context // ends at Close
	stop context.CancelFunc
	work sync.WaitGroup

	mu       sync.Mutex
	jobs     map[string]*job // by the key of the job's head
	jobBytes int
	draining bool
}

// New returns an engine on a store. Close it when done.
func New(store Store) *Engine {
	e := &Engine{
		store: store,
		jobs:  map[string]*job{},
		checkpoints: otter.Must(&otter.Options[string, *checkpoint]{
			MaximumWeight:    maxCacheBytes,
			Weigher:          func(_ string, c *checkpoint) uint32 { return uint32(c.bytes) },
			ExpiryCalculator: otter.ExpiryAccessing[string, *checkpoint](time.Hour),
		}),
		backoffs:      otter.Must(&otter.Options[string, backoff]{MaximumSize: 1 << 12}),
		conversations: otter.Must(&otter.Options[string, conversation]{MaximumSize: maxConversations}),
	}
	e.ctx, e.stop = context.WithCancel(context.Background())
	return e
}

// Close starts no more work, lets work in progress finish until ctx ends, and
// then cancels it.
func (e *Engine) Close(ctx context.Context) {
	e.mu.Lock()
	e.draining = true
	e.mu.Unlock()
	unregister := context.AfterFunc(ctx, e.stop)
	defer unregister()
	e.work.Wait()
	e.stop()
	e.checkpoints.StopAllGoroutines()
}

func (e *Engine) isDraining() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.draining
}

// background runs f unless the engine is closing.
func (e *Engine) background(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.draining {
		e.work.Go(f)
	}
}

// Options describe one turn's surroundings.
type Options struct {
	Settings
	// Scope names the tenant and the upstream. It should be hard to guess.
	Scope string
	// Window is the model's context window in tokens, or 0 if it is not known.
	Window  int
	Profile responses.Profile
	// ClientThreshold makes the engine act on the compact_threshold in the
	// request's context_management, in place of the provider.
	ClientThreshold bool
	Summarizer      Summarizer
	// CheckShape refuses notes that lack the headings which were asked for. Set it
	// if the Summarizer passes the request to a model, and its reply back unread.
	CheckShape bool
	// SummaryModel writes the summaries. If it is empty, the turn's model does.
	SummaryModel string
	// Observe, if set, is told of each attempt, from any goroutine.
	Observe func(Attempt)
	// OnPanic, if set, gets the stack of a job that has panicked. Its outcome is Internal.
	OnPanic func(stack []byte)
}
