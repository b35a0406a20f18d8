package proxy

import (
	"context"

	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// warmUp answers a socket's generate:false, which a provider would refuse over
// HTTP, or else bill. The response is kept like any other, with its input.
func warmUp(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	if t.socket == nil || !t.request.Get("generate").IsFalse() {
		return next(ctx, t)
	}
	t.record.warmUp = true
	return reply.WarmUp(t.model), nil
}
