//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A server is a process that must run until its test ends.
type server struct {
	origin  string
	process *os.Process
	exited  chan struct{}
}

// serve starts a server, and waits until a URL answers 200. If the server
// dies, it fails the test with the exit status. A failed test shows its log.
func serve(tb testing.TB, ready string, env []string, program string, args ...string) *server {
	tb.Helper()
	name := filepath.Base(program)
	var log bytes.Buffer
	cmd := quietCommand(tb.Context(), tb.TempDir(), program, args...)
	cmd.Env = append(cmd.Env, env...)
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	s := &server{process: cmd.Process, exited: make(chan struct{})}
	go func() {
		defer close(s.exited)
		_ = cmd.Wait() // ProcessState says more: an exit with status 0 is a death too
		if tb.Context().Err() == nil {
			tb.Errorf("%s died: %v", name, cmd.ProcessState)
		}
	}()
	tb.Cleanup(func() {
		<-s.exited
		if tb.Failed() {
			tb.Logf("the log of %s ends:\n%s", name, tail(log.String(), 4000))
		}
	})
	deadline := time.Now().Add(patience)
	for !answers(ready) {
		if s.dead() {
			tb.FailNow()
		}
		if time.Now().After(deadline) {
			tb.Fatalf("%s is not ready after %v", name, patience)
		}
		time.Sleep(20 * time.Millisecond)
	}
	return s
}

func answers(url string) bool {
	reply, err := http.Get(url)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	return reply.StatusCode == http.StatusOK
}

func (s *server) dead() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// run runs a subtest that shares the server. Once the server is dead it runs
// none, since each would bury that news under errors of its own.
func (s *server) run(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	if !s.dead() {
		t.Run(name, test)
	}
}

// An errorLog keeps a test's errors, in place of failing it.
type errorLog struct {
	testing.TB
	errors []string
}

func (l *errorLog) Errorf(format string, args ...any) {
	l.errors = append(l.errors, fmt.Sprintf(format, args...))
}

func TestADeadServerIsReportedOnce(t *testing.T) {
	t.Parallel()
	log := &errorLog{TB: t}
	llama := startLlama(log, parrotModel())
	if err := llama.process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-llama.exited
	llama.run(t, "next", func(t *testing.T) { t.Error("it ran without its server") })
	if got, want := strings.Join(log.errors, "\n"), "llama-server died: signal: killed"; got != want {
		t.Errorf("the suite said %q, want %q", got, want)
	}
}
