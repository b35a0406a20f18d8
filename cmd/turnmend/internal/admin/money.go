package admin

import (
	"cmp"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/turnmend/turnmend/diagnostics"
)

// An amount is a cost in input-token equivalents and in currency.
type amount struct {
	Tokens, Currency float64
	Priced           bool // every bill in it had a price
	precise          bool // it is so small that it needs four decimals
}

// costs are sums of which each is for one upstream, model, basis and purchase.
type costs []diagnostics.CostSum

func (c costs) where(keep func(diagnostics.CostSum) bool) costs {
	return slices.DeleteFunc(slices.Clone(c), func(s diagnostics.CostSum) bool { return !keep(s) })
}

func (c costs) on(basis diagnostics.Basis) costs {
	return c.where(func(s diagnostics.CostSum) bool { return s.Basis == basis })
}

func (c costs) of(purchases ...diagnostics.Purchase) costs {
	return c.where(func(s diagnostics.CostSum) bool { return slices.Contains(purchases, s.For) })
}

func (c costs) total() (total diagnostics.CostSum) {
	for _, s := range c {
		total.Input += s.Input
		total.Tokens += s.Tokens
		total.Currency += s.Currency
		total.Bills += s.Bills
		total.Priced += s.Priced
	}
	return total
}

func (c costs) amount() amount {
	t := c.total()
	return amount{t.Tokens, t.Currency, t.Bills > 0 && t.Priced == t.Bills, t.Currency < 1}
}

// rescuedShare returns how many of the compacted turns could not have gone whole, from 0 to 1.
func (c costs) rescuedShare() (share float64, anyCompacted bool) {
	rescued := c.of(diagnostics.RescuedTurn).total().Bills
	compacted := rescued + c.of(diagnostics.CompactedTurn).total().Bills
	return float64(rescued) / float64(max(compacted, 1)), compacted > 0
}

// plus adds a share of b to a.
func (a amount) plus(share float64, b amount) amount {
	a.Tokens += share * b.Tokens
	a.Currency += share * b.Currency
	return a
}

func (a amount) minus(b amount) amount {
	return amount{a.Tokens - b.Tokens, a.Currency - b.Currency, a.Priced && b.Priced, a.precise}
}

// Money writes the currency.
func (a amount) Money() string {
	if a.precise {
		return humanize.FormatFloat("#,###.####", a.Currency)
	}
	return humanize.FormatFloat("#,###.##", a.Currency)
}

// A saving is what one cost is less than another. It can be negative.
type saving struct {
	amount
	Percent int
}

func savingOf(without, with amount) saving {
	s := saving{amount: without.minus(with)}
	if without.Tokens > 0 {
		s.Percent = int(math.Round(100 * s.Tokens / without.Tokens))
	}
	return s
}

// PercentMore is how large a loss is.
func (s saving) PercentMore() int { return -s.Percent }

// IsLoss and IsGain leave out what is only rounding.
func (s saving) IsLoss() bool { return s.Tokens <= -1 }
func (s saving) IsGain() bool { return s.Tokens >= 1 }

// A bill is one model's costs on one upstream.
type bill struct {
	Upstream, Model string
	Input           int // as the provider counted it
	Paid            amount

	// Fitting turns could have gone whole. Only they have a cost to compare with, and so a saving.
	Fitting     int
	Uncompacted amount
	Saved       saving
	// Rescued turns would have been over the window.
	Rescued     int
	RescuedPaid amount

	// In report mode there is a Forecast, or else NoForecast says why not.
	Forecast   *amount
	WouldSave  saving
	NoForecast string
}

// newBill shares the summaries out between fitting and rescued turns, by their numbers.
// A model that only writes summaries goes by the turns of its upstream.
func newBill(ofModel, ofUpstream costs) bill {
	paid := ofModel.on(diagnostics.Paid)
	share, anyCompacted := paid.rescuedShare()
	if !anyCompacted {
		share, _ = ofUpstream.on(diagnostics.Paid).rescuedShare()
	}
	fitting := ofModel.of(diagnostics.WholeTurn, diagnostics.CompactedTurn)
	rescued := paid.of(diagnostics.RescuedTurn)
	b := bill{
		Upstream: ofModel[0].Upstream, Model: ofModel[0].Model, Input: paid.total().Input, Paid: paid.amount(),
		Fitting: fitting.on(diagnostics.Paid).total().Bills, Rescued: rescued.total().Bills,
	}
	none := amount{Priced: b.Paid.Priced, precise: b.Paid.precise}
	b.Uncompacted = none.plus(1, fitting.on(diagnostics.Uncompacted).amount())
	b.RescuedPaid = none.plus(1, rescued.amount()).plus(share, paid.of(diagnostics.OwnSummary).amount())
	b.Saved = savingOf(b.Uncompacted, b.Paid.minus(b.RescuedPaid))
	return b
}

// newBills returns the largest first.
func newBills(all costs, c config) []bill {
	type key struct{ upstream, model string }
	byModel := map[key]costs{}
	byUpstream := map[string]costs{}
	for _, cost := range all {
		k := key{cost.Upstream, cost.Model}
		byModel[k] = append(byModel[k], cost)
		byUpstream[k.upstream] = append(byUpstream[k.upstream], cost)
	}
	var bills []bill
	for k, ofModel := range byModel {
		b := newBill(ofModel, byUpstream[k.upstream])
		if s := c.of(k.upstream); s.Reports() {
			b.forecast(s, ofModel.on(diagnostics.Paid), ofModel.on(diagnostics.Forecast))
		}
		bills = append(bills, b)
	}
	slices.SortFunc(bills, func(a, b bill) int {
		return cmp.Or(cmp.Compare(b.Paid.Tokens, a.Paid.Tokens), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Upstream, b.Upstream))
	})
	return bills
}

func (b *bill) forecast(s *settings, paid, forecast costs) {
	wouldSave := savingOf(b.Paid, forecast.amount())
	switch {
	case 100*forecast.total().Bills < 99*paid.total().Bills: // turns of enforce mode have no forecast, and would all count as saved
		b.NoForecast = "The mode has changed since the start. The dashboard can choose a time."
	case s.NoCompaction:
		b.NoForecast = "`--no-compaction` is set."
	case !s.mayKnowWindow(b.Model) && !wouldSave.IsGain() && !wouldSave.IsLoss():
		b.NoForecast = "The server has stated no window, so it needs `--context-window`."
	default:
		b.Forecast = new(forecast.amount())
		b.WouldSave = wouldSave
	}
}
