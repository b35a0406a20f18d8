package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/recording"
	"github.com/turnmend/turnmend/responses"
)

// checkSession checks the last request of a Codex session file.
func (c *checkCommand) checkSession(term terminal, text *bufio.Reader) error {
	name := inputName(c.File)
	if !c.toStandardOutput() {
		return errors.New("--output could replace a Codex session with one request: leave it out, and --fix prints the last request")
	}
	var last *responses.Request
	contents, err := readRecording(term.err, c.File, text, c.MaxBody, func(turn recording.Turn) error {
		last = turn.Request
		return nil
	})
	if err != nil {
		return withLimitHint(err)
	}
	if last == nil {
		return fmt.Errorf("%s is a Codex session with no turn", name)
	}
	say(term.err, "%s is a Codex session, and this is its last request. turnmend replay shows all of its turns", name)
	findings := c.checkOne(term, last)
	return cmp.Or(incomplete(c.File, contents), findings)
}
