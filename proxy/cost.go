package proxy

import (
	"maps"
	"sync"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

// A bill prices one accepted send. It holds nothing of the request, so it can wait for a stream's end.
type bill struct {
	route      *route
	purchase   diagnostics.Purchase // known once the usage is
	model      string
	label      string // the model's
	ownSummary bool
	shape      compaction.Shape // zero where checkpoints do not apply
	compacted  bool
}

// billAtEnd counts what the provider charges for a reply, and what it would have charged otherwise.
func (t *turn) billAtEnd(answer *reply.Reply) {
	b := &bill{route: t.route, model: t.model, label: t.asker.labels.Model, ownSummary: t.kind == diagnostics.KindOwnSummary}
	if t.compaction != nil {
		b.shape = t.compaction.Shape()
		t.record.measured(t.compaction.Result().Before, b.shape.Covered)
		b.compacted = t.checkpointIn(t.session.Next().Request).Method != ""
	}
	answer.OnEnd(b.count)
}

func (b *bill) count(end reply.End) {
	billed := end.Usage
	if billed.Input <= 0 {
		return
	}
	b.purchase = b.purchaseAt(billed.Input)
	if b.ownSummary {
		b.add(diagnostics.Paid, billed)
		b.add(diagnostics.Uncompacted, responses.Usage{}) // so that a model that only summarises has a difference too
		return
	}
	billed.Output = 0 // it is the same on every basis
	hitShare := b.route.caches.of(b.label).hitShare(billed, b.shape)
	b.add(diagnostics.Paid, billed)
	if b.compacted {
		b.add(diagnostics.Uncompacted, uncompacted(billed, b.shape, hitShare))
	} else {
		b.add(diagnostics.Uncompacted, billed)
	}
	if b.route.Report && b.compacted {
		b.add(diagnostics.Forecast, billed)
	} else if b.route.Report {
		b.add(diagnostics.Forecast, forecast(billed, b.shape, hitShare))
	}
}

func (b *bill) purchaseAt(input int) diagnostics.Purchase {
	switch {
	case b.ownSummary:
		return diagnostics.OwnSummary
	case !b.compacted:
		return diagnostics.WholeTurn
	case b.shape.Window > 0 && input+b.shape.Removed > b.shape.Window:
		return diagnostics.RescuedTurn
	}
	return diagnostics.CompactedTurn
}

func (b *bill) add(basis diagnostics.Basis, usage responses.Usage) {
	name, priced := diagnostics.BestMatch(maps.Keys(b.route.Prices), b.model)
	price := b.route.Prices[name]
	b.route.metrics.Cost(diagnostics.Cost{
		Model: b.label, Basis: basis, For: b.purchase, Input: usage.Input,
		Tokens: price.tokens(usage), Priced: priced, Currency: price.currency(usage),
	})
}

// promptCaches holds a *promptCache for each model's label.
type promptCaches struct{ byLabel sync.Map }

func (c *promptCaches) of(label string) *promptCache {
	cache, ok := c.byLabel.Load(label)
	if !ok {
		cache, _ = c.byLabel.LoadOrStore(label, &promptCache{})
	}
	return cache.(*promptCache)
}
