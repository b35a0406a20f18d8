//go:build linux

// Package process runs servers as child processes and measures them from
// outside, for the load benchmark and the soak.
package process

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const startTimeout = 30 * time.Second

// Build compiles turnmend into dir and returns the binary's path. The working
// directory must be inside the module.
func Build(dir string, flags ...string) (string, error) {
	binary := filepath.Join(dir, "turnmend")
	args := slices.Concat([]string{"build", "-buildvcs=false", "-o", binary}, flags, []string{"github.com/turnmend/turnmend/cmd/turnmend"})
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building turnmend: %w\n%s", err, output)
	}
	return binary, nil
}

// FreeAddrs returns n different loopback addresses that nothing listens on.
func FreeAddrs(n int) ([]string, error) {
	addrs := make([]string, n)
	for at := range addrs {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addrs[at] = listener.Addr().String()
	}
	return addrs, nil
}

// A Spec describes a server.
type Spec struct {
	Command []string
	// Env is added to our own environment, less turnmend's and proxies' settings.
	Env   []string
	Log   string   // the file that both outputs are appended to
	Addrs []string // where it will listen
}

// A Process is a running server. It dies with its parent.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start runs a server, and waits until each of its addresses takes connections.
func Start(spec Spec) (*Process, error) {
	log, err := os.OpenFile(spec.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(spec.Command[0], spec.Command[1:]...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), redirects), spec.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the status is kept in cmd
		close(p.exited)
	}()
	for _, addr := range spec.Addrs {
		if err := p.await(addr); err != nil {
			p.Kill()
			output, _ := os.ReadFile(spec.Log) // it only adds to the message
			return nil, fmt.Errorf("%s did not start: %w\n%s", spec.Command[0], err, output[max(0, len(output)-2000):])
		}
	}
	return p, nil
}

// redirects reports whether a variable could point a child away from what its Spec says.
func redirects(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return strings.HasPrefix(name, "TURNMEND_") || strings.HasSuffix(name, "_PROXY")
}

func (p *Process) await(addr string) error {
	for began := time.Now(); p.Alive(); time.Sleep(5 * time.Millisecond) {
		conn, err := net.DialTimeout("tcp", addr, time.Second)
		if err == nil {
			return conn.Close()
		}
		if time.Since(began) > startTimeout {
			return err
		}
	}
	return errors.New(p.cmd.ProcessState.String())
}

// Alive reports whether the process has not exited.
func (p *Process) Alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Kill is kill -9. It returns once the process is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may be gone already
	<-p.exited
}

// Stop sends SIGTERM, and fails unless the process exits with status 0 in time.
func (p *Process) Stop(timeout time.Duration) error {
	defer time.AfterFunc(timeout, p.Kill).Stop()
	err := p.Signal(syscall.SIGTERM)
	<-p.exited
	if !p.cmd.ProcessState.Success() {
		return errors.New(p.cmd.ProcessState.String())
	}
	return err
}

// CPU returns the user and system time of all the process's threads so far.
func (p *Process) CPU() (time.Duration, error) {
	var used unix.Timespec
	err := unix.ClockGettime(int32(^p.cmd.Process.Pid<<3|2), &used) // the id that clock_getcpuclockid(3) gives
	return time.Duration(used.Nano()), err
}

// PeakMemory returns the most bytes that were ever resident.
func (p *Process) PeakMemory() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	if _, err := fmt.Sscan(figure, &kilobytes); err != nil {
		return 0, fmt.Errorf("reading VmHWM: %w", err)
	}
	return kilobytes << 10, nil
}
