package proxy

import (
	"context"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// loadCheckpoint finds the checkpoint of a request that holds its own history.
func loadCheckpoint(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	known := t.session.Lessons()
	t.window.Recall(known.WindowEvidence())
	t.recordWindow()
	t.noteFacts(t.window.OfModel())
	informed := *t.caller // background work may be reading the caller
	informed.modelWindow = t.window.OfModel().Tokens
	t.caller = &informed
	if !t.usesCheckpoints() {
		return next(ctx, t)
	}
	ofModel := t.window.OfModel()
	t.learn(known.AppliedAs(ofModel))
	s := t.summarizer()
	t.compaction = t.beginCompaction(ctx, compaction.Options{
		Settings: t.route.Compaction, Scope: t.scope, Window: ofModel.Tokens, Profile: t.route.Profile,
		ClientThreshold: t.session.DropsParam(contextManagement), SummaryModel: t.route.SummaryModel,
		Summarizer: s, CheckShape: true, Observe: s.observe, OnPanic: s.panicked,
	})
	t.record.measured(t.compaction.Result().Before, 0)
	return next(ctx, t)
}

// beginCompaction stays in a token's former scope if only that has a checkpoint.
func (t *turn) beginCompaction(ctx context.Context, options compaction.Options) *compaction.Turn {
	begun := t.proxy.engine.Begin(ctx, t.request, options)
	if t.who.formerTenant == nil || begun.Result().Method != "" {
		return begun
	}
	options.Scope = t.route.scopeOf(t.who.formerTenant, t.request)
	if former := t.proxy.engine.Begin(ctx, t.request, options); former.Result().Method != "" {
		return former
	}
	return begun
}

func (t *turn) usesCheckpoints() bool {
	return t.may.useCheckpoints && !t.request.HistoryOnServer()
}

// history returns the forms of the request that can be sent now.
func (t *turn) history() heal.History {
	h := heal.History{Own: t.request, Base: t.request, OwnFits: true, Unsealed: t.origin.unsealed, Compactable: t.canCompact()}
	if t.compaction != nil {
		h.Base = t.compaction.Request()
		h.OwnFits = t.compaction.WholeFits()
	}
	return h
}

// checkpointIn describes the checkpoint in a request that was sent.
func (t *turn) checkpointIn(sent *responses.Request) compaction.Result {
	if t.compaction == nil || sent == t.request {
		return compaction.Result{}
	}
	return t.compaction.Result()
}

func (t *turn) canCompact() bool {
	return t.compaction != nil && t.may.compact && t.kind != diagnostics.KindInputTokens
}
