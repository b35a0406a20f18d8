package main

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
)

const (
	logPeriod     = 100 * time.Millisecond
	logBusyLines  = 10 // in one period
	logBufferSize = 32 << 10
)

// A logBuffer writes a quiet log line by line, and a busy one in batches. On a
// small request, a write of its own for each line is a tenth of the CPU.
type logBuffer struct {
	out io.Writer

	mu        sync.Mutex
	periodEnd time.Time
	lines     int // in this period
	held      []byte
}

// logger returns a logger that writes through the buffer.
func (b *logBuffer) logger(format config.LogFormat, level slog.Leveler) *slog.Logger {
	return slog.New(flushingHandler{newLogger(b, format, level).Handler(), b})
}

// Write takes one whole line. No line is split between two writes, or held past its period.
func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if !now.Before(b.periodEnd) {
		b.periodEnd = now.Add(logPeriod)
		b.lines = 0
	}
	b.lines++
	if b.lines == logBusyLines+1 {
		time.AfterFunc(b.periodEnd.Sub(now), b.flush)
	}
	b.held = append(b.held, line...)
	if b.lines <= logBusyLines || len(b.held) >= logBufferSize {
		b.writeHeld()
	}
	return len(line), nil
}

func (b *logBuffer) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.writeHeld()
}

func (b *logBuffer) writeHeld() {
	if len(b.held) == 0 {
		return
	}
	_, _ = b.out.Write(b.held) // a logQueue does not fail
	b.held = b.held[:0]
}

// A flushingHandler lets only the lines of requests that went well wait in a logBuffer.
type flushingHandler struct {
	slog.Handler
	buffer *logBuffer
}

func (h flushingHandler) Handle(ctx context.Context, line slog.Record) error {
	err := h.Handler.Handle(ctx, line)
	if line.Level > slog.LevelInfo || line.Message != "request" {
		h.buffer.flush()
	}
	return err
}

func (h flushingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return flushingHandler{h.Handler.WithAttrs(attrs), h.buffer}
}

func (h flushingHandler) WithGroup(name string) slog.Handler {
	return flushingHandler{h.Handler.WithGroup(name), h.buffer}
}
