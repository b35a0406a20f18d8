package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/turnmend/turnmend/internal/testenv"
)

var flagSection = regexp.MustCompile(`(?s)<!-- flags: (\w+) -->\n.*?<!-- end -->`)

func TestFlagTablesAreCurrent(t *testing.T) {
	tables := map[string]string{}
	for _, command := range newParser(terminal{}).Model.Children {
		if command.Name == "run" { // the rest are serve's
			command.Flags = command.Flags[:1]
		}
		if len(command.Flags) > 0 {
			tables[command.Name] = flagTables(command)
		}
	}
	for _, page := range []string{"docs/configuration.md", "docs/commands.md"} {
		text, err := os.ReadFile(filepath.Join(testenv.Root(t), page))
		if err != nil {
			t.Fatal(err)
		}
		testenv.Golden(t, page, flagSection.ReplaceAllStringFunc(string(text), func(section string) string {
			name := flagSection.FindStringSubmatch(section)[1]
			defer delete(tables, name)
			return fmt.Sprintf("<!-- flags: %s -->\n%s\n<!-- end -->", name, tables[name])
		}))
	}
	for name := range tables {
		t.Errorf("no page has the flags of %s", name)
	}
}

// flagTables returns a table for each group of a command's flags.
func flagTables(command *kong.Node) string {
	var text strings.Builder
	var heading string
	for _, flag := range command.Flags {
		var group string
		if flag.Group != nil {
			group = flag.Group.Title + " flag"
		}
		if group = cmp.Or(group, "Flag"); group != heading {
			heading = group
			fmt.Fprintf(&text, "\n| %s | Meaning |\n|---|---|\n", heading)
		}
		usage := "--" + flag.Name
		if !flag.IsBool() {
			usage += " " + strings.ReplaceAll(flag.FormatPlaceHolder(), "|", `\|`)
		}
		fmt.Fprintf(&text, "| `%s` | %s |\n", usage, flag.Help)
	}
	return text.String()
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	root := newParser(terminal{}).Model.Node
	example := regexp.MustCompile(`(?m)^\t(?:.*\| )?turnmend ([^<>\n#]*)`)
	for _, command := range append(root.Children, root) {
		examples := example.FindAllStringSubmatch(command.Help+command.Detail, -1)
		if len(examples) == 0 {
			t.Errorf("the help of %s has no example", command.Name)
		}
		for _, words := range examples {
			if _, err := newParser(terminal{}).Parse(strings.Fields(words[1])); err != nil {
				t.Errorf("turnmend %s: %v", words[1], err)
			}
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	link, heading, dropped := regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	pages, _ := filepath.Glob(filepath.Join(testenv.Root(t), "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(testenv.Root(t), "README.md"), filepath.Join(testenv.Root(t), "CHANGELOG.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, to := range link.FindAllStringSubmatch(string(text), -1) {
			path, anchor := filepath.Join(filepath.Dir(page), cmp.Or(to[1], filepath.Base(page))), to[2]
			_, err := os.Stat(path)
			target, _ := os.ReadFile(path) // it may be a directory
			if err != nil || anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(target), -1), func(h []string) bool {
				return strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s links to %s", filepath.Base(page), to[0][1:])
			}
		}
	}
}
