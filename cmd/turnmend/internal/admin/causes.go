package admin

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

// A cause is rising when the last nowMinutes hold at least minRising errors,
// and twice as many as the same time before them.
const minRising = 5

type perMinute [diagnostics.TrafficMinutes]int

// Hour adds up all minutes.
func (p *perMinute) Hour() int { return sum(p[:]) }

// Now adds up the last nowMinutes.
func (p *perMinute) Now() int { return sum(p[len(p)-nowMinutes:]) }

func (p *perMinute) before() int { return sum(p[len(p)-2*nowMinutes : len(p)-nowMinutes]) }

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// A causeRow is one cause's last hour on one upstream.
type causeRow struct {
	diagnostics.Cause
	Upstream       string
	Failed, Healed perMinute
	Rising         bool
	// Worst is who had most of them. The advice is for its model.
	Worst  client
	Advice advice

	worstCount int
}

// newCauseRows puts first what clients feel now.
func newCauseRows(clients []client, uptime time.Duration, c config) []*causeRow {
	type key struct {
		diagnostics.Cause
		upstream string
	}
	byKey := map[key]*causeRow{}
	for _, client := range clients {
		own := map[*causeRow]int{}
		row := func(cause diagnostics.Cause, n int) *causeRow {
			k := key{cause, client.Upstream}
			if byKey[k] == nil {
				byKey[k] = &causeRow{Cause: cause, Upstream: client.Upstream}
			}
			own[byKey[k]] += n
			return byKey[k]
		}
		for at, minute := range &client.Minutes {
			for cause, n := range minute.Failures {
				row(cause, n).Failed[at] += n
			}
			for cause, n := range minute.Heals {
				row(cause, n).Healed[at] += n
			}
		}
		for r, n := range own {
			if n > r.worstCount {
				r.worstCount = n
				r.Worst = client
			}
		}
	}
	for _, r := range byKey {
		now := r.Failed.Now() + r.Healed.Now()
		// Just after a start there is nothing to compare with.
		r.Rising = uptime >= 2*nowMinutes*time.Minute && now >= minRising && now >= 2*(r.Failed.before()+r.Healed.before())
		r.Advice = c.advise(r.Cause, r.Worst.Parties)
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b *causeRow) int {
		return cmp.Or(cmp.Compare(b.Failed.Now(), a.Failed.Now()), cmp.Compare(b.Failed.Hour(), a.Failed.Hour()),
			cmp.Compare(b.Healed.Hour(), a.Healed.Hour()), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Link(), b.Link()))
	})
}

// Link returns the address of the row's requests.
func (r *causeRow) Link() string { return linkTo(diagnostics.Parties{Upstream: r.Upstream}, r.Cause) }
