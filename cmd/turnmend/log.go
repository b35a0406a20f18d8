package main

import (
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
	"github.com/turnmend/turnmend/diagnostics"
)

func newLogger(w io.Writer, format config.LogFormat, level slog.Leveler) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if format == "text" {
		return slog.New(slog.NewTextHandler(w, options))
	}
	return slog.New(slog.NewJSONHandler(w, options))
}

const storeErrorInterval = 10 * time.Second

// storeErrors counts every failure of the store, and logs one in each
// storeErrorInterval: an outage fails several calls a turn.
type storeErrors struct {
	monitor *diagnostics.Monitor
	log     *slog.Logger

	mu       sync.Mutex
	next     time.Time
	unlogged int
}

func (e *storeErrors) report(op string, err error) {
	e.monitor.StoreError(op)
	if unlogged, due := e.due(); due {
		e.log.Error("store error", "op", op, "error", err.Error(), "unlogged", unlogged)
	}
}

// due reports whether it is time for a line, and how many failures got none since the last.
func (e *storeErrors) due() (unlogged int, _ bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Now().Before(e.next) {
		e.unlogged++
		return 0, false
	}
	unlogged = e.unlogged
	e.unlogged = 0
	e.next = time.Now().Add(storeErrorInterval)
	return unlogged, true
}
