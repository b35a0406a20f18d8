package diagnostics

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/turnmend/turnmend/diagnostics/rejection"
)

// An Upstream records what happens between the proxy and one provider. It is
// safe for concurrent use. A label value that is not listed is folded into one
// that is, so only new [Labels] add series.
type Upstream struct {
	name     string
	history  history
	activity *Activity // the monitor's

	inFlight                             prometheus.Gauge
	requests, rejections, heals, repairs counters
	replyRepairs, lessons                counters
	tokens, removed, summaryTokens       counters
	compactions, stalls, stallSeconds    counters
	duration, firstEvent, overhead       histograms
	droppedReasoning                     counters
	auditFailures                        counters
	clients                              *clientMetrics
	costs                                costMetrics
	checks                               checkMetrics
}

func newUpstream(name string, registry prometheus.Registerer, rules label, activity *Activity) *Upstream {
	r := prometheus.WrapRegistererWith(prometheus.Labels{"upstream": name}, registry)
	counter := func(name, help string, labels ...label) counters {
		return newCounters(r, definition{name: name, help: help, labels: labels})
	}
	histogram := func(name, help string, buckets []float64, labels ...label) histograms {
		return newHistograms(r, definition{name: name, help: help, labels: labels, buckets: buckets})
	}
	modelTime := []float64{.1, .25, .5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 640}
	ownTime := []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1}
	return &Upstream{
		name:     name,
		activity: activity,
		inFlight: newGauge(r, definition{name: "requests_in_flight", help: "Requests being served, open streams included."}),
		requests: counter("requests_total",
			"Finished requests, by how they ended for the client.", kindLabel, outcomeLabel),
		rejections: counter("rejections_total",
			"Rejections by the provider, healed or not, inside a 200 stream too. One request can have several.", reasonLabel),
		heals: counter("heals_total",
			"Remedies tried after a rejection, by whether the request was then accepted.", reasonLabel, healLabel),
		repairs: counter("repairs_total",
			"Edits to requests. A history that is resent is repaired, and counted, on every turn.", rules, stateLabel),
		replyRepairs: counter("reply_repairs_total", "Edits to replies, for each event or item that was edited.", replyRuleLabel),
		lessons:      counter("lessons_total", "New lessons. Of the replicas that share a store, the first to store one counts it.", lessonLabel),
		tokens: counter("tokens_total",
			"Tokens of clients' requests, as the provider reported them. Cached tokens are part of input.", tokenLabel),
		removed: counter("removed_tokens_total",
			"Estimated input tokens that checkpoints kept from being sent, summed over turns. Most would have been cached, so it is not the saving: see `turnmend_cost_tokens_total`."),
		summaryTokens: counter("compaction_tokens_total",
			"Tokens spent on the proxy's own summary requests. Cached tokens are part of input.", tokenLabel),
		compactions: counter("compactions_total",
			"Attempts to compact a history.", triggerLabel, methodLabel, compactionLabel),
		droppedReasoning: counter("dropped_reasoning_total",
			"Reasoning items that the provider says it left out of compacted turns, since what precedes them changed. Each counts in every turn that holds it."),
		stalls:       counter("stalls_total", "Turns that had to wait for a summary."),
		stallSeconds: counter("stall_seconds_total", "Time that turns spent waiting for a summary."),
		duration: histogram("request_duration_seconds",
			"Time from a request's arrival to the end of its reply.", modelTime, kindLabel),
		firstEvent:    histogram("first_event_seconds", "Time to the first event of a streamed reply.", modelTime),
		overhead:      histogram("overhead_seconds", "Time that the proxy's own work added to a request.", ownTime),
		clients:       newClientMetrics(r),
		auditFailures: newAuditCounters(r),
		costs:         newCostMetrics(r),
		checks:        newCheckMetrics(r),
	}
}

// Begin counts a request as in flight, until [Upstream.End].
func (u *Upstream) Begin() { u.inFlight.Inc() }

// End records a finished request. One that did not simply succeed leaves its
// ids as an exemplar, and one that ended in the proxy's own error a diagnostic.
func (u *Upstream) End(e Exchange) {
	defer u.inFlight.Dec()
	e.Upstream = u.name
	countOutcome(u.requests.at(string(e.Kind), string(e.Outcome)), e)
	if e.Labels != (Labels{}) && e.Route == "" {
		countOutcome(u.clients.of(e.Labels).requests.at(string(e.Outcome)), e)
	}
	if e.Error != "" {
		u.keep(e.ownError())
	}
	e.recordIn(u.activity)
	observeWithTrace(u.duration.at(string(e.Kind)), e.Duration.Seconds(), e.RequestID, e.TraceID)
	if e.FirstEvent > 0 {
		u.firstEvent.at().Observe(e.FirstEvent.Seconds())
	}
	if e.Overhead > 0 {
		u.overhead.at().Observe(e.Overhead.Seconds())
	}
}

