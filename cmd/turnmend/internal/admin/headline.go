package admin

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

// A tone is a CSS class that says how bad something is.
type tone string

const (
	quiet tone = "quiet"
	good  tone = "good"
	warn  tone = "warn"
	bad   tone = "bad"
)

// A headline says what clients suffer now.
type headline struct {
	Tone    tone
	Title   string
	Details []string
	// Worst is the client whose errors the title is about, or nil.
	Worst *client
	// Truncated is the silent truncation that the title is about, or nil.
	Truncated *diagnostics.Diagnostic
	// ShowsURLs: clients may have the wrong base URL.
	ShowsURLs bool
}

// A scope is what a headline is about.
type scope struct {
	subject   subject
	clients   []client // that suffer most first
	truncated *diagnostics.Diagnostic
	inFlight  int64 // 0 with a subject
}

func newHeadline(of scope, now time.Time) headline {
	clients := withoutOptional(of.clients)
	var total diagnostics.Counts
	for _, c := range clients {
		total.Add(c.Now)
	}
	worst := idle
	if len(clients) > 0 {
		worst = clients[0].State
	}
	var h headline
	switch {
	case worst >= failing:
		h = outage(clients, total, now)
	case of.truncated != nil && now.Sub(of.truncated.Time) < rareClientWait:
		h = truncation(of.truncated, now)
	case worst == waiting:
		h = overdue(clients[0])
	case worst == unserved:
		h = outage(clients, total, now)
	case worst == givingUp:
		h = cancellations(clients[0])
	case worst == someFailed:
		h = scatteredFailures(clients, total, now)
	case worst == idle:
		h = noTraffic(of)
	default:
		h = allServed(of.subject, clients, total)
	}
	if h.Worst != nil && h.Worst.lacksRoute() {
		h.ShowsURLs = true
		h.Details = slices.Insert(h.Details, 0, fmt.Sprintf("It gets %d, so check the path that it posts to.", h.Worst.LastStatus))
	}
	h.Details = append(h.Details, sideNotes(clients, worst == waiting && h.Truncated == nil)...)
	if h.Worst == nil {
		h.Details = append(h.Details, pastFailures(clients, now)...)
	}
	return h
}

func withoutOptional(clients []client) []client {
	return only(clients, func(c client) bool { return c.State != optional })
}

func only(clients []client, keep func(client) bool) []client {
	return slices.DeleteFunc(slices.Clone(clients), func(c client) bool { return !keep(c) })
}

// sideNotes name the clients that wait, and those that are not mended. The title may tell of the first that waits.
func sideNotes(clients []client, toldOfFirst bool) []string {
	var notes []string
	late := only(clients, func(c client) bool { return c.Overdue > 0 })
	if toldOfFirst {
		late = late[1:]
	}
	if len(late) > 0 {
		notes = append(notes, "Also waiting for an answer: "+nameSome(late)+".")
	}
	if unmended := only(clients, func(c client) bool { return c.Route.IsOtherAPI() && c.Now.Requests > 0 }); len(unmended) > 0 {
		notes = append(notes, "Not mended: "+nameSome(unmended)+".")
	}
	return notes
}

func noTraffic(of scope) headline {
	if of.inFlight > 0 {
		return headline{Tone: quiet, Title: fmt.Sprintf("No request has finished in the last %d minutes", nowMinutes), Details: []string{
			fmt.Sprintf("Still open: %s. Until one ends, nothing shows whether the provider answers.", plural(int(of.inFlight), "request")),
		}}
	}
	h := headline{Tone: quiet, Title: fmt.Sprintf("No traffic in the last %d minutes", nowMinutes), ShowsURLs: true, Details: []string{
		"Nothing shows whether a request would be served. If clients should be sending, check their base URL and the load balancer.",
	}}
	if of.subject != (subject{}) {
		h.Title = fmt.Sprintf("No request of %s has finished in the last %d minutes", of.subject.or("any client"), nowMinutes)
	}
	return h
}

func truncation(d *diagnostics.Diagnostic, now time.Time) headline {
	return headline{Tone: bad, Truncated: d, Title: fmt.Sprintf("%s seems to truncate the histories of %s", d.Upstream, d.Model), Details: []string{
		fmt.Sprintf("It last answered from a part of a history %s ago, and the client got a 200.", span(now.Sub(d.Time))),
	}}
}

func overdue(c client) headline {
	return headline{Tone: warn, Title: fmt.Sprintf("No answer to %s of %s", plural(c.Overdue, "request"), c.Who()), Details: []string{
		fmt.Sprintf("The longest wait is %s, on upstream %s. Check the provider's status page, or the server's queue.", span(c.LongestWait), c.Upstream),
	}}
}

