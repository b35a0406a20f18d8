//go:build linux

package main

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/testenv"
)

func TestMain(m *testing.M) {
	if os.Getenv(roleVariable) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestEveryKindOfCaseGivesARow(t *testing.T) {
	var out strings.Builder
	args := []string{"-nginx", testenv.Program(t, "nginx"), "-cases", "^(16KB|256KB|1MB)", "-rounds", "1", "-batch", "1ms", "-clients", "1", "-streams", "10"}
	if err := run(args, &out); err != nil {
		t.Fatal(err)
	}
	const three = `-?[\d.]+ / -?[\d.]+ / -?[\d.]+`
	for _, s := range scenarios() {
		cells := []string{s.name(), three, `[\d.]+`, three, three}
		if s.expands() {
			cells = []string{s.name(), `[\d.]+`, "", "", `\d+`}
		}
		if s.reply == held {
			cells = []string{s.name(), "", "", "", three}
		}
		row := strings.Join(cells, ` \| `)
		if s.size <= 1e6 && !regexp.MustCompile(`(?m)^\| `+row+` \|$`).MatchString(out.String()) {
			t.Errorf("no row matches %s in:\n%s", row, &out)
		}
	}
}

func TestAReplyMustShowWhatItsCaseClaims(t *testing.T) {
	headers := map[string]http.Header{
		"repaired":  {"X-Turnmend-Repairs": {"detach_id=1"}},
		"expanded":  {"X-Turnmend-Repairs": {"expand=1"}},
		"compacted": {"X-Turnmend-Repairs": {"detach_id=1"}, "X-Turnmend-Compaction": {"mask; before=9; after=3"}},
		"untouched": {},
	}
	wanted := map[flow]string{growing: "repaired", fresh: "repaired", kept: "repaired", checkpoint: "compacted", chained: "expanded", socket: "expanded"}
	for _, s := range scenarios() {
		for shown, header := range headers {
			if err := s.verify(header); (err == nil) != (shown == wanted[s.flow]) {
				t.Errorf("%s, given a %s reply: %v", s.name(), shown, err)
			}
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for args, want := range map[string]string{"-cases 3KB": "no case matches", "-cases (": "regexp", "-rounds 0": "at least 1", "1MB": "unexpected argument"} {
		if err := run(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
