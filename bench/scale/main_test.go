//go:build linux

package main

import (
	"io"
	"strings"
	"testing"
)

func TestBadArgumentsAreNamed(t *testing.T) {
	for args, want := range map[string]string{"-cases nothing": "no case matches", "-cases (": "regexp", "-shrink 0": "at least 1", "all": "unexpected argument"} {
		if err := run(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
