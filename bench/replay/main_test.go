package main

import (
	"strings"
	"testing"

	"github.com/turnmend/turnmend/compaction"
)

// The replay is deterministic, so this guards the defaults without timing anything.
func TestDefaultsBeatClientSideSummaries(t *testing.T) {
	corpora, err := load("", 1, 120)
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs, never, err := compare(corpora[0], 64_000, compaction.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	if never.overflows == 0 || theirs.stalls == 0 {
		t.Fatalf("the conversation is too short to tell: %+v", never)
	}
	if ours.cost >= theirs.cost || ours.lost > theirs.lost/4 || ours.stalls > 0 || ours.cuts > 120/8 {
		t.Errorf("the engine came to %+v, and the client to %+v", ours, theirs)
	}
}

func TestTableHasARowForEachStyleAndWindow(t *testing.T) {
	var out strings.Builder
	if err := run([]string{"-recorded", "", "-seeds", "1", "-turns", "10", "-windows", "64000,128000"}, &out); err != nil {
		t.Fatal(err)
	}
	if rows := strings.Count(out.String(), "| generated, "); rows != 6 {
		t.Errorf("got %d rows, want 6:\n%s", rows, &out)
	}
}
