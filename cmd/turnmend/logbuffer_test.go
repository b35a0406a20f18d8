package main

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// writeLog keeps each write apart.
type writeLog struct {
	mu     sync.Mutex
	writes []string
}

func (w *writeLog) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes = append(w.writes, string(p))
	return len(p), nil
}

// expect checks that the first lines were written, whole and in order, and in how many writes.
func (w *writeLog) expect(t *testing.T, lines, writes int) {
	t.Helper()
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	next := 0
	for _, write := range w.writes {
		for line := range strings.Lines(write) {
			if !strings.HasSuffix(line, fmt.Sprintf(" n=%d\n", next)) {
				t.Fatalf("line %d is %q", next, line)
			}
			next++
		}
	}
	if next != lines || len(w.writes) != writes {
		t.Errorf("%d lines in %d writes, want %d in %d", next, len(w.writes), lines, writes)
	}
}

func TestLogBuffer(t *testing.T) {
	const busy = logBusyLines + 20
	run := func(name string, requests int, pause time.Duration, then func(*testing.T, *slog.Logger, *writeLog)) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				out := &writeLog{}
				log := (&logBuffer{out: out}).logger("text", slog.LevelInfo).With("upstream", "default")
				for n := range requests {
					time.Sleep(pause)
					log.Info("request", "n", n)
				}
				then(t, log, out)
			})
		})
	}
	run("a quiet log is not held", 100, logPeriod/logBusyLines, func(t *testing.T, _ *slog.Logger, out *writeLog) {
		out.expect(t, 100, 100)
	})
	run("a busy log is held to the period's end", busy, 0, func(t *testing.T, log *slog.Logger, out *writeLog) {
		out.expect(t, logBusyLines, logBusyLines)
		time.Sleep(logPeriod)
		out.expect(t, busy, logBusyLines+1)
		log.Info("request", "n", busy)
		out.expect(t, busy+1, logBusyLines+2)
	})
	run("a failed request is not held", busy, 0, func(t *testing.T, log *slog.Logger, out *writeLog) {
		log.Warn("request", "n", busy)
		out.expect(t, busy+1, logBusyLines+1)
	})
	run("nothing is left at the stop", busy, 0, func(t *testing.T, log *slog.Logger, out *writeLog) {
		log.Info("stopped", "n", busy)
		out.expect(t, busy+1, logBusyLines+1)
	})
	run("a full buffer is written", busy, 0, func(t *testing.T, log *slog.Logger, out *writeLog) {
		log.Info("request", "model", strings.Repeat("m", logBufferSize), "n", busy)
		out.expect(t, busy+1, logBusyLines+1)
	})
}
