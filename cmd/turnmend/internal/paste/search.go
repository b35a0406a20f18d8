package paste

import (
	"regexp"
	"strings"
)

// maxDepth bounds how many groups and strings may lie around an error.
const maxDepth = 200

// A weight says how surely a piece of text is the error that was meant.
type weight int

const (
	onlyStatus weight = iota // "Request failed with status code 400"
	anyText
	errorText // under a key such as err, or in a line of level ERROR
	apiError  // it has an HTTP status, a code or a type
	envelope  // an object around an error object
)

func (w weight) isSure() bool { return w >= apiError }

// A candidate may be the error.
type candidate struct {
	text   string
	status int
	weight weight
	record int   // candidates of one entry of a log share it
	logged *Find // what our own log says; the text is then empty
}

// A place is what is known of a text from what lies around it.
type place struct {
	depth  int
	weight weight // of plain words here
	status int
	inLog  bool // a logger or an SDK wrote it, so words may come before the provider's
}

func (p place) inside() place {
	p.depth++
	return p
}

// A search collects candidates in the order of the text.
type search struct {
	candidates []candidate
	record     int
	// budget is the bytes that may still be read. Each level of nesting reads its bytes again.
	budget int
}

func (s *search) add(text string, status int, w weight) {
	s.candidates = append(s.candidates, candidate{text: text, status: status, weight: w, record: s.record})
}

func (s *search) mayRead(text string, at place) bool {
	if at.depth > maxDepth || len(text) > s.budget {
		return false
	}
	s.budget -= len(text)
	return true
}

var (
	transcript = regexp.MustCompile(`^(?:event: ?[\w.]+\s*\n|data: ?\{|id: ?\w+\s*\n|retry: ?\d|:)`)
	inlineCode = regexp.MustCompile("`((?:\\{\\s*\"error\"|" + exception + ")[^`]*)`")
)

// paste searches all that was given. Beside a fence, the writer's own words count for nothing.
func (s *search) paste(text string) {
	code, prose := splitFences(withoutDecoration(text))
	if strings.TrimSpace(code) == "" {
		for _, span := range inlineCode.FindAllStringSubmatch(head(prose, 64<<10), -1) {
			s.text(span[1], place{weight: errorText})
		}
		s.text(prose, place{weight: anyText})
		return
	}
	s.text(prose, place{weight: anyText})
	sure := s.candidates[:0]
	for _, c := range s.candidates {
		if c.weight.isSure() {
			sure = append(sure, c)
		}
	}
	s.candidates = sure
	s.text(code, place{weight: anyText})
}

func (s *search) text(text string, at place) {
	text = strings.TrimSpace(text)
	if text == "" || !s.mayRead(text, at) {
		return
	}
	if transcript.MatchString(head(text, 128)) {
		s.add(text, 0, envelope)
		return
	}
	for _, record := range records(text) {
		if at.depth == 0 {
			s.record++
		}
		s.entry(strings.TrimSpace(record), at)
	}
}

var (
	failureLevel   = regexp.MustCompile(`(?i)err|warn|wrn|fatal|crit|■|⚠`)
	exceptionStart = regexp.MustCompile(`^` + exception)
	assignment     = regexp.MustCompile(`^[\w.@]+=`)
	groupStart     = regexp.MustCompile(`^(?:\{|\[\s*[{\["])`)
	escapedGroup   = regexp.MustCompile(`^\{(?:\s|\\[nr])*\\+"`)
	stackFrame     = regexp.MustCompile(`\n(?:\s*\n|\s+at |\s+File ")`)
)

// entry searches one entry of a log, or a text that is no log.
func (s *search) entry(text string, at place) {
	if prefix := logPrefix.FindString(head(text, 128)); prefix != "" {
		text = text[len(prefix):]
		at.inLog = true
		if failureLevel.MatchString(prefix) {
			at.weight = errorText
		}
	}
	opening := head(text, 128)
	switch {
	case text == "":
		return
	case escapedGroup.MatchString(opening):
		s.text(unescape(text), at.inside())
	case groupStart.MatchString(opening):
		s.group(text[:groupEnd(text, 0)], at.inside())
	case opensString(text, 0) && stringEnd(text, 0) == len(text):
		whole, _ := tokenAt(text, 0)
		s.text(whole.value, at.inside())
	case assignment.MatchString(opening):
		s.members(readObject(text), at.inside())
		s.words(text, at)
	case exceptionStart.MatchString(opening):
		at.weight = errorText
		s.line(text, at)
	case at.inLog:
		s.line(text, at)
	default:
		s.words(text, at)
	}
}

// line searches what a program printed: words, perhaps with fields among them.
func (s *search) line(text string, at place) {
	var words strings.Builder
	var inner object
	from := 0
	for f := range fields(text) {
		if f.form != bare && (f.form == grouped || f.assigned || isErrorKey(f.key)) {
			inner.fields = append(inner.fields, f)
		}
		if isEchoAmongWords(f, text[:f.start]) {
			words.WriteString(text[from:f.start])
			from = f.end
		}
	}
	words.WriteString(text[from:])
	said := words.String()
	if end := stackFrame.FindStringIndex(head(said, 4<<10)); end != nil && !strings.Contains(said[:end[0]], "{") {
		said = said[:end[0]]
	}
	s.words(afterLeadIn(said), at)
	if !isQuoting(said) {
		s.members(inner, at.inside())
	}
}

// isEchoAmongWords spares the body after "400 Bad Request:", and a validator's
// input_value, whose message must stay whole.
func isEchoAmongWords(f field, before string) bool {
	if strings.HasSuffix(before, "Bad ") || f.key == "input_value" {
		return false
	}
	return (f.form == grouped || f.form == quoted && f.assigned) && isEcho(f)
}

var quotesRequest = regexp.MustCompile(`(?i)\b(?:invalid|unsupported|unknown|unexpected) (?:value|type|input|content|item|argument)|validation error|\b(?:got|received):`)

// isQuoting reports whether a message shows a part of the request, which may look like an error.
func isQuoting(text string) bool {
	before, _, _ := strings.Cut(head(text, 1<<10), "{")
	return quotesRequest.MatchString(before)
}

// words adds a text that holds no further fields.
func (s *search) words(text string, at place) {
	status, said := statedStatus(text)
	switch {
	case status == 0:
		s.add(text, at.status, at.weight)
	case hasWords(said):
		s.add(said, status, apiError)
	default:
		s.add(text, status, onlyStatus)
	}
}
