package cut

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const maxOutcomeLength = 80

// A callOutcome is how a call ended, as far as its output tells.
type callOutcome struct {
	text    string // may be ""
	failed  bool
	unknown bool // there is no output, or only a note of ours that does not tell
}

func (o callOutcome) suffix() string {
	if o.text == "" {
		return ""
	}
	return outcomeMark + o.text
}

func failedOutcome(reason string) callOutcome {
	if reason == "" {
		return callOutcome{text: "failed", failed: true}
	}
	return callOutcome{text: "failed: " + clippedLine(reason, maxOutcomeLength), failed: true}
}

func exitOutcome(code string) callOutcome {
	return callOutcome{text: "exit " + code, failed: code != "0"}
}

var failedStatuses = wordSet(`failed failure error rejected denied declined canceled cancelled timeout`)

// reportedOutcome returns the outcome that an output states, and the output's text unless that is hidden.
func reportedOutcome(output *responses.Item) (callOutcome, string) {
	if output == nil {
		return callOutcome{unknown: true}, ""
	}
	text := textOfOutput(output.Get("output"))
	report := readReport(text)
	if strings.HasPrefix(text, stubOpening) {
		report = reportInStub(text)
		text = ""
	}
	hostedError := jsonOnOneLine(output.Get("error"), maxOutcomeLength)
	switch {
	case hostedError != "" || output.Get("status").Str() == "failed":
		return failedOutcome(cmp.Or(hostedError, report.errorLine, text)), text
	case strings.HasPrefix(text, "[turnmend: "):
		return callOutcome{unknown: true}, ""
	case report.exitCode != "":
		return exitOutcome(report.exitCode), text
	case report.jsonError != "" || failedStatuses[strings.ToLower(report.status)]:
		return failedOutcome(report.jsonError), text
	case report.leads:
		return failedOutcome(report.errorLine), text
	}
	return callOutcome{text: report.status}, text
}

// reportInStub reads back what outputReport.String wrote.
func reportInStub(stub string) outputReport {
	var report outputReport
	rest := strings.TrimSuffix(strings.TrimPrefix(stub, stubOpening), "]")
	rest, report.errorLine, report.leads = strings.Cut(rest, leadingLabel)
	if !report.leads {
		rest, report.errorLine, _ = strings.Cut(rest, errorLineLabel)
	}
	rest, report.jsonError, _ = strings.Cut(rest, jsonErrorLabel)
	rest, report.status, _ = strings.Cut(rest, statusLabel)
	_, report.exitCode, _ = strings.Cut(rest, exitCodeLabel)
	return report
}

// commandOutcome returns the outcome of the command with an index in its call.
func commandOutcome(output *responses.Item, index int) callOutcome {
	if output == nil || shapeOfOutput(output) != shellOutput {
		outcome, _ := reportedOutcome(output)
		return outcome
	}
	at := 0
	for command := range output.Get("output").All() {
		if at == index {
			return shellOutcome(command.Get("outcome"))
		}
		if command.Get("stdout").HasPrefix(cutPartsOpening) {
			break // later elements no longer line up with their commands
		}
		at++
	}
	return callOutcome{unknown: true}
}

func shellOutcome(outcome responses.Value) callOutcome {
	if outcome.Get("type").Str() == "timeout" {
		return failedOutcome("timeout")
	}
	code := jsonOnOneLine(outcome.Get("exit_code"), maxReportedStatus)
	if code == "" {
		return callOutcome{unknown: true}
	}
	return exitOutcome(code)
}

// refusedEdit matches how edit tools say in plain words that they changed nothing.
var refusedEdit = regexp.MustCompile(`(?i)(?:^| )(?:error|failed|invalid|rejected|denied|aborted|cancell?ed|cannot|unable to|` +
	`no match|no replacement|no changes|(?:could|did|does|has|was) not|not found)(?:[ :,]|\.?$|\. )`)

// editOutcome returns the outcome of a call that sets out to change files.
func editOutcome(output *responses.Item) callOutcome {
	if output != nil && shapeOfOutput(output) == shellOutput {
		for command := range output.Get("output").All() {
			if shellCommandFailed(command) {
				return shellOutcome(command.Get("outcome"))
			}
		}
	}
	outcome, text := reportedOutcome(output)
	if outcome.unknown {
		outcome.text = "outcome unknown"
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	if outcome.text == "" && refusedEdit.MatchString(clippedLine(firstLine, maxReportedError)) {
		return failedOutcome(firstLine)
	}
	return outcome
}

// actionOutcome falls back on the start of the output, which often holds an id or a confirmation.
func actionOutcome(output *responses.Item) callOutcome {
	outcome, text := reportedOutcome(output)
	if outcome.unknown {
		outcome.text = "outcome unknown"
	}
	outcome.text = cmp.Or(outcome.text, clippedLine(text, maxOutcomeLength), "answered")
	return outcome
}
