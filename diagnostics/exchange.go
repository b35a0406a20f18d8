package diagnostics

import (
	"cmp"
	"net/http"
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
)

// An Exchange is one finished request. It holds no conversation text.
type Exchange struct {
	RequestID  string
	Kind       Kind
	Outcome    Outcome
	Duration   time.Duration
	FirstEvent time.Duration // 0 if there was none
	Overhead   time.Duration // 0 if it was not measured

	Route        Route
	ProviderID   string // of the last send
	TraceID      string
	Conversation string // its id, or ""
	Upstream     string
	// Client and Model are as the request gave them, through [Printable].
	Client, Model string
	// Labels are empty for a request that is not counted as a client's.
	Labels Labels

	Status int
	Error  string           // the code of the proxy's own error, or ""
	Reason rejection.Reason // of the rejection that the client got, or ""

	// What was done, as the log line says it. Each is "" if nothing was.
	Repairs, WouldRepair, ReplyRepairs, Healed, Compaction string
}

// Failure returns the error code or the reason that the client got, or "".
func (e Exchange) Failure() string { return cmp.Or(e.Error, string(e.Reason)) }

// ownError returns the diagnostic of an exchange that ended in the proxy's own error.
func (e Exchange) ownError() Diagnostic {
	d := Diagnostic{
		Time: time.Now().UTC(), RequestID: Printable(e.RequestID), TraceID: identifier(e.TraceID), Upstream: e.Upstream,
		Kind: Kind(kindLabel.fold(string(e.Kind))), Client: Printable(e.Client), Model: Printable(e.Model),
		Outcome: Outcome(outcomeLabel.fold(string(e.Outcome))), Status: e.Status, Code: identifier(e.Error),
		ProviderRequestID: Printable(e.ProviderID),
	}
	if e.Reason != "" {
		d.Reason = e.Reason.Entry().Reason
	}
	return d
}

// recordIn leaves out the proxy's own summaries, whose diagnostics carry the id of the turn that caused them.
func (e *Exchange) recordIn(activity *Activity) {
	if e.Kind == KindOwnSummary {
		return
	}
	activity.record(&KeptRequest{
		Time: time.Now().UTC(), ID: e.RequestID, ProviderID: Printable(e.ProviderID), TraceID: e.TraceID, Route: e.Route, Conversation: e.Conversation,
		Parties: Parties{Upstream: e.Upstream, Client: e.Client, Model: e.Model},
		Kind:    string(e.Kind), Status: e.Status, Outcome: string(e.Outcome), Milliseconds: e.Duration.Milliseconds(),
		Error: e.Error, Reason: string(e.Reason), Verdict: e.verdict(),
		Repairs: e.Repairs, WouldRepair: e.WouldRepair, ReplyRepairs: e.ReplyRepairs, Healed: e.Healed, Compaction: e.Compaction,
	}, Parties{Upstream: e.Upstream, Client: e.Labels.Client, Model: e.Labels.Model})
}

func (e *Exchange) verdict() Verdict {
	switch {
	case e.Outcome == OK:
		return VerdictServed
	case e.Outcome == Healed:
		return VerdictHealed
	case e.Outcome == Cancelled:
		return VerdictCancelled
	case e.isProbe():
		return VerdictHarmless
	}
	return VerdictFailed
}

// isProbe reports whether the client only asked for something that it can do without:
// a WebSocket, or a count of tokens or a GET of a route that the provider lacks.
func (e *Exchange) isProbe() bool {
	if e.Status == http.StatusUpgradeRequired {
		return true
	}
	lacking := e.Status == http.StatusNotFound || e.Status == http.StatusMethodNotAllowed || e.Status == http.StatusNotImplemented
	optional := e.Kind == KindOther && e.Route == "" || e.Kind == KindInputTokens
	return lacking && optional && e.Outcome == Rejected
}
