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
	Tail      float64  // so much of the newest history stays word for word
	KeepTools []string // tools whose outputs are never masked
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
	defaultLease   = 20 * time.Second
	defaultMaxWait = 240 * time.Second
	maxJobTime     = 20 * time.Minute
	maxJobs        = 64
	maxJobBytes    = 256 << 20
	maxCacheBytes  = 64 << 20
)

// An Engine finds and makes checkpoints. It is safe for concurrent use.
type Engine struct {
	store          Store
	lease, maxWait time.Duration

	checkpoints *otter.Cache[string, *checkpoint] // by key; all are in the store, and never change
	anchors     *otter.Cache[string, anchor]      // by key and model
	models      *otter.Cache[string, modelFacts]  // by scope and model
	setbacks    *otter.Cache[string, setback]     // by key

	ctx  context.Context // ends at Close
	stop context.CancelFunc
	work sync.WaitGroup

	mu       sync.Mutex
	jobs     map[string]*job // by the key of the history that each has
	jobBytes int
	draining bool
}

// New returns an engine on a store. Close it when done.
func New(store Store) *Engine {
	e := &Engine{
		store: store, lease: defaultLease, maxWait: defaultMaxWait, jobs: map[string]*job{},
		checkpoints: otter.Must(&otter.Options[string, *checkpoint]{
			MaximumWeight: maxCacheBytes,
			Weigher:       func(_ string, c *checkpoint) uint32 { return uint32(c.bytes) },
			// Reading one from the store again is what keeps it alive there.
			ExpiryCalculator: otter.ExpiryWriting[string, *checkpoint](time.Hour),
		}),
		anchors:  otter.Must(&otter.Options[string, anchor]{MaximumSize: 1 << 16}),
		models:   otter.Must(&otter.Options[string, modelFacts]{MaximumSize: 1 << 14}),
		setbacks: otter.Must(&otter.Options[string, setback]{MaximumSize: 1 << 12}),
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
	defer context.AfterFunc(ctx, e.stop)()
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
	// ClientThreshold: the request's context_management is ours to serve.
	ClientThreshold bool
	Summarizer      Summarizer
	// SummaryModel writes the summaries. If it is empty, the turn's model does.
	SummaryModel string
	// Observe, if set, is told of each attempt, from any goroutine.
	Observe func(Attempt)
}

// An Attempt is one try at making a checkpoint.
type Attempt struct {
	Trigger Trigger
	Method  Method
	Outcome Outcome
}

// A Trigger is why a compaction was tried.
type Trigger string

// The triggers.
const (
	AtThreshold Trigger = "threshold" // the history has grown; no turn waits
	AtOverflow  Trigger = "overflow"  // the history does not fit; a turn waits
	ByClient    Trigger = "client"    // the client asked, and waits
)

// A Method is how a history was made shorter.
type Method string

// The methods, cheapest first.
const (
	Mask    Method = "mask"    // old tool text became stubs
	Summary Method = "summary" // a model summarised the old part
	Trim    Method = "trim"    // the newest tool outputs were cut in the middle
)

// An Outcome is how an attempt ended. Each but Committed is also an error.
type Outcome string

// The outcomes.
const (
	Committed   Outcome = "committed"
	NoGain      Outcome = "no_gain"
	ClaimHeld   Outcome = "claim_held"
	ClaimLost   Outcome = "claim_lost"
	StoreError  Outcome = "store_error"
	Busy        Outcome = "busy"
	Shutdown    Outcome = "shutdown"
	Empty       Outcome = "empty"
	Incomplete  Outcome = "incomplete"
	ToolCall    Outcome = "tool_call"
	Rejected    Outcome = "rejected"
	Unreachable Outcome = "unreachable"
	Internal    Outcome = "internal"
	StillAtWork Outcome = "still_at_work" // a turn stopped waiting; the attempt goes on
)

var outcomeMeanings = map[Outcome]string{
	NoGain:      "nothing more can be taken out of the history",
	ClaimHeld:   "another replica is compacting this history",
	ClaimLost:   "the claim on this history was lost",
	StoreError:  "the store cannot be reached",
	Busy:        "too many histories are being compacted",
	Shutdown:    "turnmend is shutting down",
	Empty:       "the model's summary was empty",
	Incomplete:  "the model's summary was cut short",
	ToolCall:    "the model called a tool in place of writing a summary",
	Rejected:    "the provider rejected the summary request",
	Unreachable: "the provider was not available for the summary request",
	Internal:    "turnmend failed on this history",
	StillAtWork: "the summary is still being written",
}

func (o Outcome) Error() string { return outcomeMeanings[o] }

// Passing reports whether trying again soon may end otherwise.
func (o Outcome) Passing() bool {
	switch o {
	case NoGain, Empty, Incomplete, ToolCall, Rejected, Internal:
		return false
	}
	return true
}
