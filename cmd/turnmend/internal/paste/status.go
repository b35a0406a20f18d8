package paste

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

var (
	// statusForms are how SDKs and Codex state a status before the provider's words.
	statusForms = regexp.MustCompile(`(?:^|(?:Error|Exception)(?: \[\w+\])?: |Error code: |\b(?i:status(?:[ _]?code)?|http(?:/[\d.]+)?)[ :=]+|(?:POST|GET) "[^"]*": )([45]\d\d)\b`)
	// afterStatus is what comes between a status and the provider's words.
	afterStatus = regexp.MustCompile(`^[\s:,)"-]*(?:(?:message|body): |Some\()?`)
	// afterWords is what Codex adds to them.
	afterWords = regexp.MustCompile(`, (?:url: http|cf-ray: |request id: ).*`)
	// noWords is what is left of a line that only states a status.
	noWords = regexp.MustCompile(`^(?:[^\pL]*(?:[mnµ]?s)?\s*$|[\w.]+=|status code|for url|Client Error|Server Error|\(no body\)|in \d)`)
	// leadIn is a module's name, and the words with which Codex and others report a failure.
	leadIn = regexp.MustCompile(`^(?:[\w.:{}=" -]*?\w::[\w:]+: |(?i:turn error|stream error|stream disconnected before completion|error running remote compact task): )+`)
)

// statedStatus finds the HTTP status that a text states before any quotation
// or object, and returns the provider's words that follow it.
func statedStatus(text string) (status int, said string) {
	opening := head(text, 512)
	match := statusForms.FindStringSubmatchIndex(opening)
	if match == nil || strings.ContainsAny(opening[:match[0]], "'\"`{") || isQuoting(opening[:match[0]]) {
		return 0, text
	}
	status, _ = strconv.Atoi(text[match[2]:match[3]])
	said = strings.TrimLeft(text[match[1]:], " ")
	rest, named := strings.CutPrefix(said, http.StatusText(status))
	if named && (rest == "" || strings.ContainsAny(rest[:1], ":\"\n,") || strings.HasPrefix(rest, " {")) {
		said = rest
	}
	between := afterStatus.FindString(head(said, 64))
	said = said[len(between):]
	if strings.HasSuffix(between, "Some(") && said != "" {
		body, _ := tokenAt(said, 0)
		said = body.value
	}
	if at := afterWords.FindStringIndex(head(said, 4<<10)); at != nil {
		said = said[:at[0]]
	}
	return status, said
}

func hasWords(said string) bool {
	return !noWords.MatchString(head(said, 64)) || strings.HasPrefix(said, "{")
}

func afterLeadIn(text string) string { return text[len(leadIn.FindString(head(text, 512))):] }

// statusIn returns the value of a field that gives a failure's status, or 0.
func statusIn(f field) int {
	name := f.key[strings.LastIndexByte(f.key, '.')+1:]
	if name != "status" && name != "statuscode" && name != "status_code" && name != "http_status" {
		return 0
	}
	status, err := strconv.Atoi(f.value)
	if err != nil || status < 400 || status > 599 {
		return 0
	}
	return status
}
