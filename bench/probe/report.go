package main

import (
	"fmt"
	"io"
	"math"
	"strings"
)

func (t trial) String() string {
	var parts []string
	for method, name := range methodNames {
		parts = append(parts, fmt.Sprintf("%s %d", name, tallyOf([]trial{t}, method).right))
	}
	return fmt.Sprintf("%s, of %d", strings.Join(parts, ", "), len(t.plants))
}

// A tally sums one method's scores.
type tally struct {
	asked, right         int
	lost                 int // right with the whole history, and wrong here
	rightByKind          map[string]int
	summaries, misshapen int
	refused              int
}

func tallyOf(trials []trial, method int) tally {
	sum := tally{rightByKind: map[string]int{}}
	for _, t := range trials {
		s := t.scores[method]
		sum.asked += len(s.right)
		sum.summaries += s.summaries
		sum.misshapen += s.misshapen
		sum.refused += s.refused
		for at, right := range s.right {
			if right {
				sum.right++
				sum.rightByKind[t.plants[at].kind.name]++
			} else if t.scores[whole].right[at] {
				sum.lost++
			}
		}
	}
	return sum
}

func report(out io.Writer, trials []trial) {
	fmt.Fprint(out, "| Method | Right | 95% interval |")
	for _, k := range kinds {
		fmt.Fprintf(out, " %s |", k.name)
	}
	fmt.Fprintf(out, " Lost | Summary requests | Wrong shape | Refused |\n|---|%s\n", strings.Repeat("--:|", 6+len(kinds)))
	for method, name := range methodNames {
		t := tallyOf(trials, method)
		low, high := wilson(t.right, t.asked)
		fmt.Fprintf(out, "| %s | %d of %d | %.0f to %.0f%% |", name, t.right, t.asked, 100*low, 100*high)
		for _, k := range kinds {
			fmt.Fprintf(out, " %d |", t.rightByKind[k.name])
		}
		fmt.Fprintf(out, " %d | %d | %d | %d |\n", t.lost, t.summaries, t.misshapen, t.refused)
	}
	fmt.Fprint(out, "\nLost answers were right with the whole history. Refused turns and questions ended in an overflow.\n")
	if len(trials) < 2 {
		fmt.Fprintln(out, "One conversation is too few to compare the methods.")
		return
	}
	fmt.Fprintf(out, "turnmend's lead in points, with a 95%% interval from pairing %d conversations:\n\n", len(trials))
	for _, other := range []int{whole, clientSummary, truncation} {
		mean, margin := meanAndMargin(leads(trials, other))
		verdict := ""
		if math.Abs(mean) <= margin {
			verdict = ", which does not tell them apart"
		}
		fmt.Fprintf(out, "- %s: %+.0f ± %.0f%s\n", methodNames[other], mean, margin, verdict)
	}
}

// leads has one value for each conversation, since its answers share a summary and fail together.
func leads(trials []trial, other int) []float64 {
	var points []float64
	for at := range trials {
		ours, theirs := tallyOf(trials[at:at+1], turnmend), tallyOf(trials[at:at+1], other)
		points = append(points, 100*float64(ours.right-theirs.right)/float64(ours.asked))
	}
	return points
}

const z95 = 1.96

// wilson returns the 95% score interval of a share. It takes the answers to be independent.
func wilson(right, asked int) (low, high float64) {
	k, n := float64(right), float64(asked)
	centre := (k + z95*z95/2) / (n + z95*z95)
	margin := z95 / (n + z95*z95) * math.Sqrt(k*(n-k)/n+z95*z95/4)
	return max(centre-margin, 0), min(centre+margin, 1)
}

// meanAndMargin returns Student's 95% interval for the mean of two or more values.
func meanAndMargin(values []float64) (mean, margin float64) {
	n := float64(len(values))
	for _, v := range values {
		mean += v / n
	}
	var squares float64
	for _, v := range values {
		squares += (v - mean) * (v - mean)
	}
	return mean, student95(len(values)-1) * math.Sqrt(squares/(n-1)/n)
}

func student95(degrees int) float64 {
	table := []float64{12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23}
	if degrees <= len(table) {
		return table[degrees-1]
	}
	return z95 + 2.6/float64(degrees) // within 0.01
}
