package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Golden fails the test when a generated file, named from the module's root,
// differs from want. With UPDATE=1 in the environment it rewrites the file.
func Golden(tb testing.TB, name, want string) {
	tb.Helper()
	path := filepath.Join(Root(tb), name)
	if os.Getenv("UPDATE") == "1" {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		tb.Errorf("%s is out of date (%v): run this test with UPDATE=1", name, err)
	}
}
