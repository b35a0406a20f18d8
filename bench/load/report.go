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

// A cell is a figure, and the heading of its column.
type cell struct{ heading, text string }

func (p *report) write(r *rig) {
	var headings, texts []string
	for _, c := range r.cells() {
		headings = append(headings, c.heading)
		texts = append(texts, c.text)
	}
	if !p.begun {
		p.begun = true
		fmt.Fprintf(p.out, "%d cores, %s; %d rounds of %v, %d clients", runtime.NumCPU(), runtime.Version(), p.rounds, p.batch, p.clients)
		if !p.paths {
			fmt.Fprintf(p.out, ", %d open streams", p.streams)
		}
		fmt.Fprintf(p.out, ". Figures are %s.\n\n", r.each(func(t *target) string { return t.name }))
		p.row(headings...)
		fmt.Fprintln(p.out, "|---|"+strings.Repeat("--:|", len(headings)-1))
	}
	p.row(texts...)
}

func (r *rig) cells() []cell {
	cpu := r.each(func(t *target) string { return milliseconds(median(t.cpu)) })
	added := r.each(func(t *target) string { return milliseconds(median(t.latencies) - median(r.direct.latencies)) })
	if r.reply == held {
		cpu = ""
	}
	if len(r.direct.latencies) == 0 {
		added = ""
	}
	cells := []cell{{"Case", r.name()}, {"CPU per request, ms", cpu}, {"CPU, × the cheaper nginx", ratio(r.proxies[0], r.nginx...)}}
	if !r.paths {
		cells = append(cells, cell{"Added latency, ms", added}, cell{"Peak memory, MB", r.each(peakMegabytes)})
	}
	if r.baseline != "" {
		cells = append(cells, cell{"CPU, × baseline", ratio(r.proxies[0], r.proxies[1])})
	}
	return cells
}

func (p *report) row(cells ...string) { fmt.Fprintln(p.out, "|", strings.Join(cells, " | "), "|") }

func (r *rig) each(figure func(*target) string) string {
	var figures []string
	for _, t := range r.proxies {
		figures = append(figures, figure(t))
	}
	return strings.Join(figures, " / ")
}

// ratio compares CPU within each round, and gives the median that flatters ours least, or "" if none was measured.
func ratio(ours *target, others ...*target) string {
	if len(ours.cpu) == 0 {
		return ""
	}
	worst := 0.0
	for _, theirs := range others {
		ratios := make([]float64, len(ours.cpu))
		for round := range ratios {
			ratios[round] = float64(ours.cpu[round]) / float64(theirs.cpu[round])
		}
		worst = max(worst, median(ratios))
	}
	return fmt.Sprintf("%.2f", worst)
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
