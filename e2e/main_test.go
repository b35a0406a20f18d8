//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// e2e/run sets these.
const (
	binaryVariable  = "TURNMEND_E2E_BINARY"
	clientsVariable = "TURNMEND_E2E_CLIENTS"
	fullVariable    = "TURNMEND_E2E_FULL"
)

// patience bounds a client's run, or a server's start. Only a hang reaches it.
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

// command returns a process that is killed if it hangs.
func command(t *testing.T, home, program string, args ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return quietCommand(ctx, home, program, args...)
}

// quietCommand returns a process that inherits only PATH, and reports to nobody.
func quietCommand(ctx context.Context, home, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = home, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "OPENAI_API_KEY=" + apiKey,
		"DO_NOT_TRACK=1", "OTEL_SDK_DISABLED=true", "OPENAI_AGENTS_DISABLE_TRACING=1", "NO_UPDATE_NOTIFIER=1",
		"LANGSMITH_TRACING=false", "OLLAMA_NO_CLOUD=1", "PI_OFFLINE=1", "PI_TELEMETRY=0",
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
	}
	return cmd
}

// output runs a process to its end, and returns what it printed.
func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd.Path, err, tail(string(stdout), 2000), tail(stderr.String(), 4000))
	}
	return stdout
}

func tail(s string, n int) string { return s[max(0, len(s)-n):] }

// portsTaken counts ports below the ephemeral range. The namespace is ours
// alone, so they are free, and nothing can take one before its server binds it.
// They start above those that fetch refuses to connect to, such as 10080.
var portsTaken atomic.Int32

func freeAddress() string { return fmt.Sprint("127.0.0.1:", 20000+portsTaken.Add(1)) }
