package schema

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

// Loosen applies fixes to a tool's schema, and reports whether the tool's
// `strict` must be false. It is deterministic and idempotent.
//
// It returns the schema as it was written if no fix applies, if the fixes never
// settle, or if the schema or the result is over 512 KiB or 128 levels of JSON.
// So it does for a schema with an anchor, `$dynamicRef` or `unevaluated*`.
func Loosen(schema responses.Value, fixes []Fix) (loosened string, needsNonStrict bool) {
	if len(fixes) == 0 || !schema.IsObject() || !withinLimits(schema) {
		return schema.Raw(), false
	}
	result := settle(schema, fixes)
	if result.Raw() != schema.Raw() && !anyNode(schema, dependsOnContext) {
		return result.Raw(), breaksStrict(result, "")
	}
	return schema.Raw(), slices.ContainsFunc(fixes, func(fix Fix) bool {
		return fix.Op == opNonStrict && breaksStrict(schema, fix.Keyword)
	})
}

// dependsOnContext reports whether an edit elsewhere in the schema could make a node reject more.
func dependsOnContext(node value) bool {
	return has(node, "$anchor", "$dynamicAnchor", "$dynamicRef", "unevaluatedItems", "unevaluatedProperties")
}

func withinLimits(schema value) bool {
	return schema.Exists() && len(schema.Raw()) <= maxSize && nesting(schema) <= maxNesting
}

// settle applies the fixes until they change nothing, since one can make work for another.
func settle(schema value, fixes []Fix) value {
	current := schema
	for range maxRounds {
		before := current.Raw()
		for _, fix := range fixes {
			next := apply(current, fix)
			if next != current && !withinLimits(next) {
				return schema
			}
			current = next
		}
		if current.Raw() == before {
			return current
		}
	}
	return schema
}

func apply(root value, fix Fix) value {
	if fix.Op == opLimitSize {
		for levels := 8; levels > 1 && len(root.Raw()) > fix.Limit; levels-- {
			root = applyPass(root, Fix{Op: opLimitDepth, Limit: levels})
		}
		return root
	}
	if fix.Op == opLimitDepth && anyNode(root, isRef) {
		// Depth is counted through references, but they stay unless it is too great.
		inlined := applyPass(root, inline(""))
		pruned := applyPass(inlined, fix)
		if pruned == inlined {
			return root
		}
		return pruned
	}
	return applyPass(root, fix)
}

func applyPass(root value, fix Fix) value {
	edited := passFor(root, fix).run(root)
	if edited == root {
		return root
	}
	return mendRefs(root, edited, fix)
}

func passFor(root value, fix Fix) pass {
	switch fix.Op {
	case opInline:
		inliner := &inliner{refs: refs{root: root}, only: fix.Only}
		return pass{edit: inliner.edit}
	case opCutCycles:
		return cutCycles(root)
	}
	return pass{edit: fix.edit, exact: fix.isExact()}
}

// isExact reports whether the fix leaves the set of valid instances as it was.
func (f Fix) isExact() bool {
	switch f.Op {
	case opAddItems, opAddProperties, opAddType:
		return true
	case opDrop:
		return !asserts(f.Keyword)
	case opRequired:
		return f.Only == ifRepeated
	}
	return false
}

// breaksStrict reports whether a schema breaks strict mode's rule about one
// keyword, or with no keyword, any of its rules.
func breaksStrict(root value, keyword string) bool {
	about := func(name string) bool { return keyword == "" || keyword == name }
	return anyNode(root, func(node value) bool {
		isObject := hasType(node, "object") || has(node, "properties")
		return about("additionalProperties") && isObject && !node.Get("additionalProperties").IsFalse() ||
			about("required") && isObject && !requiresAll(node) ||
			about("type") && node.IsObject() && !has(node, "type", "anyOf", "$ref")
	})
}

// requiresAll reports whether a node requires exactly its properties.
func requiresAll(node value) bool {
	var names []string
	for property := range node.Get("properties").All() {
		names = append(names, property.Key())
	}
	required := texts(node.Get("required"))
	slices.Sort(names)
	slices.Sort(required)
	return slices.Equal(names, required)
}
