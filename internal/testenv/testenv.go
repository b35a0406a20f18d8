// Package testenv finds what tests need from outside the module.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program returns the path of an installed program. Without it the test is
// skipped, except in CI, where a missing program is a failure.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err == nil {
		return path
	}
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%s is not on PATH, and CI allows no skip", name)
	}
	tb.Skipf("%s is not on PATH: install it to run this test", name)
	return ""
}

// Root returns the module's root directory.
func Root(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatal("no go.mod above the working directory")
	return ""
}

// Shared returns the optional data files beside the checkout that match a
// glob. Tests use them on top of their own fixtures, and pass without them.
func Shared(tb testing.TB, glob string) []string {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join(Root(tb), "..", "shared", glob))
	if err != nil {
		tb.Fatal(err)
	}
	return paths
}
