package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
)

// A runReport says what the proxy did for its agent.
type runReport struct {
	turns, healed, cuts     int
	failedCuts, storeErrors int
	repairs, wouldRepair    tally // edits by rule
	failures                tally // requests by cause
}

type tally map[string]int

func (t tally) add(name string, n int64) {
	if n > 0 {
		t[name] += int(n)
	}
}

// String has the form of the header X-Turnmend-Repairs.
func (t tally) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, fmt.Sprint(name, "=", t[name]))
	}
	return strings.Join(parts, ", ")
}

func newRunReport(monitor *diagnostics.Monitor) runReport {
	snapshot := monitor.Snapshot()
	r := runReport{storeErrors: int(snapshot.StoreErrors), repairs: tally{}, wouldRepair: tally{}, failures: tally{}}
	for _, u := range snapshot.Upstreams {
		r.turns += int(u.Turns)
		r.healed += int(u.Requests[diagnostics.Healed])
		r.cuts += int(u.Checkpoints)
		r.failedCuts += int(u.FailedCompactions)
		for _, rule := range u.Repairs {
			r.repairs.add(rule.Rule, rule.Applied)
			r.wouldRepair.add(rule.Rule, rule.Reported)
		}
	}
	for _, request := range monitor.Activity().Requests() {
		if request.Verdict == diagnostics.VerdictFailed {
			r.failures.add(cmp.Or(request.Cause().Name, request.Outcome), 1)
		}
	}
	return r
}

func (r runReport) hasFailures() bool { return len(r.failures)+r.failedCuts+r.storeErrors > 0 }

func (r runReport) print(w io.Writer) {
	if r.turns == 0 {
		say(w, "no turn came through. If the agent had one, it went to another provider, or not by the Responses API")
	} else {
		say(w, "%s, %d healed after a rejection, %s of the history", count(r.turns, "turn"), r.healed, count(r.cuts, "cut"))
	}
	if len(r.repairs) > 0 {
		say(w, "repairs: %s", r.repairs)
	}
	if len(r.wouldRepair) > 0 {
		say(w, "repairs that were only reported: %s", r.wouldRepair)
	}
	if len(r.failures) > 0 {
		say(w, "failed requests: %s", r.failures)
	}
	if r.failedCuts > 0 {
		say(w, "%s failed", count(r.failedCuts, "cut"))
	}
	if r.storeErrors > 0 {
		say(w, "the store failed %s", count(r.storeErrors, "time"))
	}
}
