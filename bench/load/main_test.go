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
	args := []string{"-nginx", testenv.Program(t, "nginx"), "-cases", "^16KB|open-streams", "-rounds", "1", "-batch", "1ms", "-streams", "10"}
	if err := run(args, &out); err != nil {
		t.Fatal(err)
	}
	const (
		three   = `-?[\d.]+ / -?[\d.]+ / -?[\d.]+`
		figures = ` \| ` + three + `( \| [\d.]+x){2}( \| ` + three + `){2} \| \d+ \| ` + three + ` \|`
	)
	for _, row := range []string{
		"16KB/healthy/json" + figures, "16KB/healthy/stream" + figures,
		"16KB/repaired/json" + figures, "16KB/repaired/stream" + figures,
		"16KB/checkpoint/json" + figures, "16KB/checkpoint/stream" + figures,
		"16KB/repaired/paced" + figures, `256KB/repaired/open-streams \| 10( \| [1-9]\d*){3} \|`,
	} {
		if !regexp.MustCompile(`(?m)^\| ` + row + `$`).MatchString(out.String()) {
			t.Errorf("no row matches %s in:\n%s", row, &out)
		}
	}
}

func TestAReplyMustShowWhatItsCaseClaims(t *testing.T) {
	headers := map[history]http.Header{
		healthy:      {"X-Turnmend-Request-Id": {"tm_1"}},
		repaired:     {"X-Turnmend-Request-Id": {"tm_1"}, "X-Turnmend-Repairs": {"ids=1"}},
		checkpointed: {"X-Turnmend-Request-Id": {"tm_1"}, "X-Turnmend-Compaction": {"mask; before=9; after=3"}},
		"unproxied":  {},
	}
	for _, s := range scenarios() {
		for shown, header := range headers {
			if err := s.verify(header); (err == nil) != (shown == s.history) {
				t.Errorf("%s, given a %s reply: %v", s.name, shown, err)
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
