package compaction

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/responses"
)

// A Turn is one request's view of the engine. It serves one goroutine.
type Turn struct {
	engine          *Engine
	options         Options
	began           time.Time
	request         *responses.Request
	model           string
	clientThreshold countedTokens // from context_management; 0 for none

	history       history
	whole         cut.View // history.items
	historyTokens cut.Tokens
	fixedTokens   cut.Tokens // instructions and tools, which are never compacted
	fixedContent  cut.Content

	conversation conversation
	givenUp      form // of checkpoints that the provider has rejected in this turn
	clientAsked  bool // for a compaction, so a checkpoint is wanted whatever the size

	base       prefix      // of the checkpoint in use; zero for none
	checkpoint *checkpoint // or nil
	view       cut.View    // what is forwarded for history.items
	viewTokens cut.Tokens
}

// Begin finds the checkpoint for a request, if it needs one. That takes one read
// of the store, and another for each checkpoint that is new to this process. If
// a read fails, the turn goes on with what is in memory. The request must hold
// its whole history: see [responses.Request.HistoryOnServer].
func (e *Engine) Begin(ctx context.Context, request *responses.Request, options Options) *Turn {
	t := e.newTurn(request, options)
	t.conversation = t.findConversation()
	_, _ = t.useNewestCheckpoint(ctx) // the store reports its own failures
	return t
}

func (e *Engine) newTurn(request *responses.Request, options Options) *Turn {
	options.Start = cmp.Or(options.Start, DefaultStart)
	options.Target = cmp.Or(options.Target, DefaultTarget)
	options.Tail = cmp.Or(options.Tail, DefaultTail)
	t := &Turn{engine: e, options: options, began: time.Now(), request: request, history: newHistory(options.Scope, request)}
	t.model = request.Get("model").Str()
	t.model = t.model[:min(len(t.model), 300)]
	t.whole = cut.NewView(t.history.items)
	t.historyTokens = t.whole.Total()
	t.fixedTokens, t.fixedContent = cut.MeasureFixed(request, t.history.lead)
	t.useWhole()
	for setting := range request.Get("context_management").All() {
		if options.ClientThreshold && setting.Get("type").Str() == "compaction" {
			t.clientThreshold = countedTokens(max(setting.Get("compact_threshold").Int(), 0))
		}
	}
	return t
}

func (t *Turn) use(base prefix, c *checkpoint) {
	t.base = base
	t.checkpoint = c
	t.view = checkpointView(t.whole, c, base.length, t.writtenBefore(base, c))
	t.viewTokens = t.view.Total()
}

// writtenBefore returns how many items the history had when a checkpoint came
// into use. Turns go on while one is made, so that can be more than it was made from.
func (t *Turn) writtenBefore(place prefix, c *checkpoint) int {
	if t.conversation.length == 0 { // this process has not seen the conversation
		return c.madeFrom
	}
	if t.conversation.checkpoint == place.key {
		return t.conversation.checkpointSince
	}
	return len(t.history.items)
}

func (t *Turn) useWhole() {
	t.base = prefix{}
	t.checkpoint = nil
	t.view = t.whole
	t.viewTokens = t.historyTokens
}

// Request returns the request to forward: the one that was given, if no checkpoint applies.
func (t *Turn) Request() *responses.Request {
	if t.checkpoint == nil {
		return t.request
	}
	return t.request.WithItems(slices.Concat(t.history.lead, t.checkpoint.itemsToSend(t.view, t.request), t.history.trigger))
}

// A Result describes the checkpoint in use. Its sizes are estimates, in tokens.
type Result struct {
	Method        Method // of the latest cut; empty if no checkpoint applies
	Before, After int
}

// Result describes what Request returns.
func (t *Turn) Result() Result {
	result := Result{Before: int(t.wholeSize()), After: int(t.size())}
	if t.checkpoint != nil {
		result.Method = t.checkpoint.method
	}
	return result
}

// WholeFits reports whether the history could go with no checkpoint.
func (t *Turn) WholeFits() bool { return t.window() == 0 || t.wholeSize() <= t.window() }

// size predicts the provider's count of the forwarded request.
func (t *Turn) size() countedTokens { return t.estimator().predict(t.fixedTokens + t.viewTokens) }

// wholeSize predicts its count of the request with no checkpoint.
func (t *Turn) wholeSize() countedTokens {
	return t.estimator().predict(t.fixedTokens + t.historyTokens)
}

// GiveUp tells the turn that the provider has rejected its checkpoint. The
// history then goes whole if it fits. If not, the turn waits as Fit does for a
// checkpoint of another form, such as a summary in place of a mask. Once the
// provider accepts the new request, the conversation avoids the rejected form.
func (t *Turn) GiveUp(ctx context.Context) error {
	if t.checkpoint == nil {
		return nil
	}
	t.givenUp |= t.checkpoint.form
	t.useWhole()
	if t.Fits() {
		return nil
	}
	_, _ = t.useNewestCheckpoint(ctx) // a job reports a store that is down
	return t.Fit(ctx)
}

// avoids reports whether the provider has rejected this form of checkpoint.
func (t *Turn) avoids(f form) bool { return (t.givenUp|t.conversation.rejected)&f != 0 }
