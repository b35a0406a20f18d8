package cut

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/turnmend/turnmend/responses"
)

const (
	maxReportedStatus = 40
	maxReportedError  = 160
	exitCodeReach     = 400 // how far from an output's start or end its exit code may stand
)

// An outputReport is what an output says about how its tool fared. Each field is one short line, or "".
type outputReport struct {
	session   string // the id of a process that still runs
	exitCode  string
	status    string // a JSON result's
	jsonError string
	errorLine string // the first line that reports an error
	leads     bool   // the output starts with that line
}

// The labels of a report's fields in a stub.
const (
	sessionLabel   = "; Process running with session ID "
	exitCodeLabel  = "; exit code "
	statusLabel    = "; status: "
	jsonErrorLabel = "; error: "
	leadingLabel   = "; began: "
	errorLineLabel = "; first error: "
)

// String returns the report as it stands in a stub.
func (r outputReport) String() string {
	labelled := func(label, text string) string {
		if text == "" {
			return ""
		}
		return label + text
	}
	lineLabel := errorLineLabel
	if r.leads {
		lineLabel = leadingLabel
	}
	return labelled(sessionLabel, r.session) + labelled(exitCodeLabel, r.exitCode) + labelled(statusLabel, r.status) +
		labelled(jsonErrorLabel, r.jsonError) + labelled(lineLabel, r.errorLine)
}

// readReport finds how a tool fared in the text of its output.
func readReport(text string) outputReport {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "{") {
		result, err := responses.ParseValue(text)
		if err == nil {
			return readJSONReport(result)
		}
	}
	report := outputReport{session: sessionIn(text), exitCode: exitCodeIn(text), errorLine: firstErrorLine(text)}
	firstLine, _, _ := strings.Cut(text, "\n")
	report.leads = reportsError(firstLine)
	return report
}

func readJSONReport(result responses.Value) outputReport {
	report := outputReport{
		status:    jsonOnOneLine(result.Get("status"), maxReportedStatus),
		jsonError: jsonOnOneLine(result.Get("error"), maxReportedError),
	}
	for _, code := range [...]responses.Value{result.Get("exit_code"), result.Get("metadata").Get("exit_code"), result.Get("exitCode"), result.Get("returncode")} {
		report.exitCode = cmp.Or(report.exitCode, jsonOnOneLine(code, maxReportedStatus))
	}
	if report.exitCode == "" && result.Get("wall_time_seconds").Exists() { // elsewhere a session is no process
		report.session = jsonOnOneLine(result.Get("session_id"), maxReportedStatus)
	}
	for _, key := range [...]string{"stderr", "output", "stdout"} {
		if report.jsonError == "" && report.errorLine == "" {
			report.errorLine = firstErrorLine(result.Get(key).Str())
		}
	}
	return report
}

func jsonOnOneLine(v responses.Value, limit int) string {
	if v.IsEmpty() || v.IsFalse() {
		return ""
	}
	if v.IsString() {
		return clippedLine(v.Str(), limit)
	}
	return clippedLine(v.Raw(), limit)
}

// clippedLine returns the start of a text on one line, in at most limit bytes and an ellipsis.
func clippedLine(text string, limit int) string {
	start := text[:min(len(text), 4*limit)]
	words := strings.FieldsFunc(start, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := strings.Join(words, " ")
	clipped := strings.ToValidUTF8(line[:min(len(line), limit)], "")
	if len(line) > limit || len(start) < len(text) {
		return clipped + "…"
	}
	return clipped
}

var sessionLine = regexp.MustCompile(`(?m)^(?:Process running with session ID|Command running in background with ID:) ([\w-]{1,40})`)

// sessionIn looks in an output's header for the id by which the model can poll or stop a process.
func sessionIn(text string) string {
	header, _, _ := strings.Cut(text[:min(len(text), exitCodeReach)], "\nOutput:")
	if match := sessionLine.FindStringSubmatch(header); match != nil {
		return match[1]
	}
	return ""
}

var exitCodeLine = regexp.MustCompile(`(?im)^[\[(<]?(?:(?:the )?(?:process|command|error:) )?` +
	`(?:exited with (?:code|status)|(?:(?:exited|failed|finished|completed) with )?(?:exit[ _]?code|exit status|return ?code))` +
	`[:=> ]+(-?\d{1,10})(?:[ \r.\])]*|</\w+>)$`)

// exitCodeIn looks for an exit code in an output's header, or else in its first
// and last lines. A header may begin with the whole command, so its end counts too.
func exitCodeIn(text string) string {
	header, _, _ := strings.Cut(text, "\nOutput:")
	match := exitCodeLine.FindStringSubmatch(header[:min(len(header), exitCodeReach)])
	if match == nil {
		match = exitCodeLine.FindStringSubmatch(header[max(len(header)-exitCodeReach, 0):])
	}
	if match == nil && len(header) > exitCodeReach {
		match = exitCodeLine.FindStringSubmatch(text[max(len(text)-exitCodeReach, 0):]) // that may have been no header
	}
	if match == nil {
		return ""
	}
	return match[1]
}

// errorReport matches the ways in which programs report an error, and not mere talk of one.
var errorReport = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`(?i:error|fatal|fatal error|panic)(?:\[\w+\]| [A-Z]+\d+)?: \S`, // error[E0425]: cannot find value
	`\S+: (?:fatal )?error(?: [A-Z]+\d+)?: `,                        // main.c:3:1: error: expected
	`\S+ - error [A-Z]+\d+: `,                                       // a.ts:3:1 - error TS2304:
	`\S+\.go:\d+:\d+: \S`,                                           // main.go:3:1: undefined: x
	`(?:E +)?[\w.]+(?:Error|Exception)(?: \[\w+\])?: \S`,            // ValueError: bad
	`[-\d\[\]:.,/+TZ ]*(?:ERROR|FATAL)(?:\]|:| +[^ =])`,             // 12:00:01 ERROR no route
	`\s*--- FAIL: | ?FAIL(?:ED)?[:\s]+[^\s=]|npm (?:ERR!|error) |make(?:\[\d+\])?: \*\*\* |Exception in thread `,
	`[Ff]ailed to |Error (?:executing|calling) |An error occurred|\w+(?: verification)? failed: |patch rejected|<tool_use_error>`,
	`\S+: .*(?:command not found|No such file or directory|Permission denied)$`,
}, "|") + `)`)

// errorHints spare most lines the slower errorReport: each of its matches holds one.
var errorHints = []string{"rror", "ERR", "FAIL", "ailed", "atal", "FATAL", "anic", "PANIC", "xception", ".go:", "not found", "No such", "denied", "rejected"}

func firstErrorLine(text string) string {
	for line := range strings.Lines(text) {
		if reportsError(line) {
			return clippedLine(line, maxReportedError)
		}
	}
	return ""
}

func reportsError(line string) bool {
	line = strings.TrimRight(line, " \t\r\n")
	endsLikeCode := strings.HasSuffix(line, ",") || strings.HasSuffix(line, ";")
	start := line[:min(len(line), 2*maxReportedError)]
	hinted := slices.ContainsFunc(errorHints, func(hint string) bool { return strings.Contains(start, hint) })
	return hinted && !endsLikeCode && errorReport.MatchString(start)
}
