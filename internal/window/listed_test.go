package window

import "testing"

func TestSourcesOfAModelsWindowAreRanked(t *testing.T) {
	for name, c := range map[string]struct {
		model    Model
		evidence Evidence
		want     Window
	}{
		"the config wins":             {Model{Configured: 900, Listed: 500, Published: 100}, Evidence{Settled: 300}, Window{900, Configured}},
		"a list beats the table":      {Model{Listed: 500, Published: 100}, Evidence{}, Window{500, Listed}},
		"overflows lower a list":      {Model{Listed: 500}, Evidence{Settled: 300}, Window{300, Stated}},
		"overflows do not raise it":   {Model{Listed: 500}, Evidence{Settled: 900}, Window{500, Listed}},
		"overflows beat the table":    {Model{Published: 100}, Evidence{Settled: 300}, Window{300, Stated}},
		"the table comes last":        {Model{Published: 100}, Evidence{Accepted: 90}, Window{100, Published}},
		"a count disproves the table": {Model{Published: 100}, Evidence{Accepted: 200}, Window{}},
	} {
		watch := NewTracker().Watch(c.model)
		watch.Recall(c.evidence)
		if got := watch.OfModel(); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAnOverflowAtTheListedWindowIsNotStored(t *testing.T) {
	watch := NewTracker().Watch(Model{Listed: 500})
	watch.Testify("a")
	if got := watch.Overflowed(Window{500, Stated}); len(got.Overflows) > 0 {
		t.Errorf("got %v, which would outlast a restart with a larger window", got)
	}
}
