package store

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/turnmend/turnmend/internal/keyring"
)

func readFile(tb testing.TB, dir string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(dir, fileName))
	must(tb, err)
	return data
}

// wantRefusal checks that a store does not open, and is left as it was.
func wantRefusal(t *testing.T, dir string, o Options, words ...string) {
	t.Helper()
	before := readFile(t, dir)
	_, err := Open(dir, o)
	wantError(t, err, words...)
	if !bytes.Equal(readFile(t, dir), before) {
		t.Error("the refused store was written to")
	}
}

func TestADirectoryNeedsNoSetUp(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state", "turnmend")
	must(t, Check(dir, Options{}))
	if _, err := os.Stat(filepath.Dir(dir)); err == nil {
		t.Fatal("Check made a directory")
	}
	s := open(t, dir)
	s.put("a credential", "k", "a conversation", long)
	must(t, Check(dir, Options{}))
	must(t, s.Close())
	for name, want := range map[string]os.FileMode{".": 0o700, fileName: 0o600, keyring.FileName: 0o600} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", name, info, err, want)
		}
	}
	if data := readFile(t, dir); bytes.Contains(data, []byte("a credential")) || bytes.Contains(data, []byte("a conversation")) {
		t.Error("the file holds plain text")
	}
	again := open(t, dir)
	again.wantLast("a credential", []string{"k"}, 0, "a conversation")
	if len(s.Keys()) != 1 || !slices.EqualFunc(s.Keys(), again.Keys(), bytes.Equal) {
		t.Error("the key did not last")
	}
}

// The fixture is a directory store as the release at commit 9cd4949 writes it.
// Never regenerate it: a new version gets a new fixture.
func TestDirectoryVersion1OpensForEver(t *testing.T) {
	const fixture = "testdata/v1" // turnmend.db and turnmend.keys
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(fixture)))
	s := open(t, dir)
	s.wantLast("tenant", []string{"first", "second", "expired"}, 1, "second value")
	s.wantLast("tenant", []string{"first"}, 0, "first value")
	s.want(true)(s.Claim(t.Context(), "tenant", []string{"claimed"}, "new owner", long))
}

func TestRotationKeepsGroupsAndValues(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, key(1))
	s.put("g", "old", "old value", long)
	must(t, s.Close())
	wantRefusal(t, dir, Options{Keys: [][]byte{key(2)}}, "other keys", "TURNMEND_KEYS")

	s = open(t, dir, key(2), key(1))
	s.wantLast("g", []string{"old"}, 0, "old value")
	s.put("g", "new", "new value", long)
	must(t, s.Close())

	open(t, dir, key(2)).wantLast("g", []string{"new", "old"}, 0, "new value")
}

func TestALostKeyFileIsNotReplaced(t *testing.T) {
	dir := t.TempDir()
	must(t, open(t, dir).Close())
	must(t, os.Remove(filepath.Join(dir, keyring.FileName)))
	wantRefusal(t, dir, Options{}, "other keys", "restore")
	wantError(t, Check(dir, Options{}), "other keys")
	if _, err := keyring.Load(dir); err == nil {
		t.Error("a new key file was made")
	}
}

func TestALockedStoreIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	open(t, dir)
	wantRefusal(t, dir, Options{}, "locked by another process", "--store")
}

func TestANewerStoreIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	must(t, s.backend.(*local).storage.(*disk).update(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte(metaTable)).Put([]byte(secretRow), []byte{formatVersion + 1})
	}))
	must(t, s.Close())
	wantRefusal(t, dir, Options{}, "newer version", "upgrade")
}

func TestTheFileStaysNearItsCap(t *testing.T) {
	const maxBytes = 1 << 20
	dir, keys := t.TempDir(), manyKeys(100)
	s := openWith(t, dir, Options{MaxBytes: maxBytes})
	for _, k := range keys {
		s.put("g", k, strings.Repeat("v", 100_000), long)
	}
	must(t, s.Close())
	if size := len(readFile(t, dir)); size > 4*maxBytes {
		t.Errorf("the file has %d bytes", size)
	}
	s = openWith(t, dir, Options{MaxBytes: 200_000})
	held := slices.DeleteFunc(keys, func(k string) bool { return !s.holds("g", k) })
	if len(held) != 1 {
		t.Errorf("a lowered cap left %d values, want 1", len(held))
	}
}

func TestAFileCutWhileOpenGivesErrors(t *testing.T) {
	for _, size := range []int{0, 2 * os.Getpagesize()} {
		dir := t.TempDir()
		s := open(t, dir)
		s.put("g", "k", "v", long)
		must(t, os.Truncate(filepath.Join(dir, fileName), int64(size)))
		_, _, err := s.Last(t.Context(), "g", []string{"k"})
		wantError(t, err, "damaged")
		wantError(t, s.Put(t.Context(), "g", "other", nil, long), "damaged")
	}
}
