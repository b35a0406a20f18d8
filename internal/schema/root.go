package schema

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// Limits on the branches that are merged. Further ones count as open objects.
const (
	maxBranches    = 512
	maxBranchDepth = 8
)

// editRoot makes a plain object schema of a root that is not one.
func (f Fix) editRoot(root value, at place) value {
	if !at.root {
		return root
	}
	combinators := []string{"anyOf", "oneOf", "allOf", "$ref", "enum", "const", "not"}
	if f.Op == opRootType && root.Get("type").Str() == "object" || f.Op == opRootUnion && !has(root, combinators...) {
		return root
	}
	reader := shapeReader{refs: refs{root: root}}
	merged := reader.read(root, 0)
	properties := responses.NewObject()
	for _, name := range merged.names {
		properties.Add(name, merged.properties[name])
	}
	root = with(without(root, combinators...), "type", `"object"`)
	if !root.Get("properties").IsObject() || len(merged.names) > count(root.Get("properties")) {
		root = with(root, "properties", properties.String())
	}
	if len(merged.required) > count(root.Get("required")) {
		root = with(root, "required", quoteAll(merged.required))
	}
	if merged.closed && !has(root, "additionalProperties") {
		root = with(root, "additionalProperties", "false")
	}
	if len(merged.forms) > 1 {
		root = note(root, "(give one of: "+strings.Join(merged.forms, " | ")+")")
	}
	return root
}

// A shape is what holds for every object that a schema accepts.
type shape struct {
	names      []string
	properties map[string]string
	required   []string
	closed     bool     // there are no other properties
	forms      []string // what each branch of a union requires, for the model
}

func (s *shape) add(name, schema string) {
	_, known := s.properties[name]
	if known {
		return
	}
	if s.properties == nil {
		s.properties = map[string]string{}
	}
	s.names = append(s.names, name)
	s.properties[name] = schema
}

// and adds what another shape says of the same object.
func (s *shape) and(other shape) {
	for _, name := range other.names {
		s.add(name, other.properties[name])
	}
	s.required = distinct(append(s.required, other.required...))
	s.closed = s.closed || other.closed
	s.forms = distinct(append(s.forms, other.forms...))
}

// either returns what holds whichever branch an object matches. A branch that
// is open and does not name a property allows it any value.
func either(branches []shape) shape {
	merged := shape{closed: len(branches) > 0}
	var names, required []string
	options := map[string][]string{}
	openWith := map[string]int{}
	requiredBy := map[string]int{}
	open := 0
	for _, branch := range branches {
		if !branch.closed {
			open++
			merged.closed = false
		}
		for _, name := range branch.names {
			names = append(names, name)
			options[name] = append(options[name], branch.properties[name])
			if !branch.closed {
				openWith[name]++
			}
		}
		for _, name := range branch.required {
			required = append(required, name)
			requiredBy[name]++
		}
		if len(branch.required) > 0 {
			merged.forms = append(merged.forms, strings.Join(branch.required, ", "))
		}
	}
	for _, name := range distinct(names) {
		if openWith[name] < open {
			options[name] = append(options[name], "{}")
		}
		merged.add(name, union(options[name]))
	}
	merged.required = slices.DeleteFunc(distinct(required), func(name string) bool { return requiredBy[name] < len(branches) })
	return merged
}

type shapeReader struct {
	refs     refs
	branches int
	copied   int // bytes read through references
}

func (r *shapeReader) read(node value, depth int) shape {
	r.branches++
	var own shape
	if !node.IsObject() || depth > maxBranchDepth || r.branches > maxBranches {
		return own
	}
	for property := range node.Get("properties").All() {
		own.add(property.Key(), property.Raw())
	}
	own.required = distinct(texts(node.Get("required")))
	own.closed = node.Get("additionalProperties").IsFalse() && !has(node, "patternProperties")
	if has(node, "$ref") && r.copied < maxInlined {
		target := r.refs.resolve(node.Get("$ref").Str())
		r.copied += len(target.Raw())
		own.and(r.read(target, depth+1))
	}
	for part := range node.Get("allOf").All() {
		if r.branches < maxBranches {
			own.and(r.read(part, depth+1))
		}
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		var branches []shape
		for branch := range node.Get(keyword).All() {
			if !has(branch, "type") || hasType(branch, "object") || isMalformed(branch.Get("type")) {
				branches = append(branches, r.read(branch, depth+1))
			}
		}
		own.and(either(branches))
	}
	return own
}
