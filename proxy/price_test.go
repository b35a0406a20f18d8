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

func TestWritesToTheCacheHaveTheirOwnPrice(t *testing.T) {
	for _, c := range []struct {
		price   Price
		written string
		tokens  float64
	}{
		{Price{}, "null", 80 + 250},
		{Price{}, "0", 80 + 200},
		{Price{}, "100", 80 + 100 + 125},
		{Price{}, "5000", 80 + 250},
		{Price{Input: 2, Cached: 1}, "null", 400 + 200},
		{Price{Input: 2, Cached: 1}, "100", 400 + 100 + 125},
		{Price{Input: 2, Cached: 1, CacheWrite: 4}, "100", 400 + 100 + 200},
	} {
		usage := responses.ReadUsage([]byte(`{"usage":{"input_tokens":1000,"input_tokens_details":{"cached_tokens":800,"cache_write_tokens":` + c.written + `}}}`))
		if got := c.price.tokens(usage); math.Abs(got-c.tokens) > 1e-9 {
			t.Errorf("%+v with %s written gives %v tokens, want %v", c.price, c.written, got, c.tokens)
		}
		if again := responses.UsageOf(responses.Read(usage.JSON())); again != usage {
			t.Errorf("%+v is written as %+v", usage, again)
		}
	}
}

func TestEstimatesWriteTheShareThatTheTurnDid(t *testing.T) {
	billed := responses.Usage{Input: 10_000, Cached: 8000, Written: 1000, CountsWrites: true}
	for name, got := range map[string]responses.Usage{
		"uncompacted":    uncompacted(billed, compaction.Shape{Removed: 10_000, Added: 2000}, 0.5),
		"between cuts":   forecast(billed, compaction.Shape{Start: 7000, Target: 3000, Added: 2000}, 0.5),
		"at a cut":       forecast(billed, compaction.Shape{Start: 9000, Target: 3000, Added: 2000}, 0.5),
		"before any cut": forecast(billed, compaction.Shape{Start: 20_000, Target: 3000}, 0.5),
	} {
		if !got.CountsWrites || got.Written != (got.Input-got.Cached)/2 {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
