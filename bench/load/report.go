//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A report prints each row as soon as it is measured.
type report struct {
	options
	out   io.Writer
	begun bool
}

func (p *report) exchanges(r *rig) {
	if !p.begun {
		p.begun = true
		fmt.Fprintf(p.out, "%d cores, %s; %d rounds of %v, %d clients. Three figures are turnmend / nginx / ReverseProxy.\n\n",
			runtime.NumCPU(), runtime.Version(), p.rounds, p.batch, p.clients)
		p.heading("Case", "CPU per request, ms", "turnmend against nginx", "ReverseProxy against nginx", "Added p50, ms", "Added p99, ms", "Timed calls", "Peak memory, MB")
	}
	added := func(share float64) string {
		return r.each(func(t *target) string {
			return milliseconds(quantile(t.latencies, share) - quantile(r.direct.latencies, share))
		})
	}
	p.row(r.name, r.each(func(t *target) string { return milliseconds(quantile(t.cpu, 0.5)) }),
		ratio(r.turnmend.cpu, r.nginx.cpu), ratio(r.reverseProxy.cpu, r.nginx.cpu), added(0.5), added(0.99),
		strconv.Itoa(len(r.turnmend.latencies)), r.each(peakMegabytes))
}

func (p *report) openStreams(r *rig) {
	fmt.Fprintln(p.out)
	p.heading("Case", "Streams", "turnmend, MB", "nginx, MB", "ReverseProxy, MB")
	p.row(r.name, strconv.Itoa(r.streams), peakMegabytes(&r.turnmend), peakMegabytes(&r.nginx), peakMegabytes(&r.reverseProxy))
}

func (p *report) heading(names ...string) {
	p.row(names...)
	fmt.Fprintln(p.out, "|---|"+strings.Repeat("--:|", len(names)-1))
}

func (p *report) row(cells ...string) { fmt.Fprintln(p.out, "|", strings.Join(cells, " | "), "|") }

func (r *rig) each(figure func(*target) string) string {
	var figures []string
	for _, t := range r.proxies() {
		figures = append(figures, figure(t))
	}
	return strings.Join(figures, " / ")
}

// ratio compares within each round, and gives the median.
func ratio(ours, theirs []time.Duration) string {
	ratios := make([]float64, len(ours))
	for round := range ours {
		ratios[round] = float64(ours[round]) / float64(theirs[round])
	}
	return fmt.Sprintf("%.2fx", quantile(ratios, 0.5))
}

// quantile is by nearest rank, so the p99 of fewer than 100 values is the largest.
func quantile[T cmp.Ordered](values []T, share float64) T {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(share*float64(len(values))))-1]
}

func milliseconds(d time.Duration) string {
	decimals := 2
	if d.Abs() >= 10*time.Millisecond {
		decimals = 1
	}
	return strconv.FormatFloat(d.Seconds()*1000, 'f', decimals, 64)
}

func peakMegabytes(t *target) string { return strconv.FormatInt(t.peak/1e6, 10) }
