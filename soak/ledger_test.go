//go:build linux && soak

package soak

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// All that is private carries a mark that says whose it is.
const markPrefix = "PRIVATE_"

var markPattern = regexp.MustCompile(markPrefix + `([a-z]+)_\d+_`)

func mark(kind string, n int) string { return markPrefix + kind + "_" + strconv.Itoa(n) + "_" }

// foreignMark returns a mark in the text that is of the same kind as one of own, but another.
func foreignMark(text []byte, own ...string) string {
	for _, found := range markPattern.FindAllSubmatch(text, -1) {
		for _, ours := range own {
			if strings.HasPrefix(ours, markPrefix+string(found[1])+"_") && ours != string(found[0]) {
				return string(found[0])
			}
		}
	}
	return ""
}

// A ledger is what all parties to a soak have seen.
type ledger struct {
	t *testing.T

	mu          sync.Mutex
	counts      map[string]int
	disruptions []*disruption
}

func newLedger(t *testing.T) *ledger { return &ledger{t: t, counts: map[string]int{}} }

// count adds one to a count, and returns it.
func (l *ledger) count(name string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts[name]++
	return l.counts[name]
}

func (l *ledger) snapshot() map[string]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.counts)
}

// violation fails the test. Only the first few are spelt out.
func (l *ledger) violation(format string, args ...any) {
	if l.count("VIOLATIONS") <= 10 {
		l.t.Errorf(format, args...)
	}
}

// A damage is what a disruption may cost.
type damage int

const (
	openCalls     damage = 1 << iota // they are cut, and new ones refused
	summaries                        // those in progress are not stored
	checkpoints                      // all that were stored are gone
	keptResponses                    // they cannot be read or written, and may be gone
)

type disruption struct {
	damage   damage
	from, to time.Time // to is zero while it lasts
}

// recovery is how long a replica may take to use a store that is back.
const recovery = 2 * time.Second

// disrupt runs and counts a disruption.
func (l *ledger) disrupt(name string, damage damage, do func()) {
	d := &disruption{damage: damage, from: time.Now()}
	l.mu.Lock()
	l.disruptions = append(l.disruptions, d)
	l.mu.Unlock()
	do()
	l.count(name)
	l.mu.Lock()
	defer l.mu.Unlock()
	if d.to = time.Now(); damage&openCalls == 0 {
		d.to = d.to.Add(recovery)
	}
}

// disrupted reports whether a damage could have been done between two times.
func (l *ledger) disrupted(damage damage, from, to time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.disruptions, func(d *disruption) bool {
		return d.damage&damage != 0 && d.from.Before(to) && (d.to.IsZero() || d.to.After(from))
	})
}

func table(counts map[string]int) string {
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&out, "\n%8d  %s", counts[name], name)
	}
	return out.String()
}