func countOutcome(requests prometheus.Counter, e Exchange) {
	if e.Outcome == OK {
		requests.Inc()
	} else {
		incWithExemplar(requests, e.RequestID, e.TraceID)
	}
}

// Rejected counts a rejection and keeps its diagnostic, which should come
// from [NewDiagnostic].
func (u *Upstream) Rejected(d Diagnostic) {
	d.Upstream = u.name
	d.Reason = d.Reason.Entry().Reason
	incWithExemplar(u.rejections.at(string(d.Reason)), d.RequestID, d.TraceID)
	u.keep(d)
	u.history.count(d.Reason, tally{rejected: 1})
	if d.Reason == rejection.Unknown {
		names := Parties{Upstream: u.name, Client: d.Client, Model: d.Model}
		u.activity.recordUnknown(d.Fingerprint, &KeptRequest{Time: d.Time, ID: d.RequestID, Parties: names, Status: d.Status})
	}
}

func (u *Upstream) keep(d Diagnostic) { u.history.keep(d, u.clients.labelOf(d.Client)) }

// Heal records whether the remedy for a rejection got the request accepted.
func (u *Upstream) Heal(reason rejection.Reason, healed bool) {
	outcome, t := "failed", tally{failed: 1}
	if healed {
		outcome, t = "healed", tally{healed: 1}
	}
	u.heals.at(string(reason), outcome).Inc()
	u.history.count(reason, t)
}

// Repair counts n edits by a rule. A rule that [NewMonitor] was not given
// counts as "other".
func (u *Upstream) Repair(rule string, state RepairState, n int) {
	add(u.repairs.at(rule, string(state)), n)
}

// ReplyRepair counts n edits of a reply by a rule.
func (u *Upstream) ReplyRepair(rule string, n int) { add(u.replyRepairs.at(rule), n) }

// Tokens records the usage that the provider reported for a client's request.
func (u *Upstream) Tokens(input, cached, output int) { addUsage(u.tokens, input, cached, output) }

// SummaryTokens records the usage of a summary request that the proxy made.
func (u *Upstream) SummaryTokens(input, cached, output int) {
	addUsage(u.summaryTokens, input, cached, output)
}

func addUsage(c counters, input, cached, output int) {
	add(c.at("input"), input)
	add(c.at("cached"), cached)
	add(c.at("output"), output)
}

// Removed records the tokens that a checkpoint kept from being sent in one turn.
func (u *Upstream) Removed(tokens int) { add(u.removed.at(), tokens) }

// A Compaction is one attempt to compact a history.
type Compaction struct {
	RequestID, TraceID string
	Client, Model      string

	// Trigger is threshold, overflow or client.
	Trigger string
	// Method is mask, summary or trim.
	Method string
	// Outcome is committed, reported, no_gain, claim_held, busy or shutdown;
	// or a failure: empty, incomplete, tool_call, rejected, unreachable,
	// claim_lost, store_error or internal.
	Outcome string
}

// Compaction counts an attempt. A failure also leaves a diagnostic, which is
// not counted as a rejection.
func (u *Upstream) Compaction(c Compaction) {
	incWithExemplar(u.compactions.at(c.Trigger, c.Method, c.Outcome), c.RequestID, c.TraceID)
	if !slices.Contains(failedCompactions, c.Outcome) {
		return
	}
	u.keep(Diagnostic{
		Time: time.Now().UTC(), RequestID: Printable(c.RequestID), Upstream: u.name, Kind: KindOwnSummary,
		CompactionFailure: compactionLabel.fold(c.Outcome), Action: BackedOff,
		TraceID: identifier(c.TraceID), Client: Printable(c.Client), Model: Printable(c.Model),
	})
}

// Truncated counts an answer from a part of a history that is too long, and
// leaves a diagnostic. It is not counted as a rejection.
func (u *Upstream) Truncated(requestID, model string) {
	incWithExemplar(u.checks.truncations.at(), requestID, "")
	overflow := rejection.Rejection{Reason: rejection.ContextLengthExceeded, Status: 200, Code: "silent_truncation"}
	u.keep(NewDiagnostic(overflow, Context{RequestID: requestID, Upstream: u.name, Kind: KindTurn, Model: model, ItemIndex: -1, Action: Relayed}))
}

// Stall records that a turn waited for a summary.
func (u *Upstream) Stall(d time.Duration) {
	u.stalls.at().Inc()
	u.stallSeconds.at().Add(max(d, 0).Seconds())
}

// DroppedReasoning counts the reasoning items that a cut made the provider leave out of a turn.
func (u *Upstream) DroppedReasoning(items int) { u.droppedReasoning.at().Add(float64(max(items, 0))) }
