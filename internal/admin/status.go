package admin

import (
	"cmp"
	"slices"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

const (
	// A reason is rising when the last trendMinutes hold at least minRising
	// rejections, and twice as many as the same time before them.
	trendMinutes = 10
	minRising    = 5

	// Unfiltered, the page lists only the newest few diagnostics of each cause.
	listedPerCause = 2
	maxListed      = 20
	maxMatches     = 100
)

// A status is all that the page shows.
type status struct {
	diagnostics.Snapshot
	Version        string
	Uptime         time.Duration
	Draining, Live bool

	Rows             []row // the most urgent first
	Rejected, Healed int
	Chart            chart

	Repairs []repair

	Filter   diagnostics.Filter
	Filtered bool
	Listed   []diagnostics.Diagnostic
	Kept     int
}

// A row is one reason's last hour on one upstream.
type row struct {
	diagnostics.Trend
	Upstream     string
	Last, Before int // rejections in the last trendMinutes, and in those before
	Rising       bool
	Colour       int
}

// Unhealed counts the rejections that no remedy got accepted.
func (r row) Unhealed() int { return max(0, r.Rejected-r.Healed) }

// Unhealed adds up the rows'.
func (s status) Unhealed() int { return s.Rejected - s.Healed }

type repair struct {
	diagnostics.RuleRepairs
	Upstream string
}

// Outcomes returns the columns of the table of requests.
func (status) Outcomes() []diagnostics.Outcome {
	return []diagnostics.Outcome{
		diagnostics.OK, diagnostics.Healed, diagnostics.Rejected, diagnostics.Refused,
		diagnostics.UpstreamFailed, diagnostics.Broken, diagnostics.Cancelled,
	}
}

// Unserved counts requests that failed with no rejection to explain it.
func (s status) Unserved() (n int64) {
	for _, u := range s.Upstreams {
		n += u.Requests[diagnostics.UpstreamFailed] + u.Requests[diagnostics.Broken]
	}
	return n
}

// Compacting returns the upstreams on which compaction has done anything.
func (s status) Compacting() []diagnostics.UpstreamSnapshot {
	return slices.DeleteFunc(slices.Clone(s.Upstreams), func(u diagnostics.UpstreamSnapshot) bool {
		return u.Checkpoints+u.FailedCompactions+u.RemovedTokens+u.SummaryTokens+u.Stalls == 0
	})
}

func newStatus(snapshot diagnostics.Snapshot, filter diagnostics.Filter, found []diagnostics.Diagnostic) status {
	s := status{
		Snapshot: snapshot, Uptime: snapshot.Taken.Sub(snapshot.Started),
		Filter: filter, Filtered: filter != diagnostics.Filter{}, Kept: len(found),
	}
	s.Listed = found[:min(len(found), maxMatches)]
	if !s.Filtered {
		s.Listed = limitPerCause(found)
	}
	for _, u := range snapshot.Upstreams {
		for _, trend := range u.Trends {
			r := newRow(u.Name, trend, s.Uptime)
			s.Rows = append(s.Rows, r)
			s.Rejected += r.Rejected
			s.Healed += r.Healed
		}
		for _, r := range u.Repairs {
			s.Repairs = append(s.Repairs, repair{r, u.Name})
		}
	}
	slices.SortStableFunc(s.Rows, byUrgency)
	slices.SortStableFunc(s.Repairs, func(a, b repair) int {
		return cmp.Or(cmp.Compare(b.Reverted, a.Reverted), cmp.Compare(b.Applied+b.Reported, a.Applied+a.Reported))
	})
	s.Chart = newChart(s.Rows, snapshot.Taken)
	for i, r := range s.Rows {
		s.Rows[i].Colour = s.Chart.colourOf(r.Reason)
	}
	return s
}

func newRow(upstream string, trend diagnostics.Trend, uptime time.Duration) row {
	// A heal is counted a moment after its rejection, so it leaves the hour later.
	trend.Healed = min(trend.Healed, trend.Rejected)
	r := row{Trend: trend, Upstream: upstream}
	last := len(trend.PerMinute) - trendMinutes
	for i := range trendMinutes {
		r.Last += trend.PerMinute[last+i]
		r.Before += trend.PerMinute[last-trendMinutes+i]
	}
	// Just after a start there is nothing to compare with.
	r.Rising = uptime >= 2*trendMinutes*time.Minute && r.Last >= minRising && r.Last >= 2*r.Before
	return r
}

// byUrgency puts what is rising first, and then what clients feel now.
func byUrgency(a, b row) int {
	if a.Rising != b.Rising {
		if a.Rising {
			return -1
		}
		return 1
	}
	felt := func(r row) int { return r.Last * r.Unhealed() / r.Rejected }
	return cmp.Or(cmp.Compare(felt(b), felt(a)), cmp.Compare(b.Last, a.Last), cmp.Compare(b.Rejected, a.Rejected))
}

// limitPerCause thins a list so that a flood of one cause does not fill it.
func limitPerCause(found []diagnostics.Diagnostic) []diagnostics.Diagnostic {
	var listed []diagnostics.Diagnostic
	seen := map[[3]string]int{}
	for _, d := range found {
		cause := [3]string{d.Upstream, string(d.Reason), d.CompactionFailure}
		seen[cause]++
		if seen[cause] <= listedPerCause && len(listed) < maxListed {
			listed = append(listed, d)
		}
	}
	return listed
}
