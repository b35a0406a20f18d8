package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
)

const maxErrorText = 32 << 20 // a stream's whole transcript may be given

type explainCommand struct {
	Error  []string `arg:"" optional:"" help:"The error's text, a file that holds it, or a reason's name. Default: standard input."`
	Status int      `placeholder:"CODE" help:"The HTTP status that came with the error."`
	JSON   bool     `name:"json" help:"Print JSON."`
}

func (*explainCommand) Help() string {
	return `It reads JSON in any provider's envelope, plain text, a stream's transcript or a line from an SDK's log.

Examples:

	turnmend explain "No tool output found for function call call_1."
	turnmend explain --status 429 --json < error.json
	turnmend explain invalid_encrypted_content`
}

// An explanation is a catalogue entry, with what the error points at.
type explanation struct {
	diagnostics.Entry
	Status      int    `json:"status,omitempty"`
	Index       *int   `json:"index,omitempty"`
	Param       string `json:"param,omitempty"`
	Window      int    `json:"window,omitempty"`
	Tokens      int    `json:"tokens,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
}

func (c *explainCommand) Run(term terminal) error {
	if c.Status != 0 && (c.Status < 100 || c.Status > 599) {
		return fmt.Errorf("--status: %d is not an HTTP status: give one such as 400", c.Status)
	}
	text, err := c.text(term)
	if err != nil {
		return err
	}
	text = strings.TrimSpace(text)
	if text == "" && c.Status == 0 {
		return errors.New("there is nothing to explain: give the error's text as an argument or on standard input")
	}
	e := explain(c.Status, text)
	if c.JSON {
		return writeJSON(term.out, e)
	}
	_, err = io.WriteString(term.out, e.String())
	return err
}

func (c *explainCommand) text(term terminal) (string, error) {
	text := strings.Join(c.Error, " ")
	switch info, err := os.Stat(text); {
	case len(c.Error) == 0 || text == "-":
		return readInput(term, "-", maxErrorText)
	case err == nil && !info.IsDir():
		return readInput(term, text, maxErrorText)
	}
	return text, nil
}

func explain(status int, text string) explanation {
	if named := diagnostics.Reason(text).Entry(); string(named.Reason) == text {
		return explanation{Entry: named}
	}
	r := diagnostics.Classify(status, []byte(text))
	e := explanation{Entry: r.Reason.Entry(), Status: r.Status, Param: r.Param, Window: r.Limit, Tokens: r.Tokens, Fingerprint: r.Fingerprint}
	if r.Item >= 0 {
		e.Index = &r.Item
	}
	return e
}

func (e explanation) String() string {
	var text strings.Builder
	line := func(known bool, label, format string, value any) {
		if known {
			fmt.Fprintf(&text, "%-13s"+format+"\n", label, value)
		}
	}
	line(true, "Reason:", "%s", e.Reason)
	line(true, "Whose fault:", "%s", e.Fault)
	line(true, "Cause:", "%s", e.Meaning)
	line(true, "What to do:", "%s", e.Fix)
	if e.Index != nil {
		line(true, "Item:", "input[%d]", *e.Index)
	}
	line(e.Param != "", "Parameter:", "%q", e.Param)
	line(e.Window > 0, "Window:", "%d tokens", e.Window)
	line(e.Tokens > 0, "Request:", "%d tokens", e.Tokens)
	line(e.Fingerprint != "", "Fingerprint:", "%s", e.Fingerprint)
	return text.String()
}
