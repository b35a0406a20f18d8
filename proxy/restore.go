package proxy

import (
	"context"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/proxy/internal/transport"
	"github.com/turnmend/turnmend/responses"
)

// restore replaces each of our sealed items with the history that it holds. It
// runs in every mode, since no provider could read one.
func restore(ctx context.Context, t turn, next handler) (*reply.Reply, error) {
	if !t.request.Has(responses.Compaction) {
		return next(ctx, t)
	}
	request, err := t.proxy.unseal(t.request, t.memory)
	if err != nil {
		return nil, err
	}
	if request != t.request {
		t.request = request
		t.origin.unsealed = true
		t.record.repaired(repairUnseal, diagnostics.Applied, 1)
	}
	return next(ctx, t)
}

// unseal counts the items that it adds against the budget.
func (p *Proxy) unseal(request *responses.Request, memory *transport.Body) (*responses.Request, error) {
	p.parsing <- struct{}{}
	defer func() { <-p.parsing }()
	unsealed, err := p.sealer.Unseal(request, p.monitor.SealedItemOpened)
	if err != nil {
		return nil, apierror.InvalidCompactionItem.With(err)
	}
	size := 0
	for _, it := range unsealed.Items() {
		if it.Origin < 0 {
			size += 2 * len(it.Raw()) // its text and its index
		}
	}
	if fault := memory.Charge(size); fault != nil {
		return nil, fault
	}
	return unsealed, nil
}
