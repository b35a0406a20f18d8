package schemafault

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
)

const maxPaths = 32

// pathSyntax finds a Python tuple, or names joined by dots, slashes or brackets.
var pathSyntax = regexp.MustCompile(`context=\([^)]*\)|[\w$#-]*(?:[./][\w$-]+|\[['"]?[\w$-]+['"]?\])+`)

// Keywords tell the keywords of JSON Schema from the names that a client chose.
type Keywords struct {
	Has        func(name string) bool
	HoldsNames func(keyword string) bool // as `properties` does
}

func stepsOf(path string) []string {
	if path == rootPath {
		return nil
	}
	return rejection.ParsePath(strings.TrimPrefix(path, "context="))
}

const rootPath = "context=()"

func pathsIn(message string) [][]string {
	var paths [][]string
	for _, path := range slices.Compact(pathSyntax.FindAllString(message, maxPaths)) {
		paths = append(paths, stepsOf(path))
	}
	return paths
}

// withoutPaths replaces each path in a message with the keyword that it ends
// in, so that the names of properties are not read as part of the complaint.
func (k Keywords) withoutPaths(message string) string {
	return pathSyntax.ReplaceAllStringFunc(message, func(path string) string {
		steps := stepsOf(path)
		if len(steps) == 0 {
			return ""
		}
		last := len(steps) - 1
		for last > 0 && strings.Trim(steps[last], "0123456789") == "" {
			last--
		}
		isName := false
		for _, step := range steps[:last] {
			isName = !isName && k.HoldsNames(step)
		}
		if isName {
			return ""
		}
		opensList := strings.HasPrefix(path, steps[0]) && k.Has(steps[0]) && !k.HoldsNames(steps[0])
		if opensList && len(steps) <= 3 {
			return path // a list such as oneOf/anyOf
		}
		return steps[last]
	})
}
