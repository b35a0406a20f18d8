//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// e2e/run sets these.
const (
	binaryVariable  = "TURNMEND_E2E_BINARY"
	clientsVariable = "TURNMEND_E2E_CLIENTS"
)

// patience bounds one process's run, or its start. Only a hang reaches it.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	if err := checkSetUp(); err != nil {
		fmt.Fprintf(os.Stderr, "refusing to start third-party clients: %v. Use e2e/run.\n", err)
		os.Exit(1)
	}
	m.Run()
}

func checkSetUp() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		// Some kernels put tunnel devices, which are down, in every namespace.
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("this network namespace has %s besides loopback", i.Name)
		}
	}
	if os.Getenv(binaryVariable) == "" || os.Getenv(clientsVariable) == "" {
		return errors.New("the binary and the clients are not installed")
	}
	return nil
}

// command returns a process that inherits only PATH, and reports to nobody.
func command(t *testing.T, home, program string, args ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = home, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "OPENAI_API_KEY=" + apiKey,
		"DO_NOT_TRACK=1", "OTEL_SDK_DISABLED=true", "OPENAI_AGENTS_DISABLE_TRACING=1", "NO_UPDATE_NOTIFIER=1",
	}
	return cmd
}

// serve starts a server, waits until a URL answers 200, and shows its log if the test fails.
func serve(t *testing.T, ready, program string, args ...string) {
	t.Helper()
	var log bytes.Buffer
	cmd := command(t, t.TempDir(), program, args...)
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // it is killed when the test ends
	}()
	t.Cleanup(func() {
		if <-exited; t.Failed() {
			t.Logf("the log of %s ends:\n%s", program, tail(log.String(), 4000))
		}
	})
	for {
		if reply, err := http.Get(ready); err == nil {
			if reply.Body.Close(); reply.StatusCode == http.StatusOK {
				return
			}
		}
		select {
		case <-exited:
			t.Fatalf("%s ended before it was ready", program)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func tail(s string, n int) string { return s[max(0, len(s)-n):] }

// portsTaken counts ports below the ephemeral range. The namespace is ours
// alone, so they are free, and nothing can take one before its server binds it.
// They start above those that fetch refuses to connect to, such as 10080.
var portsTaken atomic.Int32

func freeAddress() string { return fmt.Sprint("127.0.0.1:", 20000+portsTaken.Add(1)) }
