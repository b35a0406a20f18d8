package diagnostics

import "github.com/prometheus/client_golang/prometheus"

func newAuditCounters(r prometheus.Registerer) counters {
	lost := labelOf("lost", "history", "instructions", "message", "encrypted_message", "image", "output", "call", "tool", "required_tool", "setting", other)
	return newCounters(r, definition{
		name: "audit_failures_total", labels: []label{lost},
		help: "Forms of a request that were not sent, by what the model would have missed. Another form may have served the turn.",
	})
}

// AuditFailed counts a form of a request that would have lost something.
func (u *Upstream) AuditFailed(lost string) { u.auditFailures.at(lost).Inc() }
