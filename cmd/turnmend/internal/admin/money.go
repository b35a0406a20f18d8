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

func amountOf(c diagnostics.CostSum) amount {
	return amount{c.Tokens, c.Currency, c.Priced == c.Bills, c.Currency < 1}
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

// IsLoss and IsGain leave out what is only rounding.
func (s saving) IsLoss() bool { return s.Tokens <= -1 }
func (s saving) IsGain() bool { return s.Tokens >= 1 }

// A bill is one model's costs on one upstream.
type bill struct {
	Upstream, Model   string
	Paid, Uncompacted amount
	Saved             saving

	// In report mode there is a Forecast, or else NoForecast says why not.
	Forecast   *amount
	WouldSave  saving
	NoForecast string
}

// newBills returns the largest first.
func newBills(costs []diagnostics.CostSum, c config) []bill {
	type key struct{ upstream, model string }
	bases := map[key]map[diagnostics.Basis]diagnostics.CostSum{}
	for _, cost := range costs {
		k := key{cost.Upstream, cost.Model}
		if bases[k] == nil {
			bases[k] = map[diagnostics.Basis]diagnostics.CostSum{}
		}
		bases[k][cost.Basis] = cost
	}
	var bills []bill
	for k := range bases {
		paid := bases[k][diagnostics.Paid]
		b := bill{Upstream: k.upstream, Model: k.model, Paid: amountOf(paid), Uncompacted: amountOf(bases[k][diagnostics.Uncompacted])}
		b.Saved = savingOf(b.Uncompacted, b.Paid)
		if s := c.of(k.upstream); s.Reports() {
			b.forecast(s, paid, bases[k][diagnostics.Forecast])
		}
		bills = append(bills, b)
	}
	slices.SortFunc(bills, func(a, b bill) int {
		return cmp.Or(cmp.Compare(b.Paid.Tokens, a.Paid.Tokens), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Upstream, b.Upstream))
	})
	return bills
}

func (b *bill) forecast(s *settings, paid, forecast diagnostics.CostSum) {
	wouldSave := savingOf(b.Paid, amountOf(forecast))
	switch {
	case 100*forecast.Bills < 99*paid.Bills: // turns of enforce mode have no forecast, and would all count as saved
		b.NoForecast = "The mode has changed since the start. The dashboard can choose a time."
	case s.NoCompaction:
		b.NoForecast = "`--no-compaction` is set."
	case s.windowOf(b.Model) == 0 && !wouldSave.IsGain() && !wouldSave.IsLoss():
		b.NoForecast = "It needs `--context-window`."
	default:
		b.Forecast = new(amountOf(forecast))
		b.WouldSave = wouldSave
	}
}
