package schema

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// maxInlinedNesting is the most levels of JSON that copies within copies may add.
const maxInlinedNesting = 80

// refs resolves the references of one schema. It follows only JSON pointers
// from the root, and none if an inner $id gives them another base.
type refs struct {
	root     value
	rebased  bool
	children map[value]map[string]value
}

func (r *refs) resolve(ref string) value {
	if r.children == nil {
		r.children = map[value]map[string]value{}
		r.rebased = anyNode(r.root, func(node value) bool {
			id := node.Get("$id")
			return node != r.root && id.IsString() && !id.HasPrefix("#")
		})
	}
	pointer, err := url.PathUnescape(ref)
	if err != nil || r.rebased || !isPointer(ref) {
		return value{}
	}
	node := r.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		node = r.child(node, strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
	}
	if !isSchema(node) {
		return value{}
	}
	return node
}

func (r *refs) child(parent value, key string) value {
	index, ok := r.children[parent]
	if ok {
		return index[key]
	}
	index = map[string]value{}
	for child := range parent.All() {
		if parent.IsArray() {
			index[strconv.Itoa(len(index))] = child
		} else {
			index[child.Key()] = child
		}
	}
	r.children[parent] = index
	return index[key]
}

func isPointer(ref string) bool {
	return ref == "#" || strings.HasPrefix(ref, "#/")
}

func isDefinition(ref string) bool {
	return strings.Count(ref, "/") == 2 && (strings.HasPrefix(ref, "#/$defs/") || strings.HasPrefix(ref, "#/definitions/"))
}

func isRef(node value) bool {
	return has(node, "$ref")
}

// cut removes a node's reference, and keeps the type that its target had.
func cut(node, target value) value {
	node = without(node, "$ref")
	if has(node, "type") || !isTypeName(target.Get("type").Str()) || target.Get("nullable").IsTrue() {
		return node
	}
	return fill(with(node, "type", target.Get("type").Raw()), "array", "items")
}

// mendRefs keeps an edit from doing harm through references. It cuts those whose
// target is gone or may mean something else, and relaxes the keywords that a
// looser target would tighten.
func mendRefs(before, after value, fix Fix) value {
	if !anyNode(after, isRef) {
		return after
	}
	old := refs{root: before}
	exact := fix.isExact()
	moves := slices.Contains([]string{opInline, opMoveType, opTuple, opSplitTypes, opRootType, opRootUnion}, fix.Op)
	narrowsRoot := fix.Op == opRootType || fix.Op == opRootUnion
	// Relaxing can move further targets, so repeat. Each round removes something.
	for round := 0; ; round++ {
		current := refs{root: after}
		lostNames := countNames(after) != countNames(before)
		loosened := false
		mended := pass{edit: func(node value, _ place) value {
			if !isRef(node) {
				return node
			}
			ref := node.Get("$ref").Str()
			was, is := old.resolve(ref), current.resolve(ref)
			if !was.Exists() {
				loosened = true
				if lostNames || old.rebased || narrowsRoot {
					return cut(node, value{})
				}
				return node
			}
			if was.Raw() == is.Raw() {
				return node
			}
			loosened = true
			staysPut := isDefinition(ref) || ref == "#" && !narrowsRoot
			mayHaveMoved := moves && !staysPut
			if !is.Exists() || round >= maxRounds || mayHaveMoved {
				return cut(node, was)
			}
			return node
		}}.run(after)
		if loosened && !exact {
			mended = pass{edit: relaxAroundRefs}.run(mended)
		}
		if mended == after {
			return after
		}
		after = mended
		exact = false
	}
}

// countNames counts the nodes that a reference can reach by name.
func countNames(root value) int {
	names := 0
	visit(root, func(node value) {
		if has(node, "$id") {
			names++
		}
	})
	return names
}

