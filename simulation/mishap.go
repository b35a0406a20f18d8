package simulation

import (
	"math/rand/v2"
	"slices"
	"sync"
)

// A mishap is something that goes wrong once.
type mishap string

// These wait at the server for a request.
const (
	unavailable        mishap = "a 503"
	overload           mishap = "an overload inside a 200"
	brokenStream       mishap = "a broken connection"
	shortStream        mishap = "a stream that ends early"
	errorThenCompleted mishap = "an error event, then completed"
	misnamedArgument   mishap = "a misnamed argument"
)

// These happen before a turn.
const (
	restart     mishap = "a restart"
	storeOutage mishap = "a store outage"
	renewedKey  mishap = "a renewed key"
	reportMode  mishap = "the switch to report mode"
)

func drawMishap(random *rand.Rand, f family) mishap {
	possible := []mishap{unavailable, unavailable, brokenStream, shortStream, misnamedArgument, restart, storeOutage, renewedKey}
	if f != chatOnly { // report mode translates nothing
		possible = append(possible, reportMode)
	}
	if f == gateway || f == chatOnly {
		possible = append(possible, errorThenCompleted)
	}
	if oneIn(random, 3) { // waiting one out takes real time
		possible = append(possible, overload)
	}
	return pick(random, possible...)
}

// A purpose is what a request to the server is for.
type purpose string

const (
	forTurn    purpose = "turn"
	forSummary purpose = "summary"
)

// An ambush holds the mishaps that wait at a server.
type ambush struct {
	mu      sync.Mutex
	waiting []trap
	sprung  []mishap
}

type trap struct {
	purpose purpose
	mishap  mishap
}

func (a *ambush) lay(p purpose, m mishap) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.waiting = append(a.waiting, trap{p, m})
}

// spring takes the first of some mishaps that waits for a purpose, or returns "".
func (a *ambush) spring(p purpose, among ...mishap) mishap {
	a.mu.Lock()
	defer a.mu.Unlock()
	at := slices.IndexFunc(a.waiting, func(t trap) bool { return t.purpose == p && slices.Contains(among, t.mishap) })
	if at < 0 {
		return ""
	}
	m := a.waiting[at].mishap
	a.waiting = slices.Delete(a.waiting, at, at+1)
	a.sprung = append(a.sprung, m)
	return m
}

// past returns the mishaps that requests have met.
func (a *ambush) past() []mishap {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clip(a.sprung)
}
