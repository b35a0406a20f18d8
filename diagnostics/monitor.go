package diagnostics

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

// A Monitor holds the metrics and recent diagnostics of one process. It is
// safe for concurrent use.
type Monitor struct {
	registry *prometheus.Registry
	started  time.Time
	rules    label
	activity Activity

	conversations Conversations

	storeErrors, reloads counters
	sealedItems          counters
	droppedLines         counters
	configOK             prometheus.Gauge
	bodyBytes            atomic.Pointer[func() int64]

	mu        sync.Mutex
	upstreams []*Upstream // only ever appended to
}

// NewMonitor returns a monitor with a registry of its own. Rules are the
// names under which repairs may be counted.
func NewMonitor(version string, rules []string) *Monitor {
	r := prometheus.NewRegistry()
	r.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m := &Monitor{
		registry: r,
		started:  time.Now(),
		rules:    labelOf("rule", append(slices.Clone(rules), other)...),
		storeErrors: newCounters(r, definition{
			name: "store_errors_total", labels: []label{storeLabel},
			help: "Operations on the store of checkpoints and lessons that failed.",
		}),
		reloads: newCounters(r, definition{
			name: "config_reloads_total", labels: []label{reloadLabel},
			help: "Attempts to reload the configuration.",
		}),
		droppedLines: newCounters(r, definition{
			name: "log_lines_dropped_total",
			help: "Log lines that were lost, because standard error was not read or could not be written.",
		}),
		sealedItems: newSealedItemCounters(r),
		configOK: newGauge(r, definition{
			name: "config_last_reload_successful",
			help: "0 if the last reload failed and the configuration before it is still in use, else 1.",
		}),
	}
	m.configOK.Set(1)

	build := prometheus.WrapRegistererWith(prometheus.Labels{"version": version, "goversion": runtime.Version()}, r)
	newGauge(build, definition{name: "build_info", help: "Always 1. The labels name the build."}).Set(1)

	bodies := definition{name: "body_bytes_in_flight", help: "Bytes of request bodies held in memory."}
	r.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts(bodies.opts()), func() float64 {
		if read := m.bodyBytes.Load(); read != nil {
			return float64((*read)())
		}
		return 0
	}))
	return m
}

// Gatherer returns the monitor's metrics, with those of the Go runtime and
// the process.
func (m *Monitor) Gatherer() prometheus.Gatherer { return m.registry }

// Activity returns what the status page reads.
func (m *Monitor) Activity() *Activity { return &m.activity }

// Upstream returns the recorder for an upstream, the same one for the same
// name. The name becomes a label value, so it must come from configuration.
func (m *Monitor) Upstream(name string) *Upstream {
	name = strings.ToValidUTF8(name, "\uFFFD")
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, u := range m.upstreams {
		if u.name == name {
			return u
		}
	}
	u := newUpstream(name, m.registry, m.rules, &m.activity)
	m.upstreams = append(m.upstreams, u)
	return u
}

func (m *Monitor) allUpstreams() []*Upstream {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.upstreams
}

// Unrouted records a finished request that no upstream took. No metric counts it.
func (m *Monitor) Unrouted(e Exchange) { e.recordIn(&m.activity) }

// StoreError counts a failed store operation: "read", "write" or "claim".
func (m *Monitor) StoreError(op string) { m.storeErrors.at(op).Inc() }

// LogLinesDropped counts lines that the log has lost.
func (m *Monitor) LogLinesDropped(lines int) { add(m.droppedLines.at(), lines) }

// ConfigLoaded records the result of reloading the configuration.
func (m *Monitor) ConfigLoaded(ok bool) {
	outcome, value := "failed", 0.0
	if ok {
		outcome, value = "ok", 1
	}
	m.reloads.at(outcome).Inc()
	m.configOK.Set(value)
}

// BodyBytes sets the function that each scrape asks for the bytes of request
// bodies in flight. It replaces an earlier one.
func (m *Monitor) BodyBytes(f func() int64) { m.bodyBytes.Store(&f) }
