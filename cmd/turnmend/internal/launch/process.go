package launch

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// CatchSignals returns the signals that would end this process. One that is
// ignored, as under nohup, stays so, and the agent inherits that.
func CatchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 8)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed standard error must not change the exit status
	return signals
}

// Run runs an agent to its end, and returns its exit status as a shell would.
// It passes signals on, but for those of Ctrl-C and Ctrl-\: the terminal sends
// them to the agent too, and a second Ctrl-C makes an agent quit.
func Run(cmd *exec.Cmd, signals <-chan os.Signal) (status int, err error) {
	endWithUs(cmd)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case s := <-signals:
			if s != syscall.SIGINT && s != syscall.SIGQUIT {
				_ = cmd.Process.Signal(s) // it may just have ended
			}
		case err := <-ended:
			return statusOf(err)
		}
	}
}

func statusOf(err error) (int, error) {
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited {
		return 0, err
	}
	if wait, ok := exit.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return StatusAfter(wait.Signal()), nil
	}
	return exit.ExitCode(), nil
}

// StatusAfter returns the exit status of a process that a signal has ended.
func StatusAfter(s syscall.Signal) int { return 128 + int(s) }
