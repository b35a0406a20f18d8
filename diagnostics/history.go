package diagnostics

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

const (
	// keptPerCause is how many diagnostics an upstream keeps for each reason
	// and each way that a compaction fails, so that a flood of one cannot push
	// out another.
	keptPerCause = 32

	minutesKept = 60
)

// A history is an upstream's recent past: its last diagnostics, and counts by
// the minute. Its size is bounded, and the zero value is ready for use.
type history struct {
	mu      sync.Mutex
	kept    map[string][]Diagnostic // by cause, oldest first
	minutes [minutesKept]minute     // a ring
}

type minute struct {
	number  int64 // since the Unix epoch
	reasons [len(catalogue)]tally
}

type tally struct{ rejected, healed, failed int }

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

func (h *history) keep(d Diagnostic) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.kept == nil {
		h.kept = map[string][]Diagnostic{}
	}
	cause := cmp.Or(string(d.Reason), d.CompactionFailure)
	if d.Outcome != "" {
		cause = "own " + d.Code
	}
	kept := h.kept[cause]
	if len(kept) == keptPerCause {
		kept = slices.Delete(kept, 0, 1)
	}
	h.kept[cause] = append(kept, d)
}

func (h *history) count(reason Reason, t tally) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := minuteOf(time.Now())
	m := &h.minutes[now%minutesKept]
	if m.number != now {
		*m = minute{number: now}
	}
	sum := &m.reasons[reason.index()]
	sum.rejected += t.rejected
	sum.healed += t.healed
	sum.failed += t.failed
}

// A Trend is one reason's last hour on one upstream.
type Trend struct {
	Reason Reason
	// PerMinute counts rejections, oldest first. The last is the current minute.
	PerMinute [minutesKept]int
	// Healed and Failed count the remedies that were tried.
	Rejected, Healed, Failed int
}

// trends returns the reasons seen in the hour up to now, in catalogue order.
func (h *history) trends(now time.Time) []Trend {
	h.mu.Lock()
	defer h.mu.Unlock()
	var trends []Trend
	first := minuteOf(now) - minutesKept + 1
	for r, entry := range catalogue {
		trend := Trend{Reason: entry.Reason}
		for i := range h.minutes {
			m := &h.minutes[i]
			if at := m.number - first; at >= 0 && at < minutesKept {
				t := m.reasons[r]
				trend.PerMinute[at] = t.rejected
				trend.Rejected += t.rejected
				trend.Healed += t.healed
				trend.Failed += t.failed
			}
		}
		if trend.Rejected > 0 {
			trends = append(trends, trend)
		}
	}
	return trends
}

// A Filter selects diagnostics. An empty field matches all.
type Filter struct {
	RequestID string // the proxy's or the provider's
	Reason    Reason
	Upstream  string
}

func (f Filter) matches(d *Diagnostic) bool {
	return (f.RequestID == "" || f.RequestID == d.RequestID || f.RequestID == d.ProviderRequestID) &&
		(f.Reason == "" || f.Reason == d.Reason) &&
		(f.Upstream == "" || f.Upstream == d.Upstream)
}

func (h *history) appendMatches(found []Diagnostic, f Filter) []Diagnostic {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, kept := range h.kept {
		for i := len(kept) - 1; i >= 0; i-- {
			if f.matches(&kept[i]) {
				found = append(found, kept[i])
			}
		}
	}
	return found
}

// Recent returns the kept diagnostics that match, newest first. The last 32
// of each reason are kept for each upstream.
func (m *Monitor) Recent(f Filter) []Diagnostic {
	found := []Diagnostic{}
	for _, u := range m.allUpstreams() {
		found = u.history.appendMatches(found, f)
	}
	slices.SortStableFunc(found, func(a, b Diagnostic) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.CompactionFailure, b.CompactionFailure))
	})
	return found
}
