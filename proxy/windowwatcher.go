package proxy

import (
	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy/internal/lessons"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// A windowWatcher takes in what a provider's answers show of the context window.
// It holds nothing of the request, so it can wait for a stream's end.
type windowWatcher struct {
	proxy       *Proxy
	record      *record
	scope       string
	model       string
	lessonScope lessons.Scope
	configured  int                   // 0 for none
	learner     lessons.WindowLearner // learns nothing if a window is configured
}

func (t *turn) windowWatcher() windowWatcher {
	w := windowWatcher{proxy: t.proxy, record: t.record, scope: t.scope, model: t.model, configured: t.route.window(t.model)}
	if w.configured == 0 && !t.report {
		w.lessonScope = t.lessonScope()
		w.learner = t.session.Lessons().WindowLearner(t.compaction.Conversation())
	}
	return w
}

func (w windowWatcher) follow(answer *reply.Reply, sent *compaction.Sent) {
	answer.OnEnd(func(end reply.End) {
		r := end.Rejection
		if r == nil && !end.Undecided {
			w.accepted(sent, end)
		}
		// It is too late to resend, but the client's next try is compacted first.
		if r != nil && r.Reason == rejection.ContextLengthExceeded && !end.Billed {
			w.overflowed(*r, sent.Overflowed(r.Limit, r.Tokens))
		}
	})
}

func (w windowWatcher) accepted(sent *compaction.Sent, end reply.End) {
	counted := end.Usage.Input
	if end.RanHostedTool {
		counted = 0 // what the tool read is billed as input, but is not part of the history
	}
	if sent.Accepted(counted) {
		w.record.route.metrics.Truncated(w.record.id, w.record.model)
		w.warn("the server seems to read only a part of the history: set --context-window to its real window", "input_tokens", counted)
	}
	if w.configured == 0 {
		w.proxy.lessons.Apply(w.lessonScope, w.record.id, w.learner.Accepted(counted, w.largestAccepted()))
	}
}

// overflowed takes the window that the provider's numbers showed, or 0.
func (w windowWatcher) overflowed(r rejection.Rejection, window int) {
	if w.configured > 0 && window < w.configured {
		w.warn("an overflow below the configured window; only this conversation gets a lower one", "window", w.configured, "stated_window", r.Limit)
	}
	w.proxy.lessons.Apply(w.lessonScope, w.record.id, w.learner.Overflowed(r, window, w.largestAccepted()))
}

func (w windowWatcher) largestAccepted() int {
	return w.proxy.engine.LargestAccepted(w.scope, w.model)
}

func (w windowWatcher) warn(message string, fields ...any) {
	w.proxy.log.With("request_id", w.record.id, "upstream", w.record.route.Name).Warn(message, fields...)
}
