package demo

import (
	"strings"
	"testing"
)

func start(t *testing.T, o Options) *Stage {
	t.Helper()
	s, err := Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func TestTourNoticesAProxyThatMendsNothing(t *testing.T) {
	var out strings.Builder
	err := start(t, Options{report: true}).Tour(t.Context(), &out)
	if err == nil {
		t.Fatalf("no error for:\n%s", &out)
	}
	for _, want := range []string{"Azure summary request", "The same, with no ids", "Its next turn", "expected an overflow"} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not in the error:\n%v", want, err)
		}
	}
	if table := out.String(); strings.Contains(table, "200 healed") || strings.Contains(table, "every turn") {
		t.Errorf("the table shows what did not happen:\n%s", table)
	}
}
