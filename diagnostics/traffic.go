package diagnostics

import (
	"maps"
	"strings"
	"time"
)

const (
	// TrafficMinutes is how far back traffic is counted.
	TrafficMinutes = minutesKept

	// maxParties is how many combinations of names are counted apart. A fifth of
	// them are reserved for requests that fail.
	maxParties = 500
)

// Counts are of finished requests.
type Counts struct{ Requests, Failed, Cancelled, Healed, Edited int }

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Requests += other.Requests
	c.Failed += other.Failed
	c.Cancelled += other.Cancelled
	c.Healed += other.Healed
	c.Edited += other.Edited
}

// A TrafficMinute is one minute of one client's traffic.
type TrafficMinute struct {
	Counts
	Failures, Heals map[Cause]int

	number  int64         // since the Unix epoch
	slowest time.Duration // of the requests that were served
}

// Traffic is the last hour of one client with one model on one upstream.
type Traffic struct {
	Parties
	Route Route
	// Pooled: the names are labels, since there was no room for the real ones.
	Pooled bool
	// Minutes are oldest first. The last is the current one.
	Minutes     [TrafficMinutes]TrafficMinute
	LastFailure time.Time
	LastCause   Cause
	LastStatus  int // of the last failure
	// A cancelled request ends neither run.
	FailedInARow, ServedInARow int
	// Overdue counts the open requests that have heard nothing for a minute, and for
	// twice as long as the slowest that was served. LongestWait is the worst of them.
	Overdue     int
	LongestWait time.Duration

	lastMinute int64
}

type trafficKey struct {
	Parties
	route  Route
	pooled bool
}

func (k trafficKey) newRow() *Traffic {
	return &Traffic{Parties: k.Parties, Route: k.route, Pooled: k.pooled}
}

type trafficTable struct {
	rows    map[trafficKey]*Traffic // whose Minutes are rings
	sweptAt int64
}

func (t *trafficTable) count(r *KeptRequest, labels Parties) {
	now := minuteOf(r.Time)
	row := t.rowFor(r, labels, now)
	row.lastMinute = now
	minute := &row.Minutes[now%TrafficMinutes]
	if minute.number != now {
		*minute = TrafficMinute{number: now}
	}
	minute.Requests++
	if r.Repairs != "" || r.WouldRepair != "" || r.Compaction != "" {
		minute.Edited++
	}
	switch r.Verdict {
	case VerdictCancelled:
		minute.Cancelled++
	case VerdictFailed:
		minute.Failed++
		minute.Failures = counted(minute.Failures, r.Cause())
		row.LastFailure = r.Time
		row.LastCause = r.Cause()
		row.LastStatus = r.Status
		row.FailedInARow++
		row.ServedInARow = 0
	default:
		row.ServedInARow++
		row.FailedInARow = 0
		minute.slowest = max(minute.slowest, time.Duration(r.Milliseconds)*time.Millisecond)
	}
	if r.Verdict == VerdictHealed {
		minute.Healed++
		for reason := range strings.SplitSeq(r.Healed, ", ") {
			minute.Heals = counted(minute.Heals, Cause{Name: reason})
		}
	}
}

func counted(counts map[Cause]int, cause Cause) map[Cause]int {
	if counts == nil {
		counts = map[Cause]int{}
	}
	counts[cause]++
	return counts
}

func (t *trafficTable) rowFor(r *KeptRequest, labels Parties, now int64) *Traffic {
	key := trafficKey{Parties: r.Parties, route: r.Route}
	if row := t.rows[key]; row != nil {
		return row
	}
	t.sweep(now)
	room := maxParties * 4 / 5
	if r.Verdict == VerdictFailed {
		room = maxParties
	}
	if len(t.rows) >= room {
		key = trafficKey{Parties: labels, route: r.Route, pooled: true}
	}
	if t.rows == nil {
		t.rows = map[trafficKey]*Traffic{}
	}
	if t.rows[key] == nil {
		t.rows[key] = key.newRow()
	}
	return t.rows[key]
}

// sweep drops the rows that have been idle for an hour, at most once a minute.
func (t *trafficTable) sweep(now int64) {
	if t.sweptAt == now {
		return
	}
	t.sweptAt = now
	maps.DeleteFunc(t.rows, func(_ trafficKey, row *Traffic) bool { return now-row.lastMinute >= TrafficMinutes })
}

// Traffic returns the traffic of the hour up to now, in no order.
func (a *Activity) Traffic(now time.Time) []Traffic {
	rows := a.rowsSince(minuteOf(now) - TrafficMinutes + 1)
	a.waiting.addOverdue(rows, now)
	all := make([]Traffic, 0, len(rows))
	for _, row := range rows {
		all = append(all, *row)
	}
	return all
}

func (a *Activity) rowsSince(first int64) map[trafficKey]*Traffic {
	a.mu.Lock()
	defer a.mu.Unlock()
	rows := map[trafficKey]*Traffic{}
	for key, row := range a.traffic.rows {
		if row.lastMinute >= first {
			rows[key] = new(row.since(first))
		}
	}
	return rows
}

// since returns a copy whose minutes are in order, from first on.
func (t *Traffic) since(first int64) Traffic {
	ordered := *t
	clear(ordered.Minutes[:])
	for _, minute := range &t.Minutes {
		if at := minute.number - first; at >= 0 && at < TrafficMinutes {
			minute.Failures = maps.Clone(minute.Failures)
			minute.Heals = maps.Clone(minute.Heals)
			ordered.Minutes[at] = minute
		}
	}
	return ordered
}
