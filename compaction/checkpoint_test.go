package compaction_test

import (
	"os"
	"slices"
	"testing"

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
