package diagnostics

import "github.com/prometheus/client_golang/prometheus"

// checkMetrics count the sends that were repeated because of what a reply turned out to be.
type checkMetrics struct {
	overloads, resends counters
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
