//go:build linux

package main

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestAReplyMustShowWhatItsCaseClaims(t *testing.T) {
	headers := map[string]http.Header{
		"repaired":  {"X-Turnmend-Repairs": {"detach_id=1"}},
		"expanded":  {"X-Turnmend-Repairs": {"expand=1"}},
		"compacted": {"X-Turnmend-Repairs": {"detach_id=1"}, "X-Turnmend-Compaction": {"mask; before=9; after=3"}},
		"untouched": {},
	}
	wanted := map[flow]string{growing: "repaired", fresh: "repaired", kept: "repaired", chat: "repaired", checkpoint: "compacted", chained: "expanded", socket: "expanded"}
	for _, s := range scenarios() {
		for shown, header := range headers {
			if err := s.verify(header); (err == nil) != (shown == wanted[s.flow]) {
				t.Errorf("%s, given a %s reply: %v", s.name(), shown, err)
			}
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for args, want := range map[string]string{"-cases 3KB": "no case matches", "-cases (": "regexp", "-rounds 0": "at least 1", "1MB": "unexpected argument"} {
		if err := run(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
