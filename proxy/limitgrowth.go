package proxy

import (
	"context"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/sanitize"
)

// limitGrowth tells a client to compact before its body reaches the limit,
// where a 413 would end the conversation. Clients go by the usage that they are
// told, so one that we compact for sees no need, and its body grows.
// A chain counts by its whole size, since that is what its client may have to resend.
//
// Most clients compact when they meet an overflow. Codex would stop for good, so
// it is told of a huge usage, and sooner, so that its compaction request still fits.
func limitGrowth(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	compacted := t.compaction != nil && t.compaction.Result().Method != ""
	mayAsk := compacted && t.kind == diagnostics.KindTurn && t.may.intervene
	if !mayAsk || t.request.Size() <= t.maxBody/10*8 {
		return next(ctx, t)
	}
	if sanitize.FromCodex(t.request, t.clientHeader) && t.request.Get("stream").IsTrue() {
		return forceClientCompaction(ctx, t, next)
	}
	if t.request.Size() > t.maxBody/10*9 {
		t.record.repaired(repairAskToCompact, diagnostics.Applied, 1)
		return nil, apierror.CompactNow
	}
	return next(ctx, t)
}

func forceClientCompaction(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	t.record.repaired(repairAskToCompact, diagnostics.Applied, 1)
	answer, err := next(ctx, t)
	if err != nil {
		return nil, err
	}
	answer.Edit(reply.InflatedTotal())
	return answer, nil
}
