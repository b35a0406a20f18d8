package rejection

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A complaintRow is one line of testdata/complaints.txt.
type complaintRow struct {
	kind, message string
	fields        map[string]string
}

func readComplaints(tb testing.TB) []complaintRow {
	tb.Helper()
	data, err := os.ReadFile("testdata/complaints.txt")
	if err != nil {
		tb.Fatal(err)
	}
	var all []complaintRow
	for line := range strings.SplitSeq(string(data), "\n") {
		head, message, ok := strings.Cut(line, " | ")
		if !ok || strings.HasPrefix(line, "#") {
			continue
		}
		words := strings.Fields(head)
		w := complaintRow{words[0], strings.ReplaceAll(message, `\n`, "\n"), map[string]string{"min": "", "max": ""}}
		for _, field := range words[1:] {
			name, value, _ := strings.Cut(field, "=")
			w.fields[name] = value
		}
		all = append(all, w)
	}
	return all
}

func formatBound(bound *float64) string {
	if bound == nil {
		return ""
	}
	return strconv.FormatFloat(*bound, 'f', -1, 64)
}

func TestComplaints(t *testing.T) {
	for _, w := range readComplaints(t) {
		c := readComplaint(w.fields["param"], w.fields["code"], w.message)
		if c.Kind.String() != w.kind {
			t.Errorf("kind is %s, want %s: %s", c.Kind, w.kind, w.message)
		}
		var paths []string
		for _, path := range c.Paths {
			paths = append(paths, strings.Join(path, "/"))
		}
		for name, got := range map[string]string{
			"paths": strings.Join(paths, ","), "names": strings.Join(c.Names, ","), "allowed": strings.Join(c.Allowed, ","),
			"min": formatBound(c.Min), "max": formatBound(c.Max), "expected": c.Expected,
			"line": strconv.Itoa(c.Line), "column": strconv.Itoa(c.Column),
		} {
			if want, ok := w.fields[name]; ok && got != want {
				t.Errorf("%s is %q, want %q: %s", name, got, want, w.message)
			}
		}
	}
}

func FuzzReadComplaint(f *testing.F) {
	for _, w := range readComplaints(f) {
		f.Add(w.fields["param"], w.fields["code"], w.message)
	}
	f.Fuzz(func(t *testing.T, param, code, message string) {
		c := readComplaint(param, code, message)
		for i, name := range c.Names {
			if name == "" || slices.Contains(c.Allowed, name) || slices.Contains(c.Names[:i], name) {
				t.Errorf("the name %q is empty, allowed or repeated", name)
			}
		}
		for _, path := range c.Paths {
			if len(path) == 0 || path[0] == "body" || path[0] == "$" {
				t.Errorf("the path %q is empty or has a root", path)
			}
		}
		for _, bound := range []*float64{c.Min, c.Max} {
			if bound != nil && (math.IsNaN(*bound) || math.IsInf(*bound, 0)) {
				t.Errorf("the bound %v is no JSON number", *bound)
			}
		}
	})
}
