// Package schemafault reads what a rejection says is wrong with a tool's JSON
// Schema. It never sees the schema: a caller must check that a fault is there.
package schemafault

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
)

// A Fault is one thing that a provider finds wrong with a schema.
type Fault struct {
	Paths    [][]string
	Problems []Problem
	Features []Feature // of patterns, that are refused by name
	Names    []string  // the words that may be keywords
	Limit    int       // on a depth or a size, or 0

	TooDeep, TooLarge bool
	AtRoot            bool
	BlamesSchema      bool // and does not only mention one
	InGrammar         bool // the schema could not be compiled for decoding
	AboutPattern      bool
	AboutConditional  bool // if, then and else
	WholeKeyword      bool // a keyword is refused whatever its value
	ListsAllowed      bool // as in "only date-time is supported"

	message string
	plain   string   // in lower case, without quotes, paths, tool names and suggestions
	words   []string // of the same text, as written
}

// maxFaults is how many different lines of a list of faults are read.
const maxFaults = 16

// Read returns a rejection's faults. There are none if it is not about a tool's schema.
func Read(r rejection.Rejection, keywords Keywords) []Fault {
	var faults []Fault
	// Half a line could read as a complaint that names nothing.
	for _, line := range statements(r.WholeLines(), keywords) {
		if fault, ok := readFault(r.Path, unescape.Replace(line), keywords); ok {
			faults = append(faults, fault)
		}
	}
	return faults
}

// statements splits Gemini's list of faults, one to a line, of which most differ only in their path.
func statements(message string, keywords Keywords) []string {
	if strings.Count(message, "function_declarations") < 2 {
		return []string{message}
	}
	var lines []string
	seen := map[string]bool{}
	for line := range strings.Lines(strings.ReplaceAll(message, `\n`, "\n")) {
		fault := keywords.withoutPaths(line)
		if !seen[fault] && len(lines) < maxFaults {
			seen[fault] = true
			lines = append(lines, line)
		}
	}
	return lines
}

var bareWord = regexp.MustCompile(`[\w$-]+`)

func readFault(param, message string, keywords Keywords) (Fault, bool) {
	whole := strings.ToLower(param + " " + message)
	if !aboutSchema.MatchString(whole) || aboutOther.MatchString(whole) {
		return Fault{}, false
	}
	prose := alternative.ReplaceAllString(message, "")
	prose = keywords.withoutPaths(toolName.ReplaceAllString(prose, "$1:"))
	plain := strings.ToLower(unquote.Replace(prose))
	f := Fault{
		Paths:            pathsIn(param + " " + message),
		Names:            namesIn(prose, plain),
		TooDeep:          tooDeep.MatchString(plain),
		TooLarge:         tooLarge.MatchString(plain),
		AtRoot:           strings.Contains(message, rootPath),
		BlamesSchema:     blamesSchema.MatchString(whole),
		InGrammar:        aboutGrammar.MatchString(plain),
		AboutPattern:     aboutPattern.MatchString(plain),
		AboutConditional: strings.Contains(message, "if/then"),
		WholeKeyword:     wholeKeyword.MatchString(plain),
		ListsAllowed:     strings.Contains(plain, "only "),
		message:          message,
		plain:            plain,
		words:            bareWord.FindAllString(prose, -1),
	}
	if stated := statedLimit.FindStringSubmatch(plain); stated != nil {
		f.Limit, _ = strconv.Atoi(stated[1]) // nine digits at most
	}
	for problem, wording := range problemWordings {
		if wording.MatchString(plain) {
			f.Problems = append(f.Problems, Problem(problem))
		}
	}
	for _, w := range featureWordings {
		if w.wording.MatchString(plain) {
			f.Features = append(f.Features, w.feature)
		}
	}
	return f, true
}

// english are the keywords that, with no quotes, are likely just words of the sentence.
var english = []string{
	"not", "if", "then", "else", "contains", "title", "description", "example", "deprecated",
	"type", "items", "properties", "required", "name", "strict", "schema", "parameters", "id", "error", "message",
}

func namesIn(prose, plain string) []string {
	var names []string
	for _, match := range word.FindAllStringSubmatch(dumpedKey.ReplaceAllString(prose, " "), -1) {
		name := match[2]
		quoted := match[1] != "" && match[3] != ""
		if quoted || !slices.Contains(english, name) || isIntroduced(name, plain) {
			names = append(names, name)
		}
	}
	return names
}

func isIntroduced(name, plain string) bool {
	phrases := []string{"keyword " + name + " ", "keyword: " + name, name + " keyword", "fields: " + name}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(plain, phrase) })
}

// Mentions reports whether the fault speaks of a keyword, a type or a literal, given in lower case.
func (f Fault) Mentions(term string) bool { return strings.Contains(f.plain, term) }

// HasWord reports whether one of the fault's words, as written, passes a test.
func (f Fault) HasWord(test func(word string) bool) bool { return slices.ContainsFunc(f.words, test) }

// Quotes reports whether the fault repeats a text of the schema, escaped or not.
func (f Fault) Quotes(text string) bool {
	return strings.Contains(f.message, text) || strings.Contains(f.message, strings.ReplaceAll(text, `\`, `\\`))
}
