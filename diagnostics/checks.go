package diagnostics

import "github.com/prometheus/client_golang/prometheus"

// checkMetrics count what replies turned out to be, and the sends that were repeated for it.
type checkMetrics struct {
	overloads, resends, truncations counters
}

func newCheckMetrics(r prometheus.Registerer) checkMetrics {
	return checkMetrics{
		overloads: newCounters(r, definition{
			name: "overloads_waited_total", labels: []label{labelOf("outcome", "cleared", "gave_up")},
			help: "Requests that waited for an overloaded provider, by whether the overload ended in time.",
		}),
		resends: newCounters(r, definition{
			name: "resends_after_cut_total",
			help: "Requests that were sent again because the server had cut or ignored their history. The first send may be billed too.",
		}),
		truncations: newCounters(r, definition{
			name: "silent_truncations_total",
			help: "Answers that went to the client though their token count suggests that the server cut the history.",
		}),
	}
}

// OverloadWaited counts a request that waited for an overload to end.
func (u *Upstream) OverloadWaited(cleared bool) {
	outcome := "gave_up"
	if cleared {
		outcome = "cleared"
	}
	u.checks.overloads.at(outcome).Inc()
}

// ResentAfterCut counts a request that was sent again because the server had cut its history.
func (u *Upstream) ResentAfterCut() { u.checks.resends.at().Inc() }
