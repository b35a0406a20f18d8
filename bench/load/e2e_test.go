//go:build linux && e2e

package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/bench/load/process"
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
	nginx := testenv.Program(t, "nginx")
	binary, err := process.Build(t.TempDir(), "-race=false")
	if err != nil {
		t.Fatal(err)
	}
	t.Run("cases", func(t *testing.T) { testEveryCase(t, binary, nginx) })
	t.Run("paths", func(t *testing.T) { testEveryPathAtASmallSize(t, binary, nginx) })
}

func testEveryCase(t *testing.T, binary, nginx string) {
	var out strings.Builder
	args := []string{"-binary", binary, "-nginx", nginx, "-cases", "^(16KB|256KB|1MB)", "-rounds", "1", "-batch", "1ms", "-clients", "1", "-streams", "10"}
	if err := run(args, &out); err != nil {
		t.Fatal(err)
	}
	const four = `-?[\d.]+( / -?[\d.]+){3}`
	for _, s := range scenarios() {
		cells := []string{s.name(), four, `[\d.]+`, four, four}
		if s.expands() {
			cells = []string{s.name(), four, `[\d.]+`, "", four}
		}
		if s.reply == held {
			cells = []string{s.name(), "", "", "", four}
		}
		row := strings.Join(cells, ` \| `)
		if s.size <= 1e6 && !regexp.MustCompile(`(?m)^\| `+row+` \|$`).MatchString(out.String()) {
			t.Errorf("no row matches %s in:\n%s", row, &out)
		}
	}
}

func testEveryPathAtASmallSize(t *testing.T, binary, nginx string) {
	redis := testenv.Program(t, "redis-server")
	o, err := parse([]string{"-paths", "-binary", binary, "-nginx", nginx, "-redis", redis, "-rounds", "1", "-batch", "1ms", "-clients", "1"})
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range paths() {
		s.size = min(s.size, 80e3)
		var out strings.Builder
		if err := runScenario(s, o, t.TempDir(), &report{out: &out, options: o}); err != nil {
			t.Fatalf("%s: %v", s.name(), err)
		}
		if !regexp.MustCompile(`(?m)^\| ` + s.name() + ` \| [\d.]+( / [\d.]+){2} \| [\d.]+ \|$`).MatchString(out.String()) {
			t.Errorf("no row for %s in:\n%s", s.name(), &out)
		}
	}
}
