//go:build linux && e2e

package main

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/bench/load/process"
	"github.com/turnmend/turnmend/internal/testenv"
)

func TestAtTinySizes(t *testing.T) {
	testenv.Program(t, "prlimit")
	binary, err := process.Build(t.TempDir(), "-race=false")
	if err != nil {
		t.Fatal(err)
	}
	tiny := []string{"-binary", binary, "-shrink", "10000"}

	t.Run("every case gives a row", func(t *testing.T) {
		var out strings.Builder
		if err := run(tiny, &out); err != nil {
			t.Fatal(err)
		}
		for _, c := range cases() {
			row := regexp.QuoteMeta("| "+c.name+" | 2 / 20 |") + `( [\d.]+ / [\d.]+ \| [\d.]+ \|){2}\n`
			if !regexp.MustCompile(row).MatchString(out.String()) {
				t.Errorf("no row for %s in:\n%s", c.name, &out)
			}
		}
	})
	t.Run("the cap binds", func(t *testing.T) {
		err := run(append(tiny, "-cap", "1", "-cases", "deltas|redact"), io.Discard)
		if err == nil || strings.Count(err.Error(), ", at 2: ") != 2 {
			t.Errorf("the proxy and the command must both fail in 1 MiB, got %v", err)
		}
	})
	t.Run("a wrong answer fails its case", func(t *testing.T) {
		unrepaired := scaleCase{flags: []string{"--profile", "openai"}, drive: manyDeltas, rounds: 1}
		_, err := measure(unrepaired, 2, options{binary: binary, capMiB: 512}, t.TempDir())
		if err == nil || !strings.Contains(err.Error(), "sequence_number") {
			t.Errorf("got %v, want a complaint about sequence numbers", err)
		}
	})
}
