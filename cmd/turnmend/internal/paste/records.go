package paste

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	timestamp = `\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d |[IWEF]\d{4} )?\d\d:\d\d:\d\d[\d.,]*(?:Z| ?[+-]\d\d:?\d\d| UTC)?\]?`
	level     = `(?:(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|CRITICAL|DBG|INF|WRN|ERR)\b|\[(?i:trace|debug|info|warn(?:ing)?|error|fatal|critical) *\])`
	// exception is how Python, Node, Java and .NET begin to print one.
	exception = `(?:Uncaught |Caused by: |Unhandled exception\. )?[\w.]*(?:Error|Exception)(?: \[\w+\])?: `
)

var (
	colour = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")
	// margin is what a Markdown quotation, Docker Compose, kubectl and a container runtime put before each line.
	margin = regexp.MustCompile(`^(?:> ?)*(?:[a-z][\w.-]* +\| |\[pod/\S+\] |\d{4}-\S+ std(?:out|err) F )?`)
	// logPrefix is the time and the level, in either order, or the mark of an error in Codex's terminal.
	logPrefix = regexp.MustCompile(`^(?:(?:` + timestamp + `|` + level + `|■|⚠\x{FE0F}?)[\s:|-]*)+(?:(?:debug|info|warn|error)\t)?`)
	// recordStart opens a record that has no logPrefix.
	recordStart = regexp.MustCompile(`^(?:\{|\[\s*(?:\{|$)|Traceback \(|(?:time|ts|t|timestamp|level|lvl)=|` + exception + `)`)
	fence       = regexp.MustCompile("^ {0,8}(?:```|~~~)")
)

var plainEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// withoutDecoration removes colours, margins, and the wrapping that Docker gives each line.
func withoutDecoration(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colour.ReplaceAllString(text, "")
	}
	var plain strings.Builder
	for line := range strings.Lines(plainEndings.Replace(text)) {
		line = line[len(margin.FindString(head(line, 128))):]
		if strings.HasPrefix(line, `{"log":"`) && strings.Contains(line, `"stream":"std`) && json.Valid([]byte(line)) {
			plain.WriteString(gjson.Get(line, "log").Str) // a long line comes in pieces, and only the last has its ending
			continue
		}
		plain.WriteString(strings.TrimSuffix(line, "\n"))
		plain.WriteByte('\n')
	}
	return plain.String()
}

// splitFences separates what is inside Markdown's fences from the prose around them.
func splitFences(text string) (code, prose string) {
	var inside, outside strings.Builder
	fenced := false
	for line := range strings.Lines(text) {
		marks := fence.FindString(head(line, 16))
		switch {
		case marks != "" && strings.Contains(line[len(marks):], "```"): // it closes on the same line
			inside.WriteString(strings.Trim(line, "` \n") + "\n")
		case marks != "":
			fenced = !fenced
			outside.WriteByte('\n')
		case fenced:
			inside.WriteString(line)
		default:
			outside.WriteString(line)
		}
	}
	return inside.String(), outside.String()
}

// records splits a text into a log's entries. A line that opens none belongs to
// the one before it, so a message of several lines stays whole.
func records(text string) []string {
	var all []string
	start, at := 0, 0
	closed := false // the record was a whole group
	for at < len(text) {
		line, _, _ := strings.Cut(text[at:], "\n")
		opening := head(line, 128)
		continuesList := strings.HasSuffix(strings.TrimRight(text[max(start, at-8):at], " \n"), "[")
		if at > start && !continuesList && (closed || logPrefix.MatchString(opening) || recordStart.MatchString(opening)) {
			all = append(all, text[start:at])
			start = at
		}
		closed = at == start && strings.HasPrefix(line, "{") && groupEnd(line+" ", 0) == len(line)
		at += len(line) + 1
	}
	return append(all, text[start:])
}
