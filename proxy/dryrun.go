package proxy

import (
	"context"
	"encoding/json"
	"math"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// dryRun answers with the request that the first send would be. Stored
// checkpoints and lessons apply, but nothing is sent, started or learnt.
func dryRun(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	if t.may.send {
		return next(ctx, t)
	}
	if err := t.session.Start(t.history(), heal.NoFallback); err != nil {
		return nil, err
	}
	send := t.session.Next()
	t.record.dryRun = true
	t.record.repairedAll(send.Repairs, diagnostics.Reported)
	t.record.edited(t.loggedEdits(send))
	t.record.settle(false, t.checkpointIn(send.Request))
	edits, err := json.Marshal(t.edits(send, math.MaxInt))
	if err != nil {
		return nil, err
	}
	body := responses.NewObject().Str("object", "turnmend.dry_run").Raw("request", send.Request.String()).Raw("edits", string(edits))
	translated, err := t.session.Chat()
	if err != nil {
		return nil, err
	}
	if translated != nil {
		body.Raw("chat_request", translated.String())
	}
	return reply.JSON(body.String()), nil
}
