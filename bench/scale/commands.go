//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"syscall"
)

// A command is a subcommand of turnmend that reads standard input.
type command struct {
	name  string
	input string
	check func(output string) error
}

func redactHistory(calls int) command {
	step := `{"type":"function_call","call_id":"call_#","name":"lookup","arguments":"{\"customer\":\"private #\"}"},` +
		`{"type":"function_call_output","call_id":"call_#","output":"private # ` + kilobyte + `"}`
	return command{"redact", `{"model":"m","input":[` + numbered(calls, step) + "]}", func(output string) error {
		return errors.Join(expectCount(output, `"function_call_output"`, calls), expectCount(output, "private", 0))
	}}
}

// explainLog hides one rejection in the middle of an application's log.
func explainLog(lines int) command {
	const (
		routine = `{"time":"2026-03-02T07:00:00Z","level":"info","msg":"step # is done","tool":"lookup","duration_ms":#}` + "\n" +
			"2026-03-02 07:00:00 INFO agent.runner: step # wrote its result to the work directory\n"
		failure = "openai.BadRequestError: Error code: 400 - {'error': {'message': 'No tool output found for function call call_1.'}}\n"
	)
	var half strings.Builder
	for at := range lines / 4 {
		half.WriteString(withNumber(routine, at))
	}
	return command{"explain", half.String() + failure + half.String(), func(output string) error {
		if !strings.Contains(output, "missing_tool_output") {
			return fmt.Errorf("it found something else: %.300s", output)
		}
		return nil
	}}
}

func measureCommand(c command, o options) (cost, error) {
	// Linux starts a child's peak RSS at its parent's, so ours is brought down first.
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return cost{}, err
	}
	args := o.capped(c.name)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	cmd.Stdin = strings.NewReader(c.input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return cost{}, fmt.Errorf("%w: %.300s", err, output)
	}
	state := cmd.ProcessState
	return cost{state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss << 10}, c.check(string(output))
}
