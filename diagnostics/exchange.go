package diagnostics

import (
	"cmp"
	"time"
)

// An Exchange is one finished request. It holds no conversation text.
type Exchange struct {
	RequestID  string
	Kind       Kind
	Outcome    Outcome
	Duration   time.Duration
	FirstEvent time.Duration // 0 if there was none
	Overhead   time.Duration // 0 if it was not measured

	TraceID  string
	Upstream string
	// Client and Model are as the request gave them, through [Printable].
	Client, Model string
	// Labels are empty for a request that is not counted as a client's.
	Labels Labels

	Status int
	Error  string // the code of the proxy's own error, or ""
	Reason Reason // of the rejection that the client got, or ""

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
	}
	if e.Reason != "" {
		d.Reason = e.Reason.Entry().Reason
	}
	return d
}
