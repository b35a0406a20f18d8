package cut

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// The ledger quotes what a tool answered, and leaves it to the model to judge
// whether the call worked: tools say so in too many ways.

const maxOutcomeLength = 80

// withOutcome returns a ledger's line about a call, with its outcome if it has one.
func withOutcome(line, outcome string) string {
	if outcome == "" {
		return line
	}
	return line + outcomeMark + clippedLine(outcome, maxOutcomeLength)
}

// answerOf returns what an output states of its call, or else its start, which
// often holds an id, a confirmation or a refusal. The output may be nil.
func answerOf(output *responses.Item) string {
	if output == nil {
		return "no answer"
	}
	if shapeOfOutput(output) == shellOutput {
		if commands := slices.Collect(output.Get("output").All()); len(commands) > 0 {
			return shellOutcome(tellingOutcome(commands))
		}
	}
	text := textOfOutput(output.Get("output"))
	if strings.HasPrefix(text, "[turnmend: ") {
		text = "output hidden"
	}
	return cmp.Or(statedOutcome(output), clippedLine(text, maxOutcomeLength), "answered")
}

// statedOutcome returns the exit code, error or status that an output states, or "".
func statedOutcome(output *responses.Item) string {
	text := textOfOutput(output.Get("output"))
	report := readReport(text)
	if strings.HasPrefix(text, laterStubOpening) {
		report = reportInStub(text)
		text = ""
	}
	hostedError := jsonOnOneLine(output.Get("error"), maxOutcomeLength)
	switch {
	case hostedError != "" || output.Get("status").Str() == "failed":
		return strings.TrimSuffix("failed: "+cmp.Or(hostedError, report.errorLine, text), ": ")
	case report.exitCode != "":
		return "exit " + report.exitCode
	case report.session != "":
		return "running with session ID " + report.session
	case report.jsonError != "":
		return "error: " + report.jsonError
	case report.leads:
		return report.errorLine
	}
	return report.status
}

// reportInStub reads back what outputReport.String wrote.
func reportInStub(stub string) outputReport {
	var report outputReport
	rest := strings.TrimSuffix(stub, "]")
	rest, report.errorLine, report.leads = strings.Cut(rest, leadingLabel)
	if !report.leads {
		rest, report.errorLine, _ = strings.Cut(rest, errorLineLabel)
	}
	rest, report.jsonError, _ = strings.Cut(rest, jsonErrorLabel)
	rest, report.status, _ = strings.Cut(rest, statusLabel)
	rest, report.exitCode, _ = strings.Cut(rest, exitCodeLabel)
	_, report.session, _ = strings.Cut(rest, sessionLabel)
	return report
}

// commandOutcome returns the outcome of the command with an index in its call, or "".
func commandOutcome(output *responses.Item, index int) string {
	if output == nil {
		return ""
	}
	if shapeOfOutput(output) != shellOutput {
		return statedOutcome(output)
	}
	for at, command := range slices.Collect(output.Get("output").All()) {
		if at == index {
			return shellOutcome(command.Get("outcome"))
		}
		if command.Get("stdout").HasPrefix(cutPartsOpening) {
			break // later elements no longer line up with their commands
		}
	}
	return ""
}

func shellOutcome(outcome responses.Value) string {
	if code := jsonOnOneLine(outcome.Get("exit_code"), maxReportedStatus); code != "" {
		return "exit " + code
	}
	return outcome.Get("type").Str()
}
