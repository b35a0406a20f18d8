package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
	"github.com/turnmend/turnmend/cmd/turnmend/internal/launch"
	"github.com/turnmend/turnmend/internal/store"
	"github.com/turnmend/turnmend/proxy"
)

const (
	freePort = config.Address("127.0.0.1:0")
	// runDrain is short, since nobody waits for a reply once the agent has ended.
	runDrain = config.Duration(2 * time.Second)
)

type runCommand struct {
	Model config.Name `placeholder:"MODEL" help:"The model that Codex, opencode or pi is told to use. Default: the server's, if it has only one."`
	settingFlags
	Command []string `arg:"" passthrough:"partial" help:"The agent and its arguments, after --."`
}

func (*runCommand) Help() string {
	return `It starts a proxy of the agent's own, points the agent at it without editing any file, and ends with the agent's exit status. It knows codex, opencode and pi, and gives any other command OPENAI_BASE_URL. The provider's key, if it needs one, is in OPENAI_API_KEY.

The other flags are those of serve. Here both ports are free ones by default, and the drain timeout is 2s.

Examples:

	turnmend run --upstream http://127.0.0.1:8080/v1 -- codex
	turnmend run --upstream http://127.0.0.1:11434/v1 --model qwen3-coder -- opencode
	turnmend run --upstream https://api.openai.com/v1 -- python agent.py`
}

func (c *runCommand) Run(term terminal, command *kong.Context) error {
	warnOfVariables(term.err, unknownVariables(command.Model))
	settings, storeOptions, err := c.privateSettings()
	if err != nil {
		return err
	}
	agent, err := c.findAgent()
	if err != nil {
		return err
	}
	signals := launch.CatchSignals()
	if settings.Store.IsDirectory() {
		own, err := shareDirectory(settings, &storeOptions)
		if err != nil {
			return err
		}
		defer own.release()
	}
	files, err := os.MkdirTemp("", "turnmend-run-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(files)
	logFile, err := os.CreateTemp("", "turnmend-*.log")
	if err != nil {
		return err
	}
	defer logFile.Close()
	log.SetOutput(logFile) // net/http reports a few things there

	paceCollector()
	s, err := startServer(settings, storeOptions, proxy.NewMonitor(version()), logFile)
	if err != nil {
		_ = os.Remove(logFile.Name())
		return err
	}
	status, err := c.runAgent(agent, s, files, term, signals)
	if err := s.stop(signals); err != nil {
		say(term.err, "warning: %v", err)
	}
	report := newRunReport(s.monitor)
	if err != nil {
		_ = os.Remove(logFile.Name())
		return err
	}
	report.print(term.err)
	if report.hasFailures() || c.LogLevel != nil {
		say(term.err, "the log is in %s", logFile.Name())
	} else {
		_ = os.Remove(logFile.Name())
	}
	return exitWith(status)
}

// privateSettings leaves out the listeners of a config file, which are serve's.
func (c *runCommand) privateSettings() (*config.Config, store.Options, error) {
	if c.TLSCert != nil {
		return nil, store.Options{}, errors.New("run serves its agent without TLS: leave out --tls-cert and --tls-key")
	}
	c.Listen = cmp.Or(c.Listen, new(freePort))
	c.AdminListen = cmp.Or(c.AdminListen, new(freePort))
	c.DrainTimeout = cmp.Or(c.DrainTimeout, new(runDrain))
	settings, storeOptions, err := c.prepare()
	if err == nil {
		settings.TLS = false
	}
	return settings, storeOptions, err
}

func (c *runCommand) findAgent() (*launch.Agent, error) {
	command := c.Command
	if command[0] == "--" {
		command = command[1:]
	}
	if len(command) == 0 {
		return nil, errors.New("name the agent after --, as in: turnmend run --upstream URL -- codex")
	}
	agent, err := launch.Find(command)
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, os.ErrNotExist):
		return nil, exitError{127, fmt.Errorf("%s was not found: install it, or give its path", command[0])}
	case err != nil:
		return nil, exitError{126, err}
	}
	return agent, nil
}

func (c *runCommand) runAgent(agent *launch.Agent, s *server, files string, term terminal, signals <-chan os.Signal) (status int, _ error) {
	starting, started := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer started()
	target := findTarget(starting, agent, string(c.Model), s, term.err)
	cmd, err := agent.Command(starting, target, files)
	if err != nil {
		return 0, err
	}
	select {
	case early := <-signals:
		return 0, exitWith(launch.StatusAfter(early.(syscall.Signal)))
	default:
	}
	say(term.err, "%s", strings.Join(append(describe(target), "status page http://"+reachable(s.adminAddress)), ", "))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = term.in, term.out, term.err
	status, err = launch.Run(cmd, signals)
	if err != nil {
		return 0, exitError{126, err}
	}
	return status, nil
}

// say prints one line of our own beside the agent's.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, "turnmend:", printable(strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", " ")))
}
