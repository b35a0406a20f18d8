// Command replay measures what compaction costs and loses. It replays
// conversations through the engine, beside a client that summarises for itself
// and one that never compacts, and prints a Markdown table.
//
//	go run ./bench/replay [-recorded 'DIR/*.jsonl.gz'] [-windows 32000,128000]
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/simulator/workload"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(1)
	}
}

// A corpus is conversations that share a row of the table.
type corpus struct {
	name          string
	conversations []*conversation
}

func run(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("replay", flag.ContinueOnError)
	var settings compaction.Settings
	recorded := flags.String("recorded", "../shared/conversations/*.jsonl.gz", "recordings to replay as well, if there are any")
	windows := flags.String("windows", "32000,128000,256000", "context windows, in tokens")
	seeds := flags.Int("seeds", 2, "generated conversations of each style")
	turns := flags.Int("turns", 300, "turns in a generated conversation")
	flags.Float64Var(&settings.Start, "start", compaction.DefaultStart, "share of the window at which compaction starts")
	flags.Float64Var(&settings.Target, "target", compaction.DefaultTarget, "share that masking aims for")
	flags.Float64Var(&settings.Tail, "tail", compaction.DefaultTail, "share that stays word for word")
	if err := flags.Parse(args); err != nil {
		return err
	}
	corpora, err := load(*recorded, *seeds, *turns)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "| Conversations | Window | Cost, × client-side | Cost with no compaction | Lost file names | Cuts | Summaries | Stalls |")
	fmt.Fprintln(out, "|---|--:|--:|--:|--:|--:|--:|--:|")
	for _, c := range corpora {
		for field := range strings.SplitSeq(*windows, ",") {
			window, err := strconv.Atoi(field)
			if err != nil || window <= 0 {
				return fmt.Errorf("%q is not a window", field)
			}
			ours, theirs, never, err := compare(c, window, settings)
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "| %s | %dk | %.2f | %.2f (%d turns overflow) | %d (%d) | %d (%d) | %d (%d) | %d (%d) |\n",
				c.name, window/1000, ours.cost/theirs.cost, never.cost/theirs.cost, never.overflows,
				ours.lost, theirs.lost, ours.cuts, theirs.cuts, ours.summaries, theirs.summaries, ours.stalls, theirs.stalls)
		}
	}
	fmt.Fprintln(out, "\nCounts in brackets are the client-side summariser's.")
	return nil
}

func load(recorded string, seeds, turns int) ([]corpus, error) {
	paths, err := filepath.Glob(recorded)
	if err != nil {
		return nil, err
	}
	corpora := []corpus{{name: "recorded"}}
	for _, path := range paths {
		c, err := workload.Load(path)
		if err != nil {
			return nil, err
		}
		if err := corpora[0].add(c); err != nil {
			return nil, err
		}
	}
	if len(paths) == 0 {
		corpora = nil
	}
	for _, style := range workload.Styles() {
		generated := corpus{name: "generated, " + style.String()}
		for seed := range seeds {
			if err := generated.add(workload.Generate(uint64(seed+1), style, turns)); err != nil {
				return nil, err
			}
		}
		if seeds > 0 {
			corpora = append(corpora, generated)
		}
	}
	return corpora, nil
}

func (c *corpus) add(given workload.Conversation) error {
	prepared, err := prepare(given)
	c.conversations = append(c.conversations, prepared)
	return err
}

func compare(c corpus, window int, settings compaction.Settings) (ours, theirs, never tally, err error) {
	for _, conversation := range c.conversations {
		if err := throughEngine(conversation, window, settings, &ours); err != nil {
			return ours, theirs, never, err
		}
		clientSide(conversation, window, window, &theirs)
		clientSide(conversation, window, 0, &never)
	}
	return ours, theirs, never, nil
}
