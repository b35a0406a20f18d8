// Command replay measures what compaction costs and loses. It replays
// conversations through the engine, beside a client that summarises for itself
// and one that never compacts, and prints a Markdown table.
//
//	go run ./bench/replay [-recorded 'DIR/*.jsonl.gz'] [-workloads recorded,support] [-windows 32000,128000]
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/compaction"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("replay", flag.ContinueOnError)
	var settings compaction.Settings
	var from sources
	workloads := flags.String("workloads", strings.Join(workloadNames(), ","), "the workloads to replay")
	windowList := flags.String("windows", "32000,64000,128000,272000", "context windows, in tokens")
	flags.StringVar(&from.recorded, "recorded", "../shared/conversations/*.jsonl.gz", "the files of the recorded workload, if there are any")
	flags.IntVar(&from.seeds, "seeds", 2, "generated conversations of each style")
	flags.IntVar(&from.turns, "turns", 300, "turns in a generated conversation")
	flags.Float64Var(&settings.Start, "start", compaction.DefaultStart, "share of the window at which compaction starts")
	flags.Float64Var(&settings.Target, "target", compaction.DefaultTarget, "share that masking aims for")
	flags.Float64Var(&settings.Tail, "tail", compaction.DefaultTail, "share that stays word for word")
	if err := flags.Parse(args); err != nil {
		return err
	}
	windows, err := parseWindows(*windowList)
	if err != nil {
		return err
	}
	var corpora []corpus
	for name := range strings.SplitSeq(*workloads, ",") {
		c, err := from.load(name)
		if err != nil {
			return err
		}
		if len(c.conversations) > 0 {
			corpora = append(corpora, c)
		}
	}
	if len(corpora) == 0 {
		return errors.New("no conversations to replay: check -recorded and -seeds")
	}
	fmt.Fprintln(out, tableHead)
	for _, c := range corpora {
		for _, window := range windows {
			r, err := compare(c, window, settings)
			if err != nil {
				return err
			}
			fmt.Fprintln(out, r)
		}
	}
	fmt.Fprintln(out, tableNotes)
	return nil
}

func parseWindows(list string) ([]int, error) {
	var windows []int
	for field := range strings.SplitSeq(list, ",") {
		window, err := strconv.Atoi(field)
		if err != nil || window <= 0 {
			return nil, fmt.Errorf("%q is not a window", field)
		}
		windows = append(windows, window)
	}
	return windows, nil
}
