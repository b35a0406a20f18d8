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
}

// newHeadline needs the clients that suffer most first.
func newHeadline(clients []client, inFlight int64, now time.Time) headline {
	var total diagnostics.Counts
	for _, c := range clients {
		total.Add(c.Now)
	}
	var h headline
	switch {
	case len(clients) == 0 || clients[0].State == idle:
		h = noTraffic(inFlight)
	case clients[0].State >= unserved:
		h = outage(clients, total, now)
	case clients[0].State == givingUp:
		h = cancellations(clients[0], inFlight)
	case clients[0].State == someFailed:
		h = scatteredFailures(clients, total, now)
	default:
		h = allServed(clients, total)
	}
	if h.Worst == nil {
		h.Details = append(h.Details, pastFailures(clients, now)...)
	}
	return h
}

func noTraffic(inFlight int64) headline {
	if inFlight > 0 {
		return headline{Tone: quiet, Title: fmt.Sprintf("No request has finished in the last %d minutes", nowMinutes), Details: []string{
			fmt.Sprintf("Still open: %s. Until one ends, nothing shows whether the provider answers.", plural(int(inFlight), "request")),
		}}
	}
	return headline{Tone: quiet, Title: fmt.Sprintf("No traffic in the last %d minutes", nowMinutes), Details: []string{
		"Nothing shows whether a request would be served. If clients should be sending, check their base URL and the load balancer.",
	}}
}

func outage(clients []client, total diagnostics.Counts, now time.Time) headline {
	worst := &clients[0]
	h := headline{Tone: bad, Worst: worst}
	// A client with too few requests to count as down must still have failed its last.
	anyServed := slices.ContainsFunc(clients, func(c client) bool {
		return c.Now.Requests > c.Now.Cancelled && c.State != down && c.FailedInARow == 0
	})
	if worst.State == down && total.Failed > worst.Now.Failed && !anyServed {
		h.Title = "Every request is failing, worst for " + worst.Who()
		h.Details = []string{fmt.Sprintf("%s of %s failed in the last %d minutes. The failures began at about %s.",
			count(total.Failed), plural(total.Requests, "request"), nowMinutes, worst.failingSince(now))}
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
	others := slices.DeleteFunc(slices.Clone(clients[1:]), func(c client) bool { return c.State < unserved })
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

func cancellations(c client, inFlight int64) headline {
	return headline{Tone: warn, Title: "Most requests of " + c.Who() + " are cancelled", Details: []string{
		fmt.Sprintf("It left %s of its %s in the last %d minutes before the answer was complete, and %s are open in all.",
			count(c.Now.Cancelled), plural(c.Now.Requests, "request"), nowMinutes, count(int(inFlight))),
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

func allServed(clients []client, total diagnostics.Counts) headline {
	h := headline{Tone: good, Title: "Every client is being served"}
	answered := total.Requests - total.Failed - total.Cancelled
	if total.Failed > 0 {
		h.Title = "Clients are being served again"
	} else if len(lastFailed(clients)) > 0 {
		h.Title = fmt.Sprintf("No request failed in the last %d minutes", nowMinutes)
	}
	if answered == 0 {
		h = headline{Tone: quiet, Title: fmt.Sprintf("No request was answered in the last %d minutes", nowMinutes)}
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
	return slices.DeleteFunc(slices.Clone(clients), func(c client) bool { return c.FailedInARow < minFailures })
}
