package diagnostics

import (
	"slices"
	"time"
)

// A Snapshot is a monitor's state, for showing to a person. Counts are since
// Started, except for trends.
type Snapshot struct {
	Started, Taken time.Time
	ReloadFailed   bool
	StoreErrors    int64
	Upstreams      []UpstreamSnapshot
}

// An UpstreamSnapshot is one upstream's part of a [Snapshot].
type UpstreamSnapshot struct {
	Name     string
	InFlight int64
	Requests map[Outcome]int64
	Turns    int64         // the requests of [KindTurn], however they ended
	Trends   []Trend       // the reasons seen in the last hour
	Repairs  []RuleRepairs // the rules that found something

	InputTokens, CachedTokens int64
	RemovedTokens             int64
	SummaryTokens             int64 // input and output

	Checkpoints, FailedCompactions int64
	Stalls                         int64
	Stalled                        time.Duration
}

// RuleRepairs counts one rule's edits, by [RepairState].
type RuleRepairs struct {
	Rule                        string
	Applied, Reported, Reverted int64
}

// Snapshot reads the monitor. Recording goes on meanwhile, so two counts may
// differ by a request that was in flight.
func (m *Monitor) Snapshot() Snapshot {
	s := Snapshot{Started: m.started, Taken: time.Now(), ReloadFailed: valueOf(m.configOK) == 0}
	for _, c := range m.storeErrors.series {
		s.StoreErrors += int64(valueOf(c))
	}
	for _, u := range m.allUpstreams() {
		s.Upstreams = append(s.Upstreams, u.snapshot(s.Taken, m.rules))
	}
	return s
}

func (u *Upstream) snapshot(now time.Time, rules label) UpstreamSnapshot {
	count := func(c counters, values ...string) int64 { return int64(valueOf(c.at(values...))) }
	s := UpstreamSnapshot{
		Name:          u.name,
		InFlight:      int64(valueOf(u.inFlight)),
		Requests:      map[Outcome]int64{},
		Trends:        u.history.trends(now),
		InputTokens:   count(u.tokens, "input"),
		CachedTokens:  count(u.tokens, "cached"),
		RemovedTokens: count(u.removed),
		SummaryTokens: count(u.summaryTokens, "input") + count(u.summaryTokens, "output"),
		Stalls:        count(u.stalls),
		Stalled:       time.Duration(valueOf(u.stallSeconds.at()) * float64(time.Second)),
	}
	for outcome, n := range sumsByLastLabel(u.requests) {
		s.Requests[Outcome(outcome)] = n
		s.Turns += count(u.requests, string(KindTurn), outcome)
	}
	for outcome, n := range sumsByLastLabel(u.compactions) {
		if outcome == "committed" {
			s.Checkpoints = n
		} else if slices.Contains(failedCompactions, outcome) {
			s.FailedCompactions += n
		}
	}
	for _, rule := range rules.values {
		r := RuleRepairs{
			Rule:     rule,
			Applied:  count(u.repairs, rule, string(Applied)),
			Reported: count(u.repairs, rule, string(Reported)),
			Reverted: count(u.repairs, rule, string(RevertedRepair)),
		}
		if r != (RuleRepairs{Rule: rule}) && !slices.Contains(s.Repairs, r) {
			s.Repairs = append(s.Repairs, r)
		}
	}
	return s
}

// sumsByLastLabel adds counters up over all their other labels.
func sumsByLastLabel(c counters) map[string]int64 {
	values := c.labels[len(c.labels)-1].values
	sums := map[string]int64{}
	for i, series := range c.series {
		sums[values[i%len(values)]] += int64(valueOf(series))
	}
	return sums
}
