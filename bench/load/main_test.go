//go:build linux

package main

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestAReplyMustShowWhatItsCaseClaims(t *testing.T) {
	headers := map[string]http.Header{
		"repaired":   {"X-Turnmend-Repairs": {"detach_id=1"}},
		"expanded":   {"X-Turnmend-Repairs": {"expand=1"}},
		"compacted":  {"X-Turnmend-Repairs": {"detach_id=1"}, "X-Turnmend-Compaction": {"mask; before=9; after=3"}},
		"translated": {"X-Turnmend-Repairs": {"function_tools=1"}},
		"healed":     {"X-Turnmend-Repairs": {"strip_blob=1"}},
		"untouched":  {},
	}
	wanted := map[flow]string{
		growing: "repaired", fresh: "repaired", compressed: "repaired", kept: "repaired",
		local: "translated", keptLocal: "translated", codex: "translated", healed: "healed", checkpoint: "compacted",
		chained: "expanded", inMemory: "expanded", inRedis: "expanded", socket: "expanded",
	}
	for _, s := range append(scenarios(), paths()...) {
		if s.flow == chat {
			continue // it claims no repair
		}
		for shown, header := range headers {
			if err := s.verify(header); (err == nil) != (shown == wanted[s.flow]) {
				t.Errorf("%s, given a %s reply: %v", s.name(), shown, err)
			}
		}
	}
}

func TestTheRatioIsToTheCheaperPeer(t *testing.T) {
	using := func(cpu ...time.Duration) *target { return &target{cpu: cpu} }
	if got := ratio(using(12, 12, 12), using(6, 6, 6), using(3, 1, 4)); got != "4.00" {
		t.Errorf("got %s, want 4.00", got)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for args, want := range map[string]string{"-cases 3KB": "no case matches", "-cases (": "regexp", "-rounds 0": "at least 1", "1MB": "unexpected argument"} {
		if err := run(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
