package proxy

import (
	"context"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/window"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// watchWindow begins what the turn knows of the context window. The stages
// share one watch, so an early one sees at the reply's end what the sends have shown.
func watchWindow(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	t.window = t.proxy.windows.Watch(t.windowModel())
	return next(ctx, t)
}

// recordWindow has the record show the window in force.
func (t *turn) recordWindow() {
	inForce := t.window.InForce()
	t.record.window = inForce.Tokens
	t.record.windowSource = string(inForce.Source)
}

// recordOwnWindow takes in a lower window that the sends have shown for the conversation.
func (t *turn) recordOwnWindow() {
	if t.compaction != nil {
		t.window.Narrow(t.compaction.OwnWindow())
		t.recordWindow()
	}
}

// A windowReport tells a watch of the provider's answers, and stores and logs what
// comes of them. It holds nothing of the request, so it can wait for a stream's end.
type windowReport struct {
	watch  *window.Watch
	caller *caller
}

func (t *turn) windowReport() windowReport {
	if t.may.edit {
		t.window.Testify(t.compaction.Conversation())
	}
	return windowReport{t.window, t.caller}
}

func (w windowReport) follow(answer *reply.Reply, sent *compaction.Sent) {
	answer.OnEnd(func(end reply.End) {
		r := end.Rejection
		if r == nil {
			if !end.Undecided {
				w.accepted(sent, countOfHistory(end.Progress))
			}
			return
		}
		// It is too late to resend, but the client's next try is compacted first.
		if r.Reason == rejection.ContextLengthExceeded && !end.Billed {
			w.overflowed(*r, sent.Overflowed(r.Limit, r.Tokens))
		}
	})
}

func (w windowReport) accepted(sent *compaction.Sent, inputTokens int) {
	count := sent.Accepted(inputTokens)
	if count.Verdict == window.Cut || count.Verdict == window.Suspect {
		w.caller.route.metrics.Truncated(w.caller.asker.requestID, w.caller.asker.model)
		w.caller.warn(cutWarning, "input_tokens", count.Tokens)
	}
	if count.Verdict == window.Cut && w.caller.may.edit { // so that the client's next try is compacted first
		w.store(w.watch.Overflowed(sent.Overflowed(w.caller.knownCutOff(), 0)))
	}
	w.store(w.watch.Accepted(count))
}

func (w windowReport) overflowed(r rejection.Rejection, shown window.Window) {
	if model := w.watch.OfModel(); model.Source == window.Configured && shown.Tokens < model.Tokens {
		w.caller.warn("an overflow below the configured window; only this conversation gets a lower one", "window", model.Tokens, "stated_window", r.Limit)
	}
	w.store(w.watch.Overflowed(shown))
}

func (w windowReport) store(evidence window.Evidence) {
	w.caller.learn(lessons.FromEvidence(evidence))
}
