package store

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"testing"
)

// Never regenerate the fixture: a new version gets a new one. Its two nodes
// continue the chain of version 1. Redis holds the same bytes as a file.
func TestNodesVersion2OpenForEverAndContinueVersion1(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	must(t, os.CopyFS(filepath.Join(dir, nodesDir), os.DirFS("testdata/responses-v1")))
	must(t, os.CopyFS(filepath.Join(dir, nodesDir), os.DirFS("testdata/responses-v2")))
	open(t, dir).rack(roomy, long).want("fourth", true, "FOURTH", "THIRD", "SECOND", "FIRST")
}

func TestANodeOpensOnlyWithItsOwnerAndKey(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	r := s.rack(roomy, long)
	r.write(node("first", ""))
	id, err := r.Shelf.(*sealedShelf).id(r.owner, "first")
	must(t, err)
	stored, err := os.ReadFile(filepath.Join(dir, nodesDir, hex.EncodeToString(id[:])))
	must(t, err)
	if _, err := s.ring.Open(stored[recordHeader:], record(stored).context(id)); err == nil {
		t.Error("the keys alone open it")
	}
	for secret, opens := range map[nodeSecret]bool{secretOf(r.owner, "first"): true, secretOf(r.owner, "second"): false, secretOf("another", "first"): false} {
		if _, _, err := record(stored).open(s.ring, nodeName{id, secret}); (err == nil) != opens {
			t.Errorf("got %v, want it to open: %v", err, opens)
		}
	}
}
