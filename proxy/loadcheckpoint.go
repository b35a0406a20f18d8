package proxy

import (
	"context"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/reply"
)

// loadCheckpoint finds the checkpoint of a request that holds its own history.
func loadCheckpoint(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	t.record.window = t.window()
	if !t.usesCheckpoints() {
		return next(ctx, t)
	}
	s := t.summarizer()
	t.compaction = t.proxy.engine.Begin(ctx, t.request, compaction.Options{
		Settings: t.route.Compaction, Scope: t.scope, Window: t.record.window, Profile: t.route.Profile,
		ClientThreshold: t.session.DropsParam(contextManagement), SummaryModel: t.route.SummaryModel,
		Summarizer: s, Observe: s.observe, OnPanic: s.panicked,
	})
	return next(ctx, t)
}

func (t *turn) usesCheckpoints() bool {
	return !t.route.NoCompaction && !t.skip.compaction && !t.request.HistoryOnServer()
}

// window returns the configured window, or else the learnt one, or 0.
func (t *turn) window() int {
	if configured := t.route.window(t.model); configured > 0 {
		return configured
	}
	return t.session.Lessons().Window(t.proxy.engine.LargestAccepted(t.scope, t.model))
}
