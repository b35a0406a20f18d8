package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/recording"
	"github.com/turnmend/turnmend/internal/replay"
)

// maxCutsListed keeps a long session's report on one screen.
const maxCutsListed = 20

// A replayReport adds up played turns. It holds none of their text.
type replayReport struct {
	profile           string
	windows           []replayWindow
	turns, unseen     int
	repairs, refusals map[string]turnCount // by rule

	cuts                   int
	firstCuts              []string
	summaries              int
	stalls, chained, unfit turnCount
	largestWhole, largest  int

	// A turn that the proxy gets through is in one of these. Only the first can show a saving.
	fitting, rescued         turnCount
	cost, wholeCost, rescues float64
}

// A turnCount is the turns in which something happened.
type turnCount struct{ turns, first, last int }

func (c turnCount) with(turn int) turnCount {
	if c.last == turn {
		return c
	}
	return turnCount{c.turns + 1, cmp.Or(c.first, turn), turn}
}

func (c turnCount) String() string {
	if c.turns == 1 {
		return fmt.Sprintf("1 turn (turn %d)", c.first)
	}
	return fmt.Sprintf("%d turns (the first is turn %d)", c.turns, c.first)
}

func newReplayReport(profile string) *replayReport {
	return &replayReport{profile: profile, repairs: map[string]turnCount{}, refusals: map[string]turnCount{}}
}

func (r *replayReport) add(t playedTurn) {
	r.turns++
	if !slices.Contains(r.windows, t.window) {
		r.windows = append(r.windows, t.window)
	}
	for _, repair := range t.Repairs {
		r.repairs[repair.Rule] = r.repairs[repair.Rule].with(r.turns)
	}
	for _, refusal := range t.Refusals {
		r.refusals[refusal.Rule] = r.refusals[refusal.Rule].with(r.turns)
	}
	if t.cut != "" {
		r.addCut(t)
	}
	if t.stalled {
		r.stalls = r.stalls.with(r.turns)
	}
	r.unseen = max(r.unseen, t.unseen)
	r.summaries += t.summaries
	r.largestWhole = max(r.largestWhole, t.whole)
	r.largest = max(r.largest, t.sent)
	switch {
	case t.chained:
		r.chained = r.chained.with(r.turns)
	case t.unfit:
		r.unfit = r.unfit.with(r.turns)
	case t.fitsWhole():
		r.fitting = r.fitting.with(r.turns)
		r.cost += t.cost
		r.wholeCost += t.wholeCost
	default:
		r.rescued = r.rescued.with(r.turns)
		r.rescues += t.cost
	}
}

func (r *replayReport) addCut(t playedTurn) {
	r.cuts++
	if r.cuts <= maxCutsListed {
		r.firstCuts = append(r.firstCuts, fmt.Sprintf("turn %d: %s, %s tokens sent of %s", r.turns, t.cut, grouped(t.sent), grouped(t.whole)))
	}
}

func (r *replayReport) print(to io.Writer, contents recording.Contents) error {
	w := bufio.NewWriter(to)
	r.printHeading(w, contents)
	r.printRepairs(w)
	r.printCuts(w)
	r.printCost(w)
	return w.Flush()
}

func (r *replayReport) printHeading(w io.Writer, contents recording.Contents) {
	kind := "a file of requests"
	if contents.IsSession {
		kind = "a Codex session"
	}
	fmt.Fprintf(w, "%s in %s, for the %s profile.\n", count(r.turns, "turn"), kind, r.profile)
	for _, window := range r.windows {
		fmt.Fprintf(w, "Context window: %s tokens, %s.\n", grouped(window.tokens), window.source)
	}
	if contents.EarlierFiles > 0 {
		fmt.Fprintf(w, "Its start was read from %s.\n", count(contents.EarlierFiles, "earlier file"))
	}
	if contents.Compactions+contents.Rollbacks > 0 {
		fmt.Fprintf(w, "The replay follows Codex's own %s and %s.\n", count(contents.Compactions, "compaction"), count(contents.Rollbacks, "rollback"))
	}
}

func (r *replayReport) printRepairs(w io.Writer) {
	fmt.Fprintln(w, "\nRepairs")
	if len(r.repairs) == 0 {
		fmt.Fprintln(w, "  None.")
	}
	docs := ruleDocs()
	for _, rule := range slices.Sorted(maps.Keys(r.repairs)) {
		fmt.Fprintf(w, "  %s, in %s\n      %s\n", rule, r.repairs[rule], docs[rule])
	}
	for _, rule := range slices.Sorted(maps.Keys(r.refusals)) {
		fmt.Fprintf(w, "  %s cannot be mended, so turnmend would refuse %s.\n", rule, r.refusals[rule])
	}
}

func (r *replayReport) printCuts(w io.Writer) {
	fmt.Fprintln(w, "\nCuts")
	if r.cuts == 0 {
		fmt.Fprintln(w, "  None.")
	}
	for _, cut := range r.firstCuts {
		fmt.Fprintln(w, " ", cut)
	}
	if r.cuts > maxCutsListed {
		fmt.Fprintf(w, "  and %d more.\n", r.cuts-maxCutsListed)
	}
	if r.largest > 0 {
		fmt.Fprintf(w, "  The largest request has %s tokens with turnmend, and %s without.\n", grouped(r.largest), grouped(r.largestWhole))
	}
	if r.stalls.turns > 0 {
		fmt.Fprintf(w, "  %s would wait for a summary.\n", r.stalls)
	}
}

func (r *replayReport) printCost(w io.Writer) {
	fmt.Fprintln(w, "\nCost of input, in tokens at the plain price")
	if r.fitting.turns > 0 {
		fmt.Fprintf(w, "  %s could have gone whole: %s with turnmend, %s without, %s.\n",
			count(r.fitting.turns, "turn"), grouped(r.cost), grouped(r.wholeCost), difference(r.cost, r.wholeCost))
	}
	if r.rescued.turns > 0 {
		fmt.Fprintf(w, "  %s would have failed whole, as too long: %s with turnmend.\n", r.rescued, grouped(r.rescues))
	}
	if r.unfit.turns > 0 {
		fmt.Fprintf(w, "  %s would fail with turnmend too: no cut fits the window.\n", r.unfit)
	}
	if r.chained.turns > 0 {
		fmt.Fprintf(w, "  %s cannot be cut or priced here: the provider keeps the history.\n", r.chained)
	}
	fmt.Fprintf(w, "\nSizes are estimates. A cached token costs %g, a new one %g, and one of a summary's %d.\n", replay.ReadPrice, replay.WritePrice, replay.OutputPrice)
	if r.unseen > 0 {
		fmt.Fprintf(w, "The file lacks the tools, so each turn has %s tokens added, from the provider's first count.\n", grouped(r.unseen))
	}
	fmt.Fprintf(w, "No model was asked: summaries (%d here) are stand-ins of a usual size, and replies are the recorded ones.\n", r.summaries)
}

func difference(cost, wholeCost float64) string {
	switch percent := math.Round(100 * (wholeCost - cost) / wholeCost); {
	case percent > 0:
		return fmt.Sprintf("a saving of %.0f%%", percent)
	case percent < 0:
		return fmt.Sprintf("%.0f%% more", -percent)
	}
	return "no difference"
}

// grouped writes a whole number with commas.
func grouped[N int | float64](n N) string { return humanize.Comma(int64(math.Round(float64(n)))) }
