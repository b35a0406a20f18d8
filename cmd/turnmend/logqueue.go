package main

import (
	"bytes"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
)

const (
	logQueueSize = 2 << 20 // as much again may be in a write that has not returned
	logLastWait  = 2 * time.Second
)

// A logQueue writes the log from a goroutine of its own, so that a reader which
// has stopped holds up no request. What does not fit, or cannot be written, is
// counted and dropped.
type logQueue struct {
	out     io.Writer
	format  config.LogFormat
	dropped func(lines int)
	wake    chan struct{}
	done    chan struct{}
	torn    bool // the last write ended within a line; only run uses it

	mu      sync.Mutex
	waiting []byte
	lost    int // lines that came after those waiting
	closed  bool
}

func newLogQueue(out io.Writer, format config.LogFormat, dropped func(lines int)) *logQueue {
	q := &logQueue{out: out, format: format, dropped: dropped, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go q.run()
	return q
}

// Write takes whole lines. It never waits and never fails.
func (q *logQueue) Write(lines []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lost > 0 || len(q.waiting)+len(lines) > logQueueSize {
		q.lost += q.drop(lines)
	} else {
		q.waiting = append(q.waiting, lines...)
	}
	q.signal()
	return len(lines), nil
}

func (q *logQueue) drop(lines []byte) int {
	count := bytes.Count(lines, []byte("\n"))
	q.dropped(count)
	return count
}

func (q *logQueue) signal() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// take exchanges the waiting lines for an empty buffer.
func (q *logQueue) take(empty []byte) (lines []byte, lost int, closed bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	lines, lost = q.waiting, q.lost
	q.waiting, q.lost = empty, 0
	return lines, lost, q.closed
}

func (q *logQueue) run() {
	defer close(q.done)
	var spare []byte
	untold := 0 // lost lines that the log has not owned up to
	for range q.wake {
		lines, lost, closed := q.take(spare)
		untold += lost + q.drop(q.send(lines))
		if untold > 0 && q.tell(untold) {
			untold = 0
		}
		if closed {
			return
		}
		spare = lines[:0]
	}
}

// send returns what could not be written.
func (q *logQueue) send(lines []byte) (rest []byte) {
	if len(lines) == 0 {
		return nil
	}
	if q.torn {
		if _, err := io.WriteString(q.out, "\n"); err != nil {
			return lines
		}
	}
	n, _ := q.out.Write(lines) // the count says all that can be acted on
	q.torn = n > 0 && lines[n-1] != '\n'
	return lines[n:]
}

// tell reports whether it could say in the log that lines were lost.
func (q *logQueue) tell(lost int) bool {
	var line bytes.Buffer
	newLogger(&line, q.format, slog.LevelWarn).Warn("log lines lost", "lines", lost)
	return len(q.send(line.Bytes())) == 0
}

// close writes what is waiting, and reports whether that ended within logLastWait.
func (q *logQueue) close() bool {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.signal()
	select {
	case <-q.done:
		return true
	case <-time.After(logLastWait):
		return false
	}
}
