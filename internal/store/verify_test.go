package store

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// soundFile returns a store with branch, overflow and free pages, cut to the
// pages that are in use.
func soundFile(tb testing.TB) []byte {
	dir := tb.TempDir()
	s := open(tb, dir, key(1))
	for i, k := range manyKeys(30) {
		s.put("g", k, strings.Repeat("v", 100+i/29*9000), long)
	}
	tx, err := s.backend.(*local).storage.(*disk).db.Begin(false)
	must(tb, err)
	size := tx.Size()
	must(tb, tx.Rollback())
	must(tb, s.Close())
	return readFile(tb, dir)[:size]
}

// tryFile opens a damaged file. Either it is refused and untouched, or the
// damage was harmless and it works.
func tryFile(t *testing.T, data []byte) (refused bool) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, fileName), data, 0o600))
	s, err := Open(dir, Options{Keys: [][]byte{key(1)}})
	if err != nil {
		wantError(t, err, "move "+fileName+" away")
		if !bytes.Equal(readFile(t, dir), data) {
			t.Fatal("a damaged file was written to")
		}
		return true
	}
	defer s.Close()
	_, value, err := s.Last(t.Context(), "g", manyKeys(30))
	if err != nil || len(bytes.Trim(value, "v")) > 0 {
		t.Fatalf("read %.40q, %v", value, err)
	}
	must(t, s.Put(t.Context(), "g", "new", nil, long))
	return false
}

func TestDamagedFilesAreRefusedUntouched(t *testing.T) {
	t.Parallel()
	sound, page := soundFile(t), os.Getpagesize()
	if tryFile(t, sound) {
		t.Fatal("the sound file was refused")
	}
	random := rand.NewChaCha8([32]byte{})
	garbage := func(from, to int) []byte {
		data := bytes.Clone(sound)
		_, _ = random.Read(data[from:to])
		return data
	}
	for name, data := range map[string][]byte{
		"empty": {}, "text": []byte("not a store"), "one page": sound[:page], "two pages": sound[:2*page],
		"half": sound[:len(sound)/2], "a byte short": sound[:len(sound)-1],
		"all garbage": garbage(0, len(sound)), "garbage pages": garbage(2*page, len(sound)),
	} {
		if !tryFile(t, data) {
			t.Errorf("%s: opened", name)
		}
	}
	for start := 0; start < len(sound); start += page {
		for _, span := range [][2]int{{0, page}, {10, 12}, {12, 16}, {16, 64}, {24, 25}} {
			tryFile(t, garbage(start+span[0], start+span[1]))
		}
	}
}

// A crash can tear the newer of bbolt's two meta pages; the older one stands.
func TestATornMetaPageIsNotDamage(t *testing.T) {
	sound := soundFile(t)
	for i := range 2 {
		data := bytes.Clone(sound)
		clear(data[i*os.Getpagesize()+metaRoot:][:48])
		if tryFile(t, data) {
			t.Errorf("refused without meta page %d", i)
		}
	}
}

func FuzzDamagedFile(f *testing.F) {
	sound, page := soundFile(f), os.Getpagesize()
	f.Add(uint8(2), uint16(10), []byte{0xff, 0xff})
	f.Add(uint8(5), uint16(24), []byte{5})
	f.Fuzz(func(t *testing.T, pageID uint8, offset uint16, patch []byte) {
		data := bytes.Clone(sound)
		copy(data[(int(pageID)*page+int(offset)%page)%len(data):], patch)
		tryFile(t, data)
	})
}
