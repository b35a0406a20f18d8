package keyring

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
)

func TestRacingStartsGetOneKey(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	if _, err := Load(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got %v, want fs.ErrNotExist", err)
	}
	got := make([][][]byte, 8)
	var starts sync.WaitGroup
	for i := range got {
		starts.Go(func() { got[i], _ = LoadOrCreate(dir) })
	}
	starts.Wait()
	want, err := Load(dir)
	for _, keys := range got {
		if err != nil || !reflect.DeepEqual(keys, want) {
			t.Fatalf("got %x, and the file has %x, %v", keys, want, err)
		}
	}
	files, _ := os.ReadDir(dir)
	if info, _ := files[0].Info(); len(files) != 1 || info.Mode() != 0o600 {
		t.Errorf("left %v, with mode %v", files, info.Mode())
	}
}

// The fixture is a key file as the release at commit 9cd4949 writes it. Never
// regenerate it: a new version gets a new fixture.
func TestKeyFileVersion1OpensForEver(t *testing.T) {
	const fixture = "testdata/v1" // holds turnmend.keys
	const want = "fe6ddcabcc6ac221dd0304b75646af917dbe3f55c3a98063a02fc3dcd839b0f4"
	keys, err := Load(fixture)
	if err != nil || len(keys) != 1 || hex.EncodeToString(keys[0]) != want {
		t.Errorf("got %x, %v", keys, err)
	}
}

func TestAnExistingFileIsReadOrRefusedButNeverWritten(t *testing.T) {
	line := base64.StdEncoding.EncodeToString(testKey(1))
	for text, refusal := range map[string]string{
		"turnmend-keys 1\n" + line + "\n":             "",
		"\ufeffturnmend-keys 1\r\n  " + line + "\r\n": "",
		"":                              "damaged",
		line:                            "damaged",
		"turnmend-keys 1\n":             "damaged",
		"turnmend-keys 1\n" + line[:20]: "damaged",
		"turnmend-keys 2\n" + line:      "newer version",
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, FileName)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		keys, err := LoadOrCreate(dir)
		if refusal == "" && !reflect.DeepEqual(keys, [][]byte{testKey(1)}) || refusal != "" && (err == nil || !strings.Contains(err.Error(), refusal)) {
			t.Errorf("%q: got %x, %v", text, keys, err)
		}
		if after, _ := os.ReadFile(path); string(after) != text {
			t.Errorf("%q was overwritten", text)
		}
	}
}
