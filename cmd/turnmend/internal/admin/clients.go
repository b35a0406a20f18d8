package admin

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
)

const (
	// nowMinutes is what the page means by now. The last of them is the current one.
	nowMinutes = 5

	// Fewer than minFailures prove nothing about a client, and fewer than one
	// in minorShare requests are no emergency.
	minFailures = 3
	minorShare  = 20
	// A run of this many failures is an outage, however well things went before it.
	outageRun = 10
	// A client that asks rarely counts as failing for this long after its last try.
	rareClientWait = 15 * time.Minute
)

// A state is how a client fares now. The greater is the worse.
type state int

const (
	idle       state = iota
	optional         // it posts to a route that the provider lacks, and its turns are served
	served           // no request failed
	recovered        // some failed, and that is over
	someFailed       // a few, or a small share
	givingUp         // it cancels most of its requests, as when the provider hangs
	unserved         // its last requests failed, and it has not asked for some minutes
	waiting          // some of its requests are overdue
	failing
	down // every request fails
)

// A client is one client's last hour with one model on one upstream.
type client struct {
	*diagnostics.Traffic
	Now, Hour diagnostics.Counts
	State     state
	Cause     diagnostics.Cause // the most common now, or else the last
}

// newClients returns the clients that suffer most first.
func newClients(traffic []diagnostics.Traffic, now time.Time) []client {
	clients := make([]client, len(traffic))
	for i := range traffic {
		clients[i] = newClient(&traffic[i], now)
	}
	excuseOptionalRoutes(clients)
	slices.SortFunc(clients, func(a, b client) int {
		return cmp.Or(cmp.Compare(b.State, a.State), cmp.Compare(b.Overdue, a.Overdue), cmp.Compare(b.failedShare(), a.failedShare()),
			cmp.Compare(b.Hour.Failed, a.Hour.Failed), cmp.Compare(b.Hour.Requests, a.Hour.Requests),
			cmp.Compare(a.Client, b.Client), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Upstream, b.Upstream), cmp.Compare(a.Route, b.Route))
	})
	return clients
}

// excuseOptionalRoutes finds the routes that a client can do without, such as one for telemetry.
func excuseOptionalRoutes(clients []client) {
	answered := map[string]bool{}
	for _, c := range clients {
		if c.Route != diagnostics.OtherRoute && c.Hour.Requests > c.Hour.Failed+c.Hour.Cancelled {
			answered[c.Client] = true
		}
	}
	for i, c := range clients {
		if c.Route == diagnostics.OtherRoute && c.lacksRoute() && answered[c.Client] {
			clients[i].State = optional
		}
	}
}

// lacksRoute reports whether the client's last error was for a path that nothing serves.
func (c client) lacksRoute() bool {
	switch c.LastCause.Name {
	case string(rejection.EndpointNotSupported), apierror.NoUpstream.Code:
		return true
	case string(rejection.Unknown):
		return c.LastStatus == http.StatusNotFound || c.LastStatus == http.StatusMethodNotAllowed
	}
	return false
}

func newClient(traffic *diagnostics.Traffic, now time.Time) client {
	c := client{Traffic: traffic, Cause: traffic.LastCause}
	causes := map[diagnostics.Cause]int{}
	for at, minute := range &traffic.Minutes {
		c.Hour.Add(minute.Counts)
		if at >= diagnostics.TrafficMinutes-nowMinutes {
			c.Now.Add(minute.Counts)
			addAll(causes, minute.Failures)
		}
	}
	if len(causes) > 0 {
		c.Cause = mostCommon(causes)
	}
	c.State = c.stateAt(now)
	return c
}

func addAll(sums, counts map[diagnostics.Cause]int) {
	for cause, n := range counts {
		sums[cause] += n
	}
}

func mostCommon(counts map[diagnostics.Cause]int) diagnostics.Cause {
	return slices.MaxFunc(slices.Collect(maps.Keys(counts)), func(a, b diagnostics.Cause) int {
		return cmp.Or(cmp.Compare(counts[a], counts[b]), cmp.Compare(a.Name, b.Name))
	})
}

