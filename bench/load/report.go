//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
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

func (p *report) write(r *rig) {
	if !p.begun {
		p.begun = true
		fmt.Fprintf(p.out, "%d cores, %s; %d rounds of %v, %d clients, %d open streams. Figures are %s.\n\n",
			runtime.NumCPU(), runtime.Version(), p.rounds, p.batch, p.clients, p.streams, strings.Join(p.names(), " / "))
		heading := []string{"Case", "CPU per request, ms", "CPU, × nginx", "Added latency, ms", "Peak memory, MB"}
		if p.baseline != "" {
			heading = append(heading, "CPU, × baseline")
		}
		p.row(heading...)
		fmt.Fprintln(p.out, "|---|"+strings.Repeat("--:|", len(heading)-1))
	}
	cpu := r.each(func(t *target) string { return milliseconds(median(t.cpu)) })
	added := r.each(func(t *target) string { return milliseconds(median(t.latencies) - median(r.direct.latencies)) })
	if r.reply == held {
		cpu = ""
	}
	if len(r.direct.latencies) == 0 {
		added = ""
	}
	cells := []string{r.name(), cpu, ratio(r.proxies[0], r.nginx), added, r.each(peakMegabytes)}
	if p.baseline != "" {
		cells = append(cells, ratio(r.proxies[0], r.proxies[1]))
	}
	p.row(cells...)
}

func (p *report) names() []string {
	if p.baseline != "" {
		return []string{"turnmend", "baseline", "nginx", "ReverseProxy"}
	}
	return []string{"turnmend", "nginx", "ReverseProxy"}
}

func (p *report) row(cells ...string) { fmt.Fprintln(p.out, "|", strings.Join(cells, " | "), "|") }

func (r *rig) each(figure func(*target) string) string {
	var figures []string
	for _, t := range r.proxies {
		figures = append(figures, figure(t))
	}
	return strings.Join(figures, " / ")
}

// ratio compares CPU within each round, and gives the median, or "" if there is nothing to compare.
func ratio(ours, theirs *target) string {
	if theirs == nil || len(ours.cpu) == 0 {
		return ""
	}
	ratios := make([]float64, len(ours.cpu))
	for round := range ratios {
		ratios[round] = float64(ours.cpu[round]) / float64(theirs.cpu[round])
	}
	return fmt.Sprintf("%.2f", median(ratios))
}

func median[T cmp.Ordered](values []T) (middle T) {
	if len(values) == 0 {
		return middle
	}
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

func milliseconds(d time.Duration) string {
	decimals := 2
	if d.Abs() >= 10*time.Millisecond {
		decimals = 1
	}
	return strconv.FormatFloat(d.Seconds()*1000, 'f', decimals, 64)
}

func peakMegabytes(t *target) string { return strconv.FormatInt(t.peak/1e6, 10) }
