package proxy

import (
	"context"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/reply"
)

// loadCheckpoint finds the checkpoint of a request that holds its own history.
func loadCheckpoint(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	if !t.usesCheckpoints() {
		return next(ctx, t)
	}
	s := t.summarizer()
	t.compaction = t.proxy.engine.Begin(ctx, t.request, compaction.Options{
		Settings: t.route.Compaction, Scope: t.scope, Window: t.window(), Profile: t.route.Profile,
		ClientThreshold: t.session.DropsParam(contextManagement), SummaryModel: t.route.SummaryModel,
		Summarizer: s, Observe: s.observe,
	})
	return next(ctx, t)
}

func (t *turn) usesCheckpoints() bool { return !t.route.NoCompaction && !t.request.HistoryOnServer() }

// window returns the smaller of the configured and the learnt window, or 0.
func (t *turn) window() int {
	configured := t.route.window(t.model)
	learnt := t.session.Lessons().Window()
	if learnt == 0 {
		return configured
	}
	learnt = max(learnt, t.proxy.engine.LargestAccepted(t.scope, t.model))
	if configured == 0 {
		return learnt
	}
	return min(configured, learnt)
}
