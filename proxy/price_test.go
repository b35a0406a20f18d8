package proxy

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/responses"
)

func TestPricesReplaceTheUsualWeights(t *testing.T) {
	usage := responses.Usage{Input: 1000, Cached: 800, Output: 10}
	for _, c := range []struct {
		price            Price
		tokens, currency float64
	}{
		{Price{}, 250 + 80 + 60, 0},
		{Price{Input: 2, Cached: 1, Output: 20}, 200 + 400 + 100, 0.0014},
	} {
		tokens := c.price.tokens(usage)
		currency := c.price.currency(usage)
		if math.Abs(tokens-c.tokens) > 1e-9 || math.Abs(currency-c.currency) > 1e-9 {
			t.Errorf("%+v gives %v tokens and %v, want %v and %v", c.price, tokens, currency, c.tokens, c.currency)
		}
	}
}

func TestNewCutGetsTheHitShareOfEarlierTurns(t *testing.T) {
	var warm, cold promptCache
	for range 30 {
		warm.hitShare(responses.Usage{Input: 11_000, Cached: 10_000}, compaction.Shape{Added: 1000})
		cold.hitShare(responses.Usage{Input: 11_000}, compaction.Shape{Added: 1000})
	}
	billed := responses.Usage{Input: 3000}
	cut := compaction.Shape{Removed: 8000, Added: 1000, NewCut: true}
	if got := uncompacted(billed, cut, warm.hitShare(billed, cut)); got.Input != 11_000 || got.Cached < 9900 {
		t.Errorf("with a cache that works, the whole turn is %+v", got)
	}
	if got := uncompacted(billed, cut, cold.hitShare(billed, cut)); got != (responses.Usage{Input: 11_000}) {
		t.Errorf("with no cache, the whole turn is %+v", got)
	}
	if share := warm.hitShare(billed, compaction.Shape{Removed: 8000, Added: 1000}); share != 0 {
		t.Errorf("a turn whose own cache had lapsed has the share %v", share)
	}
}

func TestEstimatesStayWithinTheirBounds(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		size := func(name string) int { return rapid.IntRange(0, 200_000).Draw(t, name) }
		billed := responses.Usage{Input: size("input"), Cached: rapid.IntRange(-10, 300_000).Draw(t, "cached")}
		window := size("window")
		shape := compaction.Shape{Removed: size("removed"), Added: size("added"), Fixed: size("fixed"), Window: window, Start: window / 2, Target: size("target")}
		share := new(promptCache).hitShare(billed, shape)
		whole := uncompacted(billed, shape, share)
		if whole.Input < billed.Input || window > 0 && whole.Input > max(window, billed.Input) || whole.Cached < 0 || whole.Cached > whole.Input {
			t.Fatalf("uncompacted: %+v", whole)
		}
		forecast := forecast(billed, shape, share)
		if (Price{}).tokens(forecast) < 0 || billed.Input < shape.Start && forecast != billed {
			t.Fatalf("forecast: %+v", forecast)
		}
	})
}
