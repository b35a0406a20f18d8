package proxy

import (
	"context"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// Where a window comes from.
const (
	windowConfigured = "configured"
	windowStated     = "stated"   // the provider named it
	windowAccepted   = "accepted" // it is a count that the provider took
)

// loadCheckpoint finds the checkpoint of a request that holds its own history.
func loadCheckpoint(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	t.record.window, t.record.windowSource = t.window()
	if !t.usesCheckpoints() {
		return next(ctx, t)
	}
	t.noteWindowApplied()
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

// window returns the configured window, or else the learnt one, or 0 and no source.
func (t *turn) window() (tokens int, source string) {
	if configured := t.route.window(t.model); configured > 0 {
		return configured, windowConfigured
	}
	learnt := t.session.Lessons().Window(t.proxy.engine.LargestAccepted(t.scope, t.model))
	if learnt.Tokens == 0 {
		return 0, ""
	}
	return learnt.Tokens, learntSource(learnt.Stated)
}

func learntSource(stated bool) string {
	if stated {
		return windowStated
	}
	return windowAccepted
}

// recordOwnWindow has the record show a conversation's lower window in place of the model's.
func (t *turn) recordOwnWindow() {
	if t.compaction == nil {
		return
	}
	if tokens, stated := t.compaction.OwnWindow(); tokens > 0 {
		t.record.window = tokens
		t.record.windowSource = learntSource(stated)
	}
}

// noteWindowApplied tells the book which lessons a learnt window rests on.
func (t *turn) noteWindowApplied() {
	lessons := t.session.Lessons()
	if t.record.windowSource == windowStated {
		t.learn(lessons.Applied(diagnostics.LessonWindow))
	}
	if t.record.windowSource == windowAccepted {
		t.learn(lessons.Applied(diagnostics.LessonWindow, diagnostics.LessonAcceptedCount))
	}
}
