package rejection

import (
	"slices"
	"strings"
)

// A Complaint is what a rejection says is wrong. It is read from sentence
// structure and word families, so it serves for providers and validators that
// were never met. A caller must check that a path or a name is in the request.
type Complaint struct {
	Kind Kind
	// Paths are the param and then the JSON paths in the message, split into
	// steps. The step "*" stands for any index. "body" and "$" are left out.
	Paths [][]string
	// Names are the quoted tokens and the bare snake_case, camelCase or dotted
	// words, as written and in order, without repeats or members of Allowed.
	Names []string
	// Allowed are the values that are listed as supported or expected, or the
	// one that is demanded.
	Allowed []string
	// Min and Max are the inclusive bounds stated for a number, a length, a
	// count or a size. Sizes are in bytes, at 1,024 to the kilobyte.
	Min, Max *float64
	// Expected is the JSON type that was wanted: "string", "array", "object",
	// "number", "boolean" or "".
	Expected string
	// Line and Column are where a parser stopped, or 0.
	Line, Column int
}

// readComplaint reads the param, code and innermost message of a rejection. Any may be
// empty, and only the first 4 KiB of each count. Time is linear in them.
func readComplaint(param, code, message string) Complaint {
	s := scan(clip(message))
	c := Complaint{Expected: s.expectedType()}
	c.Line, c.Column = s.position()
	c.Min, c.Max = s.bounds()
	c.Allowed = s.allowed()
	c.Kind = kindOf(s, clip(code), c)
	if c.Kind == Conflict || c.Kind == Missing {
		c.Allowed = nil // "one of 'a' or 'b'" names keys here, not values
	}
	c.Paths = distinctPaths(append([][]string{ParsePath(clip(param))}, s.paths...))
	c.Names = s.names(c.Allowed)
	return c
}

func clip(s string) string { return s[:min(len(s), maxMessage)] }

func distinctPaths(paths [][]string) [][]string {
	seen := map[string]bool{"": true}
	var distinct [][]string
	for _, path := range paths {
		key := strings.Join(path, "\x00")
		if !seen[key] {
			seen[key] = true
			distinct = append(distinct, slices.Clip(path))
		}
	}
	return distinct
}
