package proxy

import (
	"context"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// loadCheckpoint finds the checkpoint of a request that holds its own history.
func loadCheckpoint(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	known := t.session.Lessons()
	t.window.Recall(known.WindowEvidence())
	t.recordWindow()
	if !t.usesCheckpoints() {
		return next(ctx, t)
	}
	ofModel := t.window.OfModel()
	t.learn(known.AppliedAs(ofModel))
	s := t.summarizer()
	t.compaction = t.proxy.engine.Begin(ctx, t.request, compaction.Options{
		Settings: t.route.Compaction, Scope: t.scope, Window: ofModel.Tokens, Profile: t.route.Profile,
		ClientThreshold: t.session.DropsParam(contextManagement), SummaryModel: t.route.SummaryModel,
		Summarizer: s, Observe: s.observe, OnPanic: s.panicked,
	})
	return next(ctx, t)
}

func (t *turn) usesCheckpoints() bool {
	return !t.route.NoCompaction && !t.skip.compaction && !t.request.HistoryOnServer()
}
