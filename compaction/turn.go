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
	engine  *Engine
	options Options
	request *responses.Request
	model   string
	history history

	base   prefix // of the checkpoint in use; zero for none
	method Method
	view   []piece // what is forwarded for history.items

	// Guesses, in tokens.
	fixed, whole, viewed int
	anchor               anchor
	facts                modelFacts
	threshold            int // from context_management; 0 for none
}

// A piece is an item of a view.
type piece struct {
	entry
	tokens int
}

// Begin finds the checkpoint for a request, with at most one read of the
// store. If that fails, the turn goes on with what is in memory. The request
// must hold its whole history: see [responses.Request.HistoryOnServer].
func (e *Engine) Begin(ctx context.Context, request *responses.Request, options Options) *Turn {
	t := e.newTurn(request, options)
	_, _ = t.lookUp(ctx) // the store reports its own failures
	t.findAnchor()
	return t
}

func (e *Engine) newTurn(request *responses.Request, options Options) *Turn {
	options.Start = cmp.Or(options.Start, DefaultStart)
	options.Target = cmp.Or(options.Target, DefaultTarget)
	options.Tail = cmp.Or(options.Tail, DefaultTail)
	t := &Turn{engine: e, options: options, request: request, history: newHistory(options.Scope, request)}
	t.model = request.Get("model").Str()
	t.model = t.model[:min(len(t.model), 256)]
	t.fixed = fixedTokens(request, t.history.lead)
	t.view = make([]piece, len(t.history.items))
	for at, it := range t.history.items {
		t.view[at] = piece{entry{it, at}, tokens(it)}
		t.whole += t.view[at].tokens
	}
	t.viewed = t.whole
	for setting := range request.Get("context_management").All() {
		if options.ClientThreshold && setting.Get("type").Str() == "compaction" {
			t.threshold = max(setting.Get("compact_threshold").Int(), 0)
		}
	}
	return t
}

// lookUp moves to the newest checkpoint, and reports whether that is another one.
func (t *Turn) lookUp(ctx context.Context) (moved bool, err error) {
	if len(t.history.items) < 2 {
		return false, nil
	}
	before, places := t.base, t.history.after(t.base)
	for at := len(places) - 1; at >= 0; at-- {
		if c, ok := t.engine.checkpoints.GetIfPresent(places[at].key); ok {
			t.use(places[at], c)
			places = t.history.after(t.base)
			break
		}
	}
	keys := make([]string, len(places))
	for at := range places {
		keys[at] = places[at].key
	}
	group := checkpointGroup + t.options.Scope
	at, value, err := t.engine.store.Last(ctx, group, keys)
	if at >= 0 && err == nil {
		if c, err := decodeCheckpoint(value, places[at].length); err == nil {
			key, engine := strings.Clone(keys[at]), t.engine
			engine.checkpoints.Set(key, c)
			engine.background(func() { _ = engine.store.Touch(engine.ctx, group, key, checkpointLife) })
			t.use(places[at], c)
		}
	}
	return t.base != before, err
}

func (t *Turn) use(base prefix, c *checkpoint) {
	view := make([]piece, 0, len(c.entries)+len(t.history.items)-base.length)
	known := t.view // guesses that were made already, in order of index
	add := func(e entry) {
		for len(known) > 0 && known[0].index < e.index {
			known = known[1:]
		}
		if e.index >= 0 {
			e.item = t.history.items[e.index]
		}
		if e.index >= 0 && len(known) > 0 && known[0].index == e.index {
			view = append(view, known[0])
		} else {
			view = append(view, piece{e, tokens(e.item)})
		}
	}
	for _, e := range c.entries {
		add(e)
	}
	for index := base.length; index < len(t.history.items); index++ {
		add(entry{index: index})
	}
	t.base, t.method, t.view, t.viewed = base, c.method, view, total(view)
}

func total(pieces []piece) (sum int) {
	for _, p := range pieces {
		sum += p.tokens
	}
	return sum
}

func itemsOf(pieces []piece) []*responses.Item {
	items := make([]*responses.Item, len(pieces))
	for at, p := range pieces {
		items[at] = p.item
	}
	return items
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
	after := t.size()
	return Result{t.method, after + t.scaled(t.whole-t.viewed), after}
}

// WholeFits reports whether the history could go with no checkpoint.
func (t *Turn) WholeFits() bool { return t.window() == 0 || t.Result().Before <= t.window() }

// findAnchor looks for the provider's count of one of this conversation's last turns.
func (t *Turn) findAnchor() {
	t.facts, _ = t.engine.models.GetIfPresent(t.options.Scope + t.model)
	keys := t.history.keys
	for at := len(keys) - 1; at >= max(len(keys)-16, 0) && t.anchor.counted == 0; at-- {
		t.anchor, _ = t.engine.anchors.GetIfPresent(keys[at] + t.model)
	}
	if density, ok := t.anchor.density(); ok {
		t.facts.density = density
	}
	if t.request.Has(responses.ItemReference) { // the count says little about the text that is here
		t.facts.density = min(t.facts.density, 1.25)
	}
	t.facts.density = cmp.Or(t.facts.density, 1)
}

func (t *Turn) scaled(guess int) int { return int(float64(guess) * t.facts.density) }

// size estimates the forwarded request from the provider's last count and what is new since.
func (t *Turn) size() int {
	guess := t.fixed + t.viewed
	if t.anchor.counted > 0 && t.anchor.base == t.base.key {
		return max(t.anchor.counted+t.scaled(guess-t.anchor.guess), 1)
	}
	return t.scaled(guess)
}

// window returns the model's window, or 0.
func (t *Turn) window() int { return t.options.Window }

// Accepted tells the turn that the provider took its request, and returns the
// function to call with the provider's count of input tokens. That function
// does not hold on to the request.
func (t *Turn) Accepted() func(inputTokens int) {
	if len(t.history.items) == 0 {
		return func(int) {}
	}
	e, window := t.engine, t.window()
	anchorKey, modelKey := t.history.whole().key+t.model, t.options.Scope+t.model
	a := anchor{base: strings.Clone(t.base.key), guess: t.fixed + t.viewed}
	return func(inputTokens int) {
		a.counted = inputTokens
		// A count far over the window sums several passes of the provider's own tools.
		if inputTokens <= 0 || window > 0 && inputTokens > window+window/2 {
			return
		}
		e.anchors.Set(anchorKey, a)
		if density, ok := a.density(); ok {
			facts, _ := e.models.GetIfPresent(modelKey)
			e.models.Set(modelKey, modelFacts{density, max(facts.accepted, inputTokens)})
		}
	}
}

// LargestAccepted returns the largest input that the provider is known to have
// taken for this scope and model. No learnt window should be smaller.
func (e *Engine) LargestAccepted(scope, model string) int {
	facts, _ := e.models.GetIfPresent(scope + model)
	return facts.accepted
}
