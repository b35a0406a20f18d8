package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/turnmend/turnmend/internal/testenv"
)

func mistakes(tb testing.TB) []string {
	tb.Helper()
	paths, err := filepath.Glob("testdata/mistakes/*.yaml")
	if err != nil || len(paths) == 0 {
		tb.Fatal("no fixtures: ", err)
	}
	return paths
}

func TestEachMistakeNamesItsLineAndTheFix(t *testing.T) {
	var messages strings.Builder
	for _, path := range mistakes(t) {
		_, err := Load(path, Settings{})
		if err == nil || !regexp.MustCompile(`^`+path+`:[1-9]\d*: `).MatchString(err.Error()) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: want an error with a line and no secret, got %v", path, err)
		}
		fmt.Fprintln(&messages, strings.ReplaceAll(fmt.Sprint(err), "testdata/mistakes/", ""))
	}
	testenv.Golden(t, "cmd/turnmend/internal/config/testdata/mistakes.txt", messages.String())
}

func TestSavedFormsReadAlike(t *testing.T) {
	clean := example(t)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + crlf)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want := load(t, clean, Settings{}).String()
	for name, text := range map[string]string{
		"BOM": "\ufeff" + clean, "CRLF": crlf, "UTF-16": string(wide), "document markers": "---\n" + clean + "---\n# the end\n",
		"indented": "  " + strings.ReplaceAll(clean, "\n", "\n  "), "tabs after colons": strings.ReplaceAll(clean, "url: ", "url:\t"),
	} {
		if got := load(t, text, Settings{}).String(); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestAnchorsMergeUnderAnEntrysOwnKeys(t *testing.T) {
	c := load(t, `
x-careful: &careful {mode: report, ids: keep, rules_off: &off [tool_name]}
x-small: &small {context_window: 8k, ids: strip}
upstreams:
  - {name: a, url: "https://a.example", mode: enforce, <<: [*careful, *small]}
  - {name: b, url: "https://b.example", prefix: /b, rules_off: *off}
`, Settings{})
	a, b := c.Proxy.Upstreams[0], c.Proxy.Upstreams[1]
	if got := fmt.Sprintln(a.Report, a.IDs, a.Window, a.RulesOff, b.RulesOff); got != "false keep 8000 [tool_name] [tool_name]\n" {
		t.Error(got)
	}
}

func TestAFileOverTheLimitIsRefused(t *testing.T) {
	_, err := Load(write(t, t.TempDir(), "big.yaml", strings.Repeat("#\n", maxFileSize)), Settings{})
	if err == nil || !strings.Contains(err.Error(), "over the limit of 1.0 MiB") {
		t.Error(err)
	}
}

// FuzzConfig requires a line of every error, and that the proxy takes whatever is accepted.
func FuzzConfig(f *testing.F) {
	f.Add(example(f))
	for _, path := range mistakes(f) {
		if text, _ := os.ReadFile(path); !strings.Contains(filepath.Base(path), "alias-") { // those spend the whole budget
			f.Add(string(text))
		}
	}
	f.Add("x-a: &a {mode: report}\nupstreams: [{<<: [*a], url: 'http://a'}]")
	placed := regexp.MustCompile(`^f\.yaml:[1-9]\d*: |^there is no upstream`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parse("f.yaml", text)
		var c *Config
		if err == nil {
			for setting := range s.lines {
				if path, ok := setting.(*Path); ok {
					*path = "testdata/mistakes/empty.yaml" // no file of the fuzzer's choice is read
				}
			}
			c, err = s.resolve(Settings{Process: Process{Store: new(Location("memory:"))}})
		}
		switch {
		case err != nil && !placed.MatchString(err.Error()):
			t.Errorf("the error has no line: %v", err)
		case err == nil && (c.Proxy.Validate() != nil || !strings.Contains(c.String(), "url: http")):
			t.Errorf("accepted:\n%s", c)
		}
	})
}
