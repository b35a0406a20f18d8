package diagnostics

import (
	"github.com/prometheus/client_golang/prometheus"
)

// A Basis says which course of events a cost is for.
type Basis string

// The bases of a cost.
const (
	Paid        Basis = "paid"        // turns and summaries as they were billed
	Uncompacted Basis = "uncompacted" // the same turns, sent whole
	Forecast    Basis = "forecast"    // in report mode, what enforce mode would have paid
)

// A Purchase says what a cost was for.
type Purchase int

// The purchases.
const (
	WholeTurn     Purchase = iota
	CompactedTurn          // it could have gone whole
	RescuedTurn            // sent whole, it would have been over the window
	OwnSummary
)

// A Cost is that of one turn or summary.
type Cost struct {
	Model    string // a label, as in [Labels]
	Basis    Basis
	For      Purchase
	Input    int     // as the provider counted it, with no weights
	Tokens   float64 // input-token equivalents
	Priced   bool    // the model has a price
	Currency float64
}

// costMetrics have series that appear on first use, like clientMetrics.
type costMetrics struct{ tokens, currency *prometheus.CounterVec }

func newCostMetrics(r prometheus.Registerer) costMetrics {
	labels := []label{{name: "model"}, {name: "basis"}}
	return costMetrics{
		tokens: newCounterVec(r, definition{
			name: "cost_tokens_total", labels: labels,
			help: "What turns' input and summaries cost, in input-token equivalents. `uncompacted` less `paid` is the saving.",
		}),
		currency: newCounterVec(r, definition{
			name: "cost_currency_total", labels: labels,
			help: "The same cost in the currency of `prices`, for the models that it lists.",
		}),
	}
}

// Cost counts a cost. One below zero counts as none.
func (u *Upstream) Cost(c Cost) {
	bill := CostSum{Upstream: u.name, Model: c.Model, Basis: c.Basis, For: c.For, Input: max(c.Input, 0), Tokens: max(c.Tokens, 0), Bills: 1}
	u.costs.tokens.WithLabelValues(bill.Model, string(bill.Basis)).Add(bill.Tokens)
	if c.Priced {
		bill.Priced = 1
		bill.Currency = max(c.Currency, 0)
		u.costs.currency.WithLabelValues(bill.Model, string(bill.Basis)).Add(bill.Currency)
	}
	u.activity.recordCost(bill)
}
