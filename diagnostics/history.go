package diagnostics

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
)

const (
	// keptDiagnostics is how many an upstream keeps. A flood from one client, or
	// of one cause, pushes out only itself.
	keptDiagnostics = 1000

	minutesKept = 60
)

// A history is an upstream's recent past: its last diagnostics, and counts by
// the minute. Its size is bounded, and the zero value is ready for use.
type history struct {
	mu      sync.Mutex
	kept    fair[Diagnostic]
	minutes [minutesKept]minute // a ring
}

type minute struct {
	number  int64 // since the Unix epoch
	reasons map[rejection.Reason]tally
}

type tally struct{ rejected, healed, failed int }

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

func (h *history) keep(d Diagnostic, clientLabel string) {
	cause := cmp.Or(string(d.Reason), d.CompactionFailure)
	if d.Outcome != "" {
		cause = "own " + d.Code
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept.add(keptDiagnostics, d, clientLabel, d.Client, cause, string(d.Action)+" "+d.Fingerprint)
}

func (h *history) count(reason rejection.Reason, t tally) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := minuteOf(time.Now())
	m := &h.minutes[now%minutesKept]
	if m.number != now {
		*m = minute{number: now, reasons: map[rejection.Reason]tally{}}
	}
	reason = reason.Entry().Reason
	sum := m.reasons[reason]
	sum.rejected += t.rejected
	sum.healed += t.healed
	sum.failed += t.failed
	m.reasons[reason] = sum
}

// A Trend is one reason's last hour on one upstream.
type Trend struct {
	Reason rejection.Reason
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
	for _, entry := range rejection.Catalogue() {
		trend := Trend{Reason: entry.Reason}
		for i := range h.minutes {
			m := &h.minutes[i]
			if at := m.number - first; at >= 0 && at < minutesKept {
				t := m.reasons[entry.Reason]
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
	RequestID string // the proxy's, the provider's or a trace's
	Reason    rejection.Reason
	Upstream  string

	Client      string
	Model       string // a final * matches any ending
	Fingerprint string
	Code        string // the proxy's or the provider's
}

// Matches reports whether f selects d.
func (f Filter) Matches(d Diagnostic) bool {
	prefix, isPrefix := strings.CutSuffix(f.Model, "*")
	return (f.RequestID == "" || f.RequestID == d.RequestID || f.RequestID == d.ProviderRequestID || f.RequestID == d.TraceID) &&
		(f.Reason == "" || f.Reason == d.Reason) &&
		(f.Upstream == "" || f.Upstream == d.Upstream) &&
		(f.Client == "" || f.Client == d.Client) &&
		(f.Model == "" || f.Model == d.Model || isPrefix && strings.HasPrefix(d.Model, prefix)) &&
		(f.Fingerprint == "" || f.Fingerprint == d.Fingerprint) &&
		(f.Code == "" || f.Code == d.Code)
}

func (h *history) appendMatches(found []Diagnostic, f Filter) []Diagnostic {
	h.mu.Lock()
	defer h.mu.Unlock()
	for d := range h.kept.all() {
		if f.Matches(d) {
			found = append(found, d)
		}
	}
	return found
}

// Recent returns the kept diagnostics that match, newest first. Each upstream
// keeps 1,000, which are shared out among its clients and their reasons.
func (m *Monitor) Recent(f Filter) []Diagnostic {
	found := []Diagnostic{}
	for _, u := range m.allUpstreams() {
		found = u.history.appendMatches(found, f)
	}
	slices.Reverse(found) // so that the last comes first where times are equal
	slices.SortStableFunc(found, func(a, b Diagnostic) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.CompactionFailure, b.CompactionFailure))
	})
	return found
}
