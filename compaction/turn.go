package compaction

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A Turn is one request's view of the engine. It serves one goroutine.
type Turn struct {
	engine          *Engine
	options         Options
	request         *responses.Request
	model           string
	history         history
	clientThreshold countedTokens // from context_management; 0 for none
	estimator       estimator

	base   prefix // of the checkpoint in use; zero for none
	method Method
	view   []sizedItem // what is forwarded for history.items

	fixedTokens   estimatedTokens // instructions and tools, which are never compacted
	historyTokens estimatedTokens // history.items
	viewTokens    estimatedTokens
}

// Begin finds the checkpoint for a request, with at most one read of the
// store. If that fails, the turn goes on with what is in memory. The request
// must hold its whole history: see [responses.Request.HistoryOnServer].
func (e *Engine) Begin(ctx context.Context, request *responses.Request, options Options) *Turn {
	t := e.newTurn(request, options)
	_, _ = t.useNewestCheckpoint(ctx) // the store reports its own failures
	lastUsage := e.usages.ofConversation(t.history.keys, t.model)
	t.estimator = newEstimator(lastUsage, e.usages.ofModel(options.Scope+t.model), request.Has(responses.ItemReference))
	return t
}

func (e *Engine) newTurn(request *responses.Request, options Options) *Turn {
	options.Start = cmp.Or(options.Start, DefaultStart)
	options.Target = cmp.Or(options.Target, DefaultTarget)
	options.Tail = cmp.Or(options.Tail, DefaultTail)
	t := &Turn{engine: e, options: options, request: request, history: newHistory(options.Scope, request)}
	t.model = request.Get("model").Str()
	t.model = t.model[:min(len(t.model), 256)]
	t.view = wholeView(t.history.items)
	t.fixedTokens = estimateFixed(request, t.history.lead)
	t.historyTokens = total(t.view)
	t.viewTokens = t.historyTokens
	for setting := range request.Get("context_management").All() {
		if options.ClientThreshold && setting.Get("type").Str() == "compaction" {
			t.clientThreshold = countedTokens(max(setting.Get("compact_threshold").Int(), 0))
		}
	}
	return t
}

// useNewestCheckpoint looks in memory, and then in the store for one that is
// newer still. It reports whether the turn has changed checkpoints.
func (t *Turn) useNewestCheckpoint(ctx context.Context) (changed bool, err error) {
	if len(t.history.items) < 2 {
		return false, nil
	}
	before := t.base
	places := t.history.newerThan(t.base)
	for _, place := range slices.Backward(places) {
		if c, ok := t.engine.checkpoints.GetIfPresent(place.key); ok {
			t.use(place, c)
			places = t.history.newerThan(t.base)
			break
		}
	}
	err = t.useStored(ctx, places)
	return t.base != before, err
}

// useStored uses the checkpoint at the last of places that has one in the store.
// One that cannot be decoded is ignored.
func (t *Turn) useStored(ctx context.Context, places []prefix) error {
	keys := make([]string, len(places))
	for at := range places {
		keys[at] = places[at].key
	}
	engine := t.engine
	group := checkpointGroup + t.options.Scope
	at, value, err := engine.store.Last(ctx, group, keys)
	if err != nil || at < 0 {
		return err
	}
	if c, err := decodeCheckpoint(value, places[at].length); err == nil {
		key := strings.Clone(keys[at])
		engine.checkpoints.Set(key, c)
		engine.background(func() { _ = engine.store.Touch(engine.ctx, group, key, checkpointLife) })
		t.use(places[at], c)
	}
	return nil
}

func (t *Turn) use(base prefix, c *checkpoint) {
	t.base = base
	t.method = c.method
	t.view = checkpointView(t.history.items, c, base.length, t.view)
	t.viewTokens = total(t.view)
}

// nextPlace returns where a new checkpoint goes. Its key covers the whole
// history that it was made from, so a fork from an earlier point does not get
// notes about steps that it never took.
func (t *Turn) nextPlace() prefix {
	place := t.history.whole()
	if place.length == t.base.length {
		return t.base.nextGeneration()
	}
	place.key = strings.Clone(place.key)
	return place
}

// Request returns the request to forward: the one that was given, if no checkpoint applies.
func (t *Turn) Request() *responses.Request {
	if t.base.length == 0 {
		return t.request
	}
	return t.request.WithItems(slices.Concat(t.history.lead, itemsOf(t.view), t.history.trigger))
}

// A Result describes the checkpoint in use. Its sizes are estimates, in tokens.
type Result struct {
	Method        Method // of the latest cut; empty if no checkpoint applies
	Before, After int
}

// Result describes what Request returns.
func (t *Turn) Result() Result {
	return Result{Method: t.method, Before: int(t.wholeSize()), After: int(t.size())}
}

// WholeFits reports whether the history could go with no checkpoint.
func (t *Turn) WholeFits() bool { return t.window() == 0 || t.wholeSize() <= t.window() }

func (t *Turn) requestSize() requestSize {
	return requestSize{checkpoint: t.base.key, estimated: t.fixedTokens + t.viewTokens}
}

// size predicts the provider's count of the forwarded request.
func (t *Turn) size() countedTokens { return t.estimator.predict(t.requestSize()) }

// wholeSize predicts its count of the request with no checkpoint.
func (t *Turn) wholeSize() countedTokens {
	return t.size() + t.estimator.toCounted(t.historyTokens-t.viewTokens)
}

// window returns the model's window, or 0.
func (t *Turn) window() countedTokens { return countedTokens(t.options.Window) }

// Accepted tells the turn that the provider took its request, and returns the
// function to call with the provider's count of input tokens. That function
// does not hold on to the request.
func (t *Turn) Accepted() func(inputTokens int) {
	if len(t.history.items) == 0 {
		return func(int) {}
	}
	usages := t.engine.usages
	window := t.window()
	historyKey := t.history.whole().key + t.model
	modelKey := t.options.Scope + t.model
	sent := t.requestSize()
	sent.checkpoint = strings.Clone(sent.checkpoint)
	return func(inputTokens int) {
		counted := countedTokens(inputTokens)
		// A count far over the window sums several passes of the provider's own tools.
		if counted <= 0 || window > 0 && counted > window+window/2 {
			return
		}
		usages.record(historyKey, modelKey, requestUsage{sent, counted})
	}
}

// LargestAccepted returns the largest input that the provider is known to have
// taken for this scope and model. No learnt window should be smaller.
func (e *Engine) LargestAccepted(scope, model string) int {
	return int(e.usages.ofModel(scope + model).largestAccepted)
}
