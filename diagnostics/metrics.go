package diagnostics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// A definition is a metric without its values. docs/metrics.md is generated
// from what these register.
type definition struct {
	name, help string
	labels     []label
	buckets    []float64
}

func (d definition) opts() prometheus.Opts {
	return prometheus.Opts{Namespace: "turnmend", Name: d.name, Help: d.help}
}

func (d definition) labelNames() []string {
	names := make([]string, len(d.labels))
	for i, l := range d.labels {
		names[i] = l.name
	}
	return names
}

// A grid holds a series for every combination of some closed labels. All
// exist from the start, since increase() misses the first event of a new one,
// and finding one takes no lock and no hash.
type grid[S any] struct {
	labels []label
	series []S
}

func newGrid[S any](labels []label, create func(values ...string) S) grid[S] {
	g := grid[S]{labels: labels}
	var fill func(values []string)
	fill = func(values []string) {
		if len(values) == len(labels) {
			g.series = append(g.series, create(values...))
			return
		}
		for _, value := range labels[len(values)].values {
			fill(append(slices.Clip(values), value))
		}
	}
	fill(nil)
	return g
}

// at returns the series with one value for each of the grid's labels.
func (g grid[S]) at(values ...string) S {
	at := 0
	for i, l := range g.labels {
		at = at*len(l.values) + l.index(values[i])
	}
	return g.series[at]
}

type (
	counters   = grid[prometheus.Counter]
	histograms = grid[prometheus.Observer]
)

func newCounters(r prometheus.Registerer, d definition) counters {
	return newGrid(d.labels, newCounterVec(r, d).WithLabelValues)
}

func newCounterVec(r prometheus.Registerer, d definition) *prometheus.CounterVec {
	vec := prometheus.NewCounterVec(prometheus.CounterOpts(d.opts()), d.labelNames())
	r.MustRegister(vec)
	return vec
}

func newHistograms(r prometheus.Registerer, d definition) histograms {
	o := d.opts()
	vec := prometheus.NewHistogramVec(
		prometheus.HistogramOpts{Namespace: o.Namespace, Name: o.Name, Help: o.Help, Buckets: d.buckets}, d.labelNames())
	r.MustRegister(vec)
	return newGrid(d.labels, vec.WithLabelValues)
}

func newGauge(r prometheus.Registerer, d definition) prometheus.Gauge {
	gauge := prometheus.NewGauge(prometheus.GaugeOpts(d.opts()))
	r.MustRegister(gauge)
	return gauge
}

// add ignores amounts below zero: they can come from a provider's usage, and
// would make the counter panic.
func add(c prometheus.Counter, n int) {
	if n > 0 {
		c.Add(float64(n))
	}
}

// incWithExemplar counts one event, and links the series to its request.
func incWithExemplar(c prometheus.Counter, requestID, traceID string) {
	if adder, ok := c.(prometheus.ExemplarAdder); ok && isIdentifier(requestID) {
		adder.AddWithExemplar(1, exemplar(requestID, traceID))
		return
	}
	c.Inc()
}

// observeWithTrace links a bucket to a request only if that is in a trace.
func observeWithTrace(o prometheus.Observer, value float64, requestID, traceID string) {
	if observer, ok := o.(prometheus.ExemplarObserver); ok && traceID != "" && isIdentifier(requestID) {
		observer.ObserveWithExemplar(value, exemplar(requestID, traceID))
		return
	}
	o.Observe(value)
}

func exemplar(requestID, traceID string) prometheus.Labels {
	const traceIDLength = 32 // a longer one could take the labels past their limit of 128 characters
	labels := prometheus.Labels{"request_id": requestID}
	if len(traceID) == traceIDLength && isIdentifier(traceID) {
		labels["trace_id"] = traceID
	}
	return labels
}

// valueOf reads a counter or a gauge.
func valueOf(metric prometheus.Metric) float64 {
	var m dto.Metric
	if err := metric.Write(&m); err != nil {
		return 0
	}
	return m.GetCounter().GetValue() + m.GetGauge().GetValue()
}
