// Command turnmend is a reverse proxy for Responses-style model endpoints.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
)

const description = `A reverse proxy for Responses-style model endpoints. It mends histories that a provider would reject, compacts long ones without making the agent wait, and turns rejections into diagnostics and metrics.

Each flag is also an environment variable: --context-window is TURNMEND_CONTEXT_WINDOW.

Examples:

	turnmend demo
	turnmend run --upstream http://127.0.0.1:11434/v1 -- codex
	turnmend serve --upstream https://api.openai.com/v1
	turnmend serve --config turnmend.yaml
	turnmend check --profile azure request.json
	echo "No tool output found for function call call_1." | turnmend explain`

type commands struct {
	ShowVersion kong.VersionFlag `name:"version" help:"Print the version."`

	Agent   runCommand     `cmd:"" name:"run" help:"Run an agent through a proxy of its own."`
	Serve   serveCommand   `cmd:"" help:"Run the proxy."`
	Demo    demoCommand    `cmd:"" help:"Show what it does, offline, against a simulated provider."`
	Check   checkCommand   `cmd:"" help:"Print what would be changed in a request, and why."`
	Replay  replayCommand  `cmd:"" help:"Show what would be mended, cut and saved in a recorded session."`
	Explain explainCommand `cmd:"" help:"Say what an error means, and what to do."`
	Redact  redactCommand  `cmd:"" help:"Replace the private text of a request, and keep its faults."`
	Unseal  unsealCommand  `cmd:"" help:"Turn turnmend's compaction items in a request into plain history."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

// A terminal is a command's standard input and outputs.
type terminal struct {
	in       io.Reader
	out, err io.Writer
}

// errFindings makes a command exit with status 1 and no further message.
var errFindings = errors.New("there are findings")

// errUnsaid is a failure that cannot be printed, because nothing reads standard error.
var errUnsaid = errors.New("standard error is blocked")

// An exitError ends the program with a status of its own. A nil cause prints nothing.
type exitError struct {
	status int
	cause  error
}

func exitWith(status int) error { return exitError{status: status} }

func (e exitError) Error() string { return fmt.Sprint("exit status ", e.status) }

func main() { os.Exit(run(os.Args[1:], terminal{os.Stdin, os.Stdout, os.Stderr})) }

// run returns the exit status: 1 for findings, 2 for a failure, or an agent's own.
func run(args []string, term terminal) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := newParser(term).Parse(args)
	if err == nil {
		err = command.Run(term)
	}
	exit, hasStatus := errors.AsType[exitError](err)
	switch {
	case hasStatus:
		if exit.cause != nil {
			say(term.err, "%v", exit.cause)
		}
		return exit.status
	case errors.Is(err, errFindings):
		return 1
	case errors.Is(err, errUnsaid):
		return 2
	case err != nil:
		fmt.Fprintln(term.err, "turnmend:", printable(err.Error()))
		return 2
	}
	return 0
}

func newParser(term terminal) *kong.Kong {
	return kong.Must(&commands{}, kong.Name("turnmend"), kong.Description(description),
		kong.Resolvers(kong.ResolverFunc(fromEnvironment)), kong.Vars(config.HelpValues()), kong.Vars{"version": versionLine()},
		kong.Writers(term.out, term.err), kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 120}))
}
