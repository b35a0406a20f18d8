package schema

import (
	"strconv"
	"strings"
)

// A location is what a path in a rejection points at.
type location struct {
	node    value
	keyword string // the keyword of that node at which the path ends, if any
}

// locate follows each path through each schema.
func locate(paths [][]string, schemas []value) []location {
	var found []location
	for _, steps := range paths {
		for len(steps) > 0 && kindOf(camelCase(steps[0])) == unknown {
			steps = steps[1:]
		}
		if len(steps) == 0 {
			continue
		}
		for _, schema := range schemas {
			at := follow(schema, steps)
			if at.node.IsObject() {
				found = append(found, at)
			}
		}
	}
	return distinct(found)
}

func follow(node value, steps []string) location {
	if len(steps) == 0 || !node.IsObject() {
		return location{node: node}
	}
	name, rest := steps[0], steps[1:]
	if !has(node, name) {
		name = camelCase(name)
	}
	keyword := node.Get(name)
	switch {
	case name == "value" && !keyword.Exists(): // Gemini writes a map's entry as [3].value
		return follow(node, rest)
	case !keyword.Exists():
		return location{}
	case len(rest) == 0 || kindOf(name) < oneSchema:
		return location{node, name}
	case !holdsMany(keyword):
		return follow(keyword, rest)
	case has(keyword, rest[0]):
		return follow(keyword.Get(rest[0]), rest[1:])
	}
	children := subschemas(keyword)
	i, err := strconv.Atoi(rest[0])
	if err != nil || i < 0 || i >= len(children) {
		return location{}
	}
	return follow(children[i], rest[1:])
}

// camelCase undoes Gemini's spelling of keywords, such as any_of.
func camelCase(name string) string {
	first, second, found := strings.Cut(name, "_")
	if !found || second == "" {
		return name
	}
	return first + strings.ToUpper(second[:1]) + second[1:]
}
