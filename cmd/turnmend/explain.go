package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/turnmend/turnmend/cmd/turnmend/internal/config"
	"github.com/turnmend/turnmend/cmd/turnmend/internal/paste"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
)

const maxErrorText = 32 << 20 // a stream's whole transcript may be given

const wordingToStartFrom = `
To teach it, add this to the config file, with a reason from docs/reasons.md:

wordings:
  - match: '%s'
    reason: REASON
`

type explainCommand struct {
	Error  []string    `arg:"" optional:"" help:"The error's text, a file that holds it, or the name of a reason or of our own error. Default: standard input."`
	Status int         `placeholder:"CODE" help:"The HTTP status that came with the error."`
	Config config.Path `placeholder:"FILE" help:"A config file whose wordings are tried first."`
	JSON   bool        `name:"json" help:"Print JSON."`
}

func (*explainCommand) Help() string {
	return `It reads a provider's error or turnmend's own: as JSON, plain text or a stream's transcript, in lines of any log, in a traceback or in Markdown. Of several, it explains the last.

Examples:

	turnmend explain "No tool output found for function call call_1."
	turnmend explain --status 429 --json < error.json
	kubectl logs deploy/agent --tail 200 | turnmend explain --config turnmend.yaml
	turnmend explain invalid_encrypted_content`
}

// An explanation is a catalogue entry, with what the error points at.
type explanation struct {
	rejection.Entry
	Status      int    `json:"status,omitempty"`
	Index       *int   `json:"index,omitempty"`
	Param       string `json:"param,omitempty"`
	Window      int    `json:"window,omitempty"`
	Tokens      int    `json:"tokens,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Match       string `json:"match,omitempty"` // from which to start an entry of wordings
	Own         bool   `json:"own,omitempty"`   // the reason is one of turnmend's own error codes
	Healed      bool   `json:"healed,omitempty"`
}

func (c *explainCommand) Run(term terminal) error {
	if c.Status != 0 && (c.Status < 100 || c.Status > 599) {
		return fmt.Errorf("--status: %d is not an HTTP status: give one such as 400", c.Status)
	}
	wordings, err := config.Wordings(string(c.Config))
	if err != nil {
		return err
	}
	text, err := c.text(term)
	if err != nil {
		return err
	}
	text = strings.TrimSpace(text)
	if text == "" && c.Status == 0 {
		return errors.New("there is nothing to explain: give the error's text as an argument or on standard input")
	}
	e := explain(c.Status, text, wordings)
	if c.JSON {
		return writeJSON(term.out, e)
	}
	_, err = io.WriteString(term.out, printable(e.String()))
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

func explain(status int, text string, wordings rejection.Wordings) explanation {
	if named := rejection.Reason(text).Entry(); string(named.Reason) == text {
		return explanation{Entry: named}
	}
	if own, ok := apierror.Lookup(text); ok {
		return explainOwn(own, status)
	}
	r := paste.Read(text, status, wordings)
	if r.Own != nil {
		return explainOwn(r.Own, r.Status)
	}
	e := explanation{
		Entry: r.Reason.Entry(), Status: r.Status, Param: r.Param, Window: r.Limit, Tokens: r.Tokens,
		Fingerprint: r.Fingerprint, Healed: r.Healed,
	}
	if r.Reason == rejection.Unknown {
		e.Match = r.Pattern()
	}
	if r.Item >= 0 {
		e.Index = &r.Item
	}
	return e
}

func explainOwn(own *apierror.Error, status int) explanation {
	entry := rejection.Entry{Reason: rejection.Reason(own.Code), Fault: rejection.Fault(own.Party), Meaning: own.Cause, Fix: own.Fix}
	return explanation{Entry: entry, Status: cmp.Or(status, own.Status), Own: true}
}

func (e explanation) String() string {
	var text strings.Builder
	line := func(known bool, label, format string, value any) {
		if known {
			fmt.Fprintf(&text, "%-13s"+format+"\n", label, value)
		}
	}
	line(true, "Reason:", "%s", e.Reason)
	line(e.Own, "From:", "%s", "turnmend itself")
	line(e.Healed, "Healed:", "%s", "yes, so the client did not get this error")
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
	if e.Match != "" {
		fmt.Fprintf(&text, wordingToStartFrom, strings.ReplaceAll(e.Match, "'", "''"))
	}
	return text.String()
}