func relaxAroundRefs(node value, _ place) value {
	for _, keyword := range []string{"not", "if", "oneOf", "contains"} {
		if slices.ContainsFunc(subschemas(node.Get(keyword)), func(child value) bool { return anyNode(child, isRef) }) {
			node = relax(node, keyword)
		}
	}
	return node
}

// An inliner puts copies of their targets in the place of references.
type inliner struct {
	refs    refs
	only    string
	open    []value // the targets being copied
	nesting int     // of those targets, summed
	copied  int     // bytes
}

func (in *inliner) edit(node value, at place) value {
	if !node.IsObject() {
		return node
	}
	if in.only == "" {
		node = without(node, "$defs", "definitions")
	}
	if len(in.open) > 0 {
		node = without(node, "$defs", "definitions", "$schema", "$id")
	}
	if !has(node, "$ref") || !in.covers(node) {
		return node
	}
	target := in.refs.resolve(node.Get("$ref").Str())
	if !target.IsObject() || target == in.refs.root || slices.Contains(in.open, target) ||
		in.copied+len(target.Raw()) > maxInlined {
		return cut(node, target)
	}
	in.copied += len(target.Raw())
	levels := nesting(target)
	if in.nesting+levels > maxInlinedNesting {
		return cut(node, target)
	}
	in.open = append(in.open, target)
	in.nesting += levels
	copied := pass{edit: in.edit}.walk(target, at)
	in.nesting -= levels
	in.open = in.open[:len(in.open)-1]
	return overlay(node, copied)
}

func (in *inliner) covers(node value) bool {
	ref := node.Get("$ref").Str()
	switch in.only {
	case ifSiblings:
		return some(node, func(m value) bool { return m.Key() != "$ref" && !isDefinitions(m.Key()) })
	case ifDangling:
		return !in.refs.resolve(ref).Exists()
	case ifOutsideDefs:
		return !isDefinition(ref) || !strings.HasPrefix(ref, "#/$defs/")
	}
	return in.only == ""
}

// overlay puts a target's keywords in the place of a node's $ref. The node's
// annotations win. Its assertions become notes, since older drafts ignore them.
func overlay(node, target value) value {
	own := without(node, "$ref")
	for keyword := range node.All() {
		if asserts(keyword.Key()) && keyword.Key() != "nullable" {
			own = remove(own, keyword.Key())
		}
	}
	merged := responses.NewObject()
	taken := map[string]bool{}
	for keyword := range own.All() {
		taken[keyword.Key()] = true
		merged.Add(keyword.Key(), keyword.Raw())
	}
	for keyword := range target.All() {
		if !taken[keyword.Key()] {
			merged.Add(keyword.Key(), keyword.Raw())
		}
	}
	return merged.Value()
}

// cutCycles returns a pass that cuts the references that close a cycle.
func cutCycles(root value) pass {
	finder := cycleFinder{refs: refs{root: root}, open: map[value]bool{}, closing: map[value]bool{}}
	if strings.Contains(root.Raw(), "$ref") {
		visit(root, func(node value) { finder.search(node, value{}) })
	}
	return pass{edit: func(node value, _ place) value {
		if !finder.closing[node] {
			return node
		}
		return cut(node, finder.refs.resolve(node.Get("$ref").Str()))
	}}
}

type cycleFinder struct {
	refs    refs
	open    map[value]bool // true while a node is being searched, false afterwards
	closing map[value]bool
}

// search goes depth first from a node, which was reached by way of lastRef.
func (c *cycleFinder) search(node, lastRef value) {
	open, seen := c.open[node]
	if open {
		c.closing[lastRef] = true
	}
	if seen || !node.IsObject() {
		return
	}
	c.open[node] = true
	for keyword := range node.All() {
		if keyword.Key() == "$ref" {
			c.search(c.refs.resolve(keyword.Str()), node)
		}
		if isDefinitions(keyword.Key()) {
			continue
		}
		for _, child := range subschemas(keyword) {
			c.search(child, lastRef)
		}
	}
	c.open[node] = false
}
