package diagnostics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

// Labels name a client and a model in metrics. Each pair makes series of its
// own, so both must come from the configuration or a closed list.
type Labels struct{ Client, Model string }

// clientMetrics count by client and model. Unlike all others, their series
// appear on first use: most clients use few of the models.
type clientMetrics struct {
	requests, rejections, tokens *prometheus.CounterVec

	mu     sync.RWMutex
	series map[Labels]*clientSeries
}

type clientSeries struct{ requests, tokens counters }

func newClientMetrics(r prometheus.Registerer) *clientMetrics {
	counter := func(name, help string, last label) *prometheus.CounterVec {
		return newCounterVec(r, definition{name: name, help: help, labels: []label{{name: "client"}, {name: "model"}, last}})
	}
	return &clientMetrics{
		requests:   counter("client_requests_total", "Finished turns of clients, by who asked and how they ended.", outcomeLabel),
		rejections: counter("client_rejections_total", "Rejections by the provider, healed or not, by who asked.", reasonLabel),
		tokens:     counter("client_tokens_total", "Tokens of clients' requests, by who asked. Cached tokens are part of input.", tokenLabel),
		series:     map[Labels]*clientSeries{},
	}
}

// of creates a series for every outcome at once, so that increase() sees a client's first failure.
func (m *clientMetrics) of(l Labels) *clientSeries {
	m.mu.RLock()
	series := m.series[l]
	m.mu.RUnlock()
	if series != nil {
		return series
	}
	all := func(vec *prometheus.CounterVec, last label) counters {
		return newGrid([]label{last}, func(values ...string) prometheus.Counter { return vec.WithLabelValues(l.Client, l.Model, values[0]) })
	}
	series = &clientSeries{requests: all(m.requests, outcomeLabel), tokens: all(m.tokens, tokenLabel)}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.series[l] = series
	return series
}

// labelOf returns a client's name if that has been seen as a label.
func (m *clientMetrics) labelOf(client string) string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for labels := range m.series {
		if labels.Client == client {
			return client
		}
	}
	return other
}

// ClientRejected counts a rejection for a client. [Upstream.Rejected] counts it for all.
func (u *Upstream) ClientRejected(l Labels, d Diagnostic) {
	incWithExemplar(u.clients.rejections.WithLabelValues(l.Client, l.Model, reasonLabel.fold(string(d.Reason))), d.RequestID, d.TraceID)
}

// ClientTokens counts a request's usage for its client. [Upstream.Tokens] counts it for all.
func (u *Upstream) ClientTokens(l Labels, input, cached, output int) {
	addUsage(u.clients.of(l).tokens, input, cached, output)
}