func (c client) stateAt(now time.Time) state {
	sinceFailure := now.Sub(c.LastFailure)
	answered := c.Now.Requests - c.Now.Cancelled
	switch {
	case c.Now.Failed > 0 && c.FailedInARow >= outageRun:
		return down
	case c.Now.Failed > 0 && c.FailedInARow >= minFailures && c.Now.Failed == answered:
		return down
	case c.Now.Failed >= minFailures && c.Now.Failed*minorShare >= answered && !c.hasRecovered(sinceFailure):
		return failing
	case c.Overdue > 0:
		return waiting
	case c.Now.Failed == 0 && c.FailedInARow >= minFailures && sinceFailure < rareClientWait:
		return unserved
	case c.Now.Cancelled >= outageRun && c.Now.Cancelled > answered:
		return givingUp
	case c.Now.Failed > 0 && c.hasRecovered(sinceFailure):
		return recovered
	case c.Now.Failed > 0:
		return someFailed
	case c.Now.Requests > 0:
		return served
	}
	return idle
}

// hasRecovered reports whether so many requests were served since the last
// failure that five of them would have failed, had the trouble gone on.
func (c client) hasRecovered(sinceFailure time.Duration) bool {
	before := max(c.Now.Failed, c.Now.Requests-c.Now.Cancelled-c.ServedInARow)
	return sinceFailure >= time.Minute && c.ServedInARow*c.Now.Failed >= 5*before
}

// failingSince writes when the last run of minutes with failures began. A minute with no requests does not end a run.
func (c client) failingSince(now time.Time) string {
	began := diagnostics.TrafficMinutes
	for at, minute := range slices.Backward(c.Minutes[:]) {
		if minute.Failed > 0 {
			began = at
		} else if minute.Requests > 0 && began < diagnostics.TrafficMinutes {
			break
		}
	}
	clock := now.UTC().Add(time.Duration(began+1-diagnostics.TrafficMinutes) * time.Minute).Format("15:04")
	if began == 0 {
		return clock + ", or earlier"
	}
	return clock
}

// failedShare counts two more requests as served, so that 1 of 1 ranks below 90 of 100.
func (c client) failedShare() float64 { return float64(c.Now.Failed) / float64(c.Now.Requests+2) }

// Who names the client and its model in a sentence.
func (c client) Who() string {
	who := c.Client
	if who == "other" {
		who = "an unnamed client"
	}
	if c.Pooled {
		who = "the clients counted as " + c.Client
	}
	if on := cmp.Or(string(c.Route), c.Model); on != "" {
		return who + " on " + on
	}
	return who
}

// Link returns the address of the client's requests.
func (c client) Link() string {
	if c.Pooled {
		return linkTo(diagnostics.Parties{Upstream: c.Upstream}, diagnostics.Cause{})
	}
	return linkTo(c.Parties, diagnostics.Cause{})
}

// A spark is one minute in the small chart of a client's hour.
type spark struct {
	Minute int
	Tone   tone
}

// Sparks returns the minutes in which the client sent anything.
func (c client) Sparks() []spark {
	var sparks []spark
	for at, minute := range &c.Minutes {
		switch {
		case minute.Failed > 0 && 2*minute.Failed >= minute.Requests:
			sparks = append(sparks, spark{at, bad})
		case minute.Failed > 0:
			sparks = append(sparks, spark{at, warn})
		case minute.Requests > minute.Cancelled:
			sparks = append(sparks, spark{at, good})
		case minute.Requests > 0:
			sparks = append(sparks, spark{at, quiet})
		}
	}
	return sparks
}

func (s state) String() string {
	return [...]string{"idle", "optional", "served", "recovered", "some failed", "giving up", "not served", "waiting", "failing", "all failing"}[s]
}

// Tone colours the state.
func (s state) Tone() tone {
	return [...]tone{quiet, quiet, good, good, warn, warn, warn, warn, bad, bad}[s]
}

func (s state) isFailing() bool { return s == unserved || s >= failing }
