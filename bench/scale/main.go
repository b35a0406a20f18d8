//go:build linux

// Command scale drives each path of turnmend at a usual size and at ten times
// that, under a memory cap, and prints what the two cost. See docs/evidence.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/turnmend/turnmend/bench/load/process"
)

const growth = 10

type options struct {
	binary string
	capMiB int
	shrink int
}

// A cost is what one path took at one size.
type cost struct {
	cpu  time.Duration
	peak int64 // bytes
}

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "scale:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	var o options
	flags := flag.NewFlagSet("scale", flag.ExitOnError)
	flags.StringVar(&o.binary, "binary", "", "the turnmend to measure; by default it is built")
	flags.IntVar(&o.capMiB, "cap", 512, "turnmend's memory cap, in MiB")
	flags.IntVar(&o.shrink, "shrink", 1, "divide every size by this")
	pattern := flags.String("cases", "", "a regular expression that picks cases by name")
	_ = flags.Parse(args) // it exits on an error
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if o.capMiB < 1 || o.shrink < 1 {
		return errors.New("-cap and -shrink must be at least 1")
	}
	wanted, err := regexp.Compile(*pattern)
	if err != nil {
		return err
	}
	picked := slices.DeleteFunc(cases(), func(c scaleCase) bool { return !wanted.MatchString(c.name) })
	if len(picked) == 0 {
		return fmt.Errorf("no case matches %q", *pattern)
	}
	dir, err := os.MkdirTemp("", "turnmend-scale")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if o.binary == "" {
		o.binary, err = process.Build(dir, "-race=false")
		if err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "| Case | Sizes | CPU, ms | Ratio | Peak RSS, MiB | Ratio |\n|---|--:|--:|--:|--:|--:|")
	var failures []error
	for _, c := range picked {
		failures = append(failures, printRow(out, c, o, dir))
	}
	return errors.Join(failures...)
}

func printRow(out io.Writer, c scaleCase, o options, dir string) error {
	usual := max(c.usual/o.shrink, 2)
	var costs []cost
	for _, size := range []int{usual, usual * growth} {
		measured, err := measure(c, size, o, dir)
		if err != nil {
			return fmt.Errorf("%s, at %d: %w", c.name, size, err)
		}
		costs = append(costs, measured)
	}
	small, large := costs[0], costs[1]
	_, err := fmt.Fprintf(out, "| %s | %s / %s | %.1f / %.1f | %.1f | %d / %d | %.1f |\n",
		c.name, humanize.Comma(int64(usual)), humanize.Comma(int64(usual*growth)),
		small.cpu.Seconds()*1000, large.cpu.Seconds()*1000, float64(large.cpu)/float64(small.cpu),
		small.peak>>20, large.peak>>20, float64(large.peak)/float64(small.peak))
	return err
}

// measure runs a case in a process and a directory of its own.
func measure(c scaleCase, size int, o options, parent string) (cost, error) {
	dir, err := os.MkdirTemp(parent, "case")
	if err != nil {
		return cost{}, err
	}
	defer os.RemoveAll(dir)
	if c.command != nil {
		return measureCommand(c.command(size), o)
	}
	return measureProxy(c, size, o, dir)
}

// capped returns the command line that runs turnmend under the cap. The
// collector's limit is lower, since the cap also counts the stacks of threads.
func (o options) capped(args ...string) []string {
	limits := []string{"env", fmt.Sprintf("GOMEMLIMIT=%dKiB", o.capMiB<<10*3/4), "prlimit", fmt.Sprintf("--data=%d", o.capMiB<<20), o.binary}
	return append(limits, args...)
}
