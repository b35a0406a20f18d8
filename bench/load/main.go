//go:build linux

// Command load measures turnmend beside nginx and httputil.ReverseProxy, and
// prints a Markdown table of CPU per request, added latency and peak memory.
//
//	go run ./bench/load
//	go run ./bench/load -paths
//	go run ./bench/load -cases '1MB/growing|paced' -rounds 15 -baseline ./older-turnmend
//
// Each case gets fresh processes on loopback, in front of an upstream that does
// not parse. turnmend runs with compaction on, the embedded store, and its log
// in a file. Within a round the proxies take turns, so that a busy moment
// falls on all of them. CPU is measured with several clients at once, and is
// the median of the rounds. Latency is measured with one client, to the
// reply's last byte, and is given less that of a direct call.
//
// nginx runs twice: as it comes, and with an allocator that keeps freed memory.
// The ratio is to the cheaper one. Where turnmend expands a chain or heals a
// history, the others pass the whole history on. Redis's CPU counts as turnmend's.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/turnmend/turnmend/bench/load/process"
)

type options struct {
	binary, baseline, nginxPath, redisPath string
	cases                                  *regexp.Regexp
	rounds, clients, streams               int
	batch                                  time.Duration
	list, paths                            bool
}

func main() {
	var err error
	if role := os.Getenv(roleVariable); role != "" {
		err = serveRole(role, os.Args[1:])
	} else {
		err = run(os.Args[1:], os.Stdout)
	}
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}

func parse(args []string) (o options, err error) {
	flags := flag.NewFlagSet("load", flag.ContinueOnError)
	flags.StringVar(&o.binary, "binary", "", "the turnmend to measure (default: build one)")
	flags.StringVar(&o.baseline, "baseline", "", "another turnmend to compare with")
	flags.StringVar(&o.nginxPath, "nginx", "nginx", "the nginx to compare with")
	flags.StringVar(&o.redisPath, "redis", "redis-server", "the Redis for the case that needs one")
	flags.BoolVar(&o.paths, "paths", false, "print the table of CPU on the paths that agents take instead")
	cases := flags.String("cases", "", "run only the cases whose names match this regular expression")
	flags.BoolVar(&o.list, "list", false, "print the cases' names and stop")
	flags.IntVar(&o.rounds, "rounds", 5, "rounds of each case")
	flags.DurationVar(&o.batch, "batch", 250*time.Millisecond, "the length of one proxy's turn in a round")
	flags.IntVar(&o.clients, "clients", 4, "concurrent clients while CPU is measured")
	flags.IntVar(&o.streams, "streams", 2000, "streams in an open-streams case")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if min(o.rounds, o.clients, o.streams) < 1 {
		return o, errors.New("-rounds, -clients and -streams must be at least 1")
	}
	o.cases, err = regexp.Compile(*cases)
	return o, err
}

func run(args []string, out io.Writer) error {
	o, err := parse(args)
	if err != nil {
		return err
	}
	chosen := scenarios()
	if o.paths {
		chosen = paths()
	}
	chosen = slices.DeleteFunc(chosen, func(s scenario) bool { return !o.cases.MatchString(s.name()) })
	if len(chosen) == 0 {
		return fmt.Errorf("no case matches %q: see -list", o.cases)
	}
	if o.list {
		for _, s := range chosen {
			fmt.Fprintln(out, s.name())
		}
		return nil
	}
	o.nginxPath, err = exec.LookPath(o.nginxPath)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(chosen, func(s scenario) bool { return s.flow == inRedis }) {
		if _, err := exec.LookPath(o.redisPath); err != nil {
			return err
		}
	}
	if err := shareFileLimit(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "turnmend-load-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if o.binary == "" {
		o.binary, err = process.Build(dir)
		if err != nil {
			return err
		}
	}
	report := report{out: out, options: o}
	for _, s := range chosen {
		if err := runScenario(s, o, dir, &report); err != nil {
			return fmt.Errorf("%s: %w", s.name(), err)
		}
	}
	return nil
}

func runScenario(s scenario, o options, dir string, report *report) error {
	r, err := startRig(s, o, dir)
	if err != nil {
		return err
	}
	defer r.stop()
	measure := r.exchange
	if s.reply == held {
		measure = r.holdStreams
	}
	if err := errors.Join(measure(), r.readPeaks()); err != nil {
		return err
	}
	report.write(r)
	return nil
}

// shareFileLimit hands the limit on open files, which Go raises for itself, on to nginx.
func shareFileLimit() error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	return syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
}
