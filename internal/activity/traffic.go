package activity

import (
	"maps"
	"strings"
	"time"
)

const (
	// Minutes is how far back traffic is counted.
	Minutes = 60

	// MaxNames is how many combinations of names are counted apart. A fifth of
	// them are reserved for requests that fail.
	MaxNames = 500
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

// A Minute is one minute of one client's traffic.
type Minute struct {
	Counts
	Failures, Heals map[Cause]int

	number int64 // since the Unix epoch
}

// Traffic is the last hour of one client with one model on one upstream.
type Traffic struct {
	Names
	// Pooled: the names are labels, since there was no room for the real ones.
	Pooled bool
	// Minutes are oldest first. The last is the current one.
	Minutes     [Minutes]Minute
	LastFailure time.Time
	LastCause   Cause
	// A cancelled request ends neither run.
	FailedInARow, ServedInARow int

	lastMinute int64
}

type trafficKey struct {
	Names
	pooled bool
}

type trafficTable struct {
	rows    map[trafficKey]*Traffic // whose Minutes are rings
	sweptAt int64
}

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

func (t *trafficTable) count(r *Request, labels Names) {
	now := minuteOf(r.Time)
	row := t.rowFor(r, labels, now)
	row.lastMinute = now
	minute := &row.Minutes[now%Minutes]
	if minute.number != now {
		*minute = Minute{number: now}
	}
	minute.Requests++
	if r.Repairs != "" || r.WouldRepair != "" || r.Compaction != "" {
		minute.Edited++
	}
	switch r.Verdict {
	case Cancelled:
		minute.Cancelled++
	case Failed:
		minute.Failed++
		minute.Failures = counted(minute.Failures, r.Cause())
		row.LastFailure = r.Time
		row.LastCause = r.Cause()
		row.FailedInARow++
		row.ServedInARow = 0
	default:
		row.ServedInARow++
		row.FailedInARow = 0
	}
	if r.Verdict == Healed {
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

func (t *trafficTable) rowFor(r *Request, labels Names, now int64) *Traffic {
	key := trafficKey{Names: r.Names}
	if row := t.rows[key]; row != nil {
		return row
	}
	t.sweep(now)
	room := MaxNames * 4 / 5
	if r.Verdict == Failed {
		room = MaxNames
	}
	if len(t.rows) >= room {
		key = trafficKey{Names: labels, pooled: true}
	}
	if t.rows == nil {
		t.rows = map[trafficKey]*Traffic{}
	}
	if t.rows[key] == nil {
		t.rows[key] = &Traffic{Names: key.Names, Pooled: key.pooled}
	}
	return t.rows[key]
}

// sweep drops the rows that have been idle for an hour, at most once a minute.
func (t *trafficTable) sweep(now int64) {
	if t.sweptAt == now {
		return
	}
	t.sweptAt = now
	maps.DeleteFunc(t.rows, func(_ trafficKey, row *Traffic) bool { return now-row.lastMinute >= Minutes })
}

// Traffic returns the traffic of the hour up to now, in no order.
func (l *Log) Traffic(now time.Time) []Traffic {
	first := minuteOf(now) - Minutes + 1
	l.mu.Lock()
	defer l.mu.Unlock()
	all := make([]Traffic, 0, len(l.traffic.rows))
	for _, row := range l.traffic.rows {
		if row.lastMinute >= first {
			all = append(all, row.since(first))
		}
	}
	return all
}

// since returns a copy whose minutes are in order, from first on.
func (t *Traffic) since(first int64) Traffic {
	ordered := *t
	clear(ordered.Minutes[:])
	for _, minute := range &t.Minutes {
		if at := minute.number - first; at >= 0 && at < Minutes {
			minute.Failures = maps.Clone(minute.Failures)
			minute.Heals = maps.Clone(minute.Heals)
			ordered.Minutes[at] = minute
		}
	}
	return ordered
}
