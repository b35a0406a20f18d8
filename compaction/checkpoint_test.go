package compaction_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/responses"
)

func storedHistory() []*responses.Item { return slices.Concat(toolLoop(3), chat(20)) }

// testdata/store-v1 holds a checkpoint of version 1 under a key of hash chain 1
// ("turnmend chain 1"), both released in commit 9cd4949. It is found only if
// neither has changed. Add a fixture for each new version, and never change one.
func TestAReleasedCheckpointOfVersion1IsFoundByHashChain1(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/store-v1")); err != nil {
		t.Fatal(err)
	}
	stored, err := store.Open(dir, store.Options{Keys: [][]byte{oldKey}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stored.Close() })
	forwarded := replica(t, &flakyStore{Store: stored}).forwards(append(storedHistory(), say("More."), user("Next.")))
	wantText(t, forwarded, true, "SUMMARY-1.", "Question 3.", "read2.go", "Next.")
	wantText(t, forwarded, false, "Answer 3.")
}

// testdata/checkpoint-v2.json holds a checkpoint of version 2 and its place in the
// store. It is a summary of storedHistory, made for a window of 20,000 tokens.
func TestACheckpointOfVersion2IsFoundAndKnowsItsWindow(t *testing.T) {
	raw, err := os.ReadFile("testdata/checkpoint-v2.json")
	if err != nil {
		t.Fatal(err)
	}
	var fixture struct {
		Group      string
		Key, Value []byte
	}
	if err := json.Unmarshal(raw, &fixture); err != nil {
		t.Fatal(err)
	}
	r := newRig(t)
	if err := r.store.Put(t.Context(), fixture.Group, string(fixture.Key), fixture.Value, time.Hour); err != nil {
		t.Fatal(err)
	}
	history := slices.Concat(storedHistory(), []*responses.Item{say(long("more", 10_000)), user("Next.")})
	r.options.Window = 40_000
	r.wantMethod(history, compaction.Summary)
	wantText(t, r.forwards(history), true, "SUMMARY-1.", "Question 3.", "END-2.", "Answer 19.", "Next.")
	wantText(t, r.forwards(history), false, "Answer 3.")
	r.options.Window = 40_002
	r.wantMethod(history, "")
}

func TestLeadingInstructionsAndKeptToolsOutlastACheckpoint(t *testing.T) {
	r := newRig(t)
	r.options.KeepTools = []string{"plan"}
	lead := []*responses.Item{responses.NewMessage("developer", "Lead."), user("Go.")}
	history := slices.Concat(lead, step(100, "plan", 1500), step(101, "search", 1500), chat(20))
	r.advance(history)
	wantText(t, r.forwards(history), true, "Lead.", "SUMMARY-1.", "END-100.")
	wantText(t, r.forwards(history), false, "END-101.")
}
