//go:build linux && soak

package soak

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/turnmend/turnmend/bench/load/process"
)

var (
	duration = flag.Duration("duration", 20*time.Second, "how long the soak's agents run")
	seed     = flag.Uint64("seed", 1, "the seed of the soak's conversations and faults")
)

// Each binary is built when it is first needed. The checked one has the race
// detector if this test has. Memory is measured only without it.
var plainBinary, checkedBinary func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "turnmend-soak-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	plainBinary = sync.OnceValues(func() (string, error) { return process.Build(dir) })
	checkedBinary = plainBinary
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		checkedBinary = sync.OnceValues(func() (string, error) { return process.Build(dir+"/race", "-race") })
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls until unmet returns "", and otherwise fails with what it last returned.
func eventually(t *testing.T, limit time.Duration, unmet func() string) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(25 * time.Millisecond) {
		complaint := unmet()
		if complaint == "" {
			return
		}
		if time.Since(began) > limit {
			t.Errorf("after %v: %s", limit, complaint)
			return
		}
	}
}
