package rejection

import (
	"regexp"
	"slices"
	"strings"
)

const listedStep = `(?:'[^']+'|"[^"]+"|\d{1,9})`

var (
	dottedPath  = regexp.MustCompile(`^(?:\$|\.?[A-Za-z_$][\w$]*)(?:\.[\w$*-]+|\[\S*\])+$`)
	pointerPath = regexp.MustCompile(`^(?:#|data|body|instance)?(?:/[\w$-]+)+$|^\w+/\d+(?:/[\w$-]+)*$`)

	// tuple is Pydantic's ('body', 'input', 3) or Zod's ["input", 3].
	tuple     = regexp.MustCompile(`^[(\[]\s*` + listedStep + `(?:,\s*` + listedStep + `)*,?\s*[)\]]`)
	tupleKey  = regexp.MustCompile(`(?i)(?:\b(?:loc|path|context|location)['"]?[:=]? ?|\bat )$`)
	tupleStep = regexp.MustCompile(listedStep)
	// arrows is Pydantic 1's body -> input -> 3.
	arrows = regexp.MustCompile(`^\w{1,64}(?: -> \w+)+`)
	// chain is Jackson's Request["input"]->java.util.ArrayList[3]->Item["id"].
	chain     = regexp.MustCompile(`^(?:[\w.$]+\[(?:"[\w$-]+"|\d+)\](?:->)?)+`)
	chainStep = regexp.MustCompile(`\["?([\w$-]+)`)

	// unionBranch is a step that Pydantic adds for the member of a union that it tried.
	unionBranch = regexp.MustCompile(`^(?:list|dict|union|tagged-union|function-\w+|literal|nullable)\[`)
	headings    = []string{"error", "code", "message", "msg", "json", "detail", "details", "reason", "status", "param", "request", "failed", "invalid", "unsupported"}
)

func isPath(s string) bool { return dottedPath.MatchString(s) || pointerPath.MatchString(s) }

// isLabel reports whether a word heads a complaint, as a path of one step:
// "temperature: must be a number".
func isLabel(before, word, after string) bool {
	if word[0] < 'a' || word[0] > 'z' || slices.Contains(headings, word) {
		return false
	}
	if strings.HasPrefix(after, ": ") {
		return before == "" || strings.HasSuffix(before, ": ") || strings.HasSuffix(before, "\n")
	}
	return strings.HasPrefix(after, "\n ") && strings.HasSuffix(before, "\n")
}

// wordLength measures the word, name or path that s starts with.
func wordLength(s string) int {
	n := 0
	if strings.HasPrefix(s, "#/") {
		n = 1
	} else if !isLetter(s[0]) && strings.IndexByte("_$/", s[0]) < 0 {
		return 0
	}
	for n < len(s) {
		switch c := s[n]; {
		case isWordByte(c) || c == '$':
			n++
		case strings.IndexByte("./-", c) >= 0 && n+1 < len(s) && (isWordByte(s[n+1]) || s[n+1] == '$' || s[n+1] == '*'):
			n += 2
		case c == '[':
			n += bracketLength(s[n:])
		default:
			return n
		}
	}
	return n
}

// bracketLength measures the brackets that s starts with. A space ends them too.
func bracketLength(s string) int {
	depth := 0
	for i := range len(s) {
		switch s[i] {
		case '[':
			depth++
		case ']':
			depth--
		case ' ', '\n':
			if s[i-1] != ',' {
				return i
			}
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(s)
}

// listedPath reads a path that is written as a list of steps, and its length.
func listedPath(before, rest string) ([]string, int) {
	if rest[0] == '(' || rest[0] == '[' {
		list := tuple.FindString(rest[:min(len(rest), 512)])
		if list == "" || !tupleKey.MatchString(before) && !strings.HasPrefix(list[1:], "'body'") {
			return nil, 0
		}
		var steps []string
		for _, step := range tupleStep.FindAllString(list, -1) {
			step = strings.Trim(step, quoteMarks)
			if !unionBranch.MatchString(step) {
				steps = append(steps, step)
			}
		}
		return withoutRoot(steps), len(list)
	}
	if strings.HasSuffix(before, "chain: ") {
		var steps []string
		list := chain.FindString(rest)
		for _, m := range chainStep.FindAllStringSubmatch(list, -1) {
			steps = append(steps, m[1])
		}
		return steps, len(list)
	}
	if !isLetter(rest[0]) {
		return nil, 0
	}
	list := arrows.FindString(rest)
	return withoutRoot(strings.Split(list, " -> ")), len(list)
}

// ParsePath splits a path in any validator's spelling into its steps. It returns
// nil for prose and for Python's None, with which some relays fill a param.
func ParsePath(param string) []string {
	if param == "" || param == "None" || param == "null" {
		return nil
	}
	if steps, n := listedPath("loc=", param); n > 0 {
		return steps
	}
	if strings.Contains(strings.ReplaceAll(param, ", ", ","), " ") {
		return nil
	}
	return splitPath(param)
}

func splitPath(path string) []string {
	for _, root := range []string{"data/", "instance/", "instance.", "instance["} { // Ajv's and jsonschema's names for the body
		if strings.HasPrefix(path, root) {
			path = path[len(root)-1:]
		}
	}
	var steps []string
	for path != "" {
		n := strings.IndexAny(path, "./[")
		switch {
		case n < 0:
			return withoutRoot(append(steps, path))
		case unionBranch.MatchString(path):
			n += bracketLength(path[n:])
		case n > 0:
			steps = append(steps, path[:n])
		case path[0] == '[':
			n = bracketLength(path)
			step := strings.Trim(path[:n], "[]"+quoteMarks)
			if step == "" {
				step = "*"
			}
			steps = append(steps, step)
		default:
			n = 1
		}
		path = path[n:]
	}
	return withoutRoot(steps)
}

func withoutRoot(steps []string) []string {
	for len(steps) > 0 && (steps[0] == "body" || steps[0] == "$" || steps[0] == "#") {
		steps = steps[1:]
	}
	return steps
}