func outage(clients []client, total diagnostics.Counts, now time.Time) headline {
	worst := &clients[0]
	h := headline{Tone: bad, Worst: worst}
	active := only(clients, func(c client) bool { return c.Now.Requests > c.Now.Cancelled })
	// A client with too few requests to count as down must have failed them all.
	anyServed := slices.ContainsFunc(active, func(c client) bool { return c.State != down && c.Now.Failed < c.Now.Requests-c.Now.Cancelled })
	if worst.State == down && len(active) > 1 && !anyServed {
		inARow := 0
		for _, c := range active {
			inARow += c.FailedInARow
		}
		h.Title = "Every request is failing, worst for " + worst.Who()
		h.Details = []string{fmt.Sprintf("Each client's latest requests have failed, %s in all. The failures began at about %s.", count(inARow), worst.failingSince(now))}
		return h
	}
	switch worst.State {
	case unserved:
		h.Tone = warn
		h.Title = fmt.Sprintf("The last %s of %s failed, the latest %s ago", plural(worst.FailedInARow, "request"), worst.Who(), span(now.Sub(worst.LastFailure)))
		h.Details = []string{"It has not been served since, and may have stopped trying."}
	case down:
		h.Title = "Every request of " + worst.Who() + " is failing"
	default:
		h.Title = fmt.Sprintf("%s of the requests of %s are failing", percent(int64(worst.Now.Failed), int64(worst.Now.Requests)), worst.Who())
	}
	if worst.Now.Failed > 0 {
		h.Details = []string{worst.tally(now), "The failures began at about " + worst.failingSince(now) + "."}
	}
	if worst.State == down && worst.Now.Failed < worst.Now.Requests {
		h.Details = slices.Insert(h.Details, 0, "Its last "+plural(worst.FailedInARow, "request")+" failed.")
	}
	others := only(clients[1:], func(c client) bool { return c.State.isFailing() })
	if len(others) > 0 {
		h.Details = append(h.Details, "Also failing: "+nameSome(others)+".")
	}
	if rest := total.Requests - worst.Now.Requests; rest > 0 {
		h.Details = append(h.Details, fmt.Sprintf("Of all other requests, %s of %s failed.", count(total.Failed-worst.Now.Failed), count(rest)))
	}
	return h
}

func (c client) tally(now time.Time) string {
	return fmt.Sprintf("%s of its %s failed in the last %d minutes, the latest %s ago.",
		count(c.Now.Failed), plural(c.Now.Requests, "request"), nowMinutes, span(now.Sub(c.LastFailure)))
}

func nameSome(clients []client) string {
	const most = 3
	var names []string
	for _, c := range first(clients, most) {
		names = append(names, c.Who())
	}
	if len(clients) > most {
		names = append(names, fmt.Sprintf("and %d more", len(clients)-most))
	}
	return strings.Join(names, ", ")
}

func cancellations(c client) headline {
	return headline{Tone: warn, Title: "Most requests of " + c.Who() + " are cancelled", Details: []string{
		fmt.Sprintf("It left %s of its %s in the last %d minutes before the answer was complete.",
			count(c.Now.Cancelled), plural(c.Now.Requests, "request"), nowMinutes),
		"Clients do that when the provider is slower than their timeout.",
	}}
}

func scatteredFailures(clients []client, total diagnostics.Counts, now time.Time) headline {
	h := headline{Tone: warn, Worst: &clients[0], Details: []string{clients[0].tally(now)}}
	h.Title = fmt.Sprintf("%s of %s failed, worst for %s", count(total.Failed), plural(total.Requests, "request"), h.Worst.Who())
	if total.Failed >= outageRun && 2*total.Failed >= total.Requests { // many clients, each too small to show it
		h.Tone = bad
	}
	return h
}

func allServed(about subject, clients []client, total diagnostics.Counts) headline {
	h := headline{Tone: good, Title: "Every client is being served"}
	answered := total.Requests - total.Failed - total.Cancelled
	again, none := "Clients are being served again", "No request"
	if about != (subject{}) {
		h.Title = about.or("Every client") + " is being served"
		again = h.Title + " again"
		none += " of " + about.or("any client")
	}
	if total.Failed > 0 {
		h.Title = again
	} else if len(lastFailed(clients)) > 0 {
		h.Title = fmt.Sprintf("%s failed in the last %d minutes", none, nowMinutes)
	}
	if answered == 0 {
		h = headline{Tone: quiet, Title: fmt.Sprintf("%s was answered in the last %d minutes", none, nowMinutes)}
	} else {
		h.Details = []string{fmt.Sprintf("%s got an answer in the last %d minutes.", plural(answered, "request"), nowMinutes)}
	}
	if total.Healed > 0 {
		h.Details = append(h.Details, fmt.Sprintf("For %s of them, turnmend first healed a rejection.", count(total.Healed)))
	}
	if total.Cancelled > 0 {
		h.Details = append(h.Details, fmt.Sprintf("Clients cancelled %s.", plural(total.Cancelled, "request")))
	}
	return h
}

// pastFailures tells of the hour's failures, in the past tense.
func pastFailures(clients []client, now time.Time) []string {
	var most client
	var failed int
	var last time.Time
	for _, c := range clients {
		failed += c.Hour.Failed
		if c.Hour.Failed > most.Hour.Failed {
			most = c
		}
		if c.LastFailure.After(last) {
			last = c.LastFailure
		}
	}
	if failed == 0 {
		return nil
	}
	details := []string{fmt.Sprintf("Earlier this hour, %s failed, most for %s. The last was %s ago.", plural(failed, "request"), most.Who(), span(now.Sub(last)))}
	if gone := lastFailed(clients); len(gone) > 0 {
		details = append(details, "Not served since: "+nameSome(gone)+".")
	}
	return details
}

// lastFailed returns the clients whose last few requests all failed.
func lastFailed(clients []client) []client {
	return only(clients, func(c client) bool { return c.FailedInARow >= minFailures })
}
