package schema

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// addType states the types that a node allows. It leaves an empty `items`
// alone, since that would be an array that needs items in turn.
func addType(node value, at place) value {
	if at.root || has(node, "type", "anyOf", "oneOf", "allOf", "$ref") || at.keyword == "items" && node.IsEmpty() {
		return node
	}
	var types []string
	for option := range node.Get("enum").All() {
		types = append(types, typeOf(option))
	}
	if has(node, "const") {
		types = []string{typeOf(node.Get("const"))}
	}
	types = distinct(types)
	if len(types) == 1 {
		return with(node, "type", responses.Quote(types[0]))
	}
	if len(types) == 0 {
		types = []string{"string", "number", "boolean", "object", "array", "null"}
	}
	return with(node, "type", quoteAll(types))
}

func oneOfToAnyOf(node value) value {
	if !has(node, "oneOf") || has(node, "anyOf") {
		return without(node, "oneOf")
	}
	return rename(node, "oneOf", "anyOf", node.Get("oneOf").Raw())
}

func constToEnum(node value) value {
	if !has(node, "const") {
		return node
	}
	return rename(node, "const", "enum", responses.Array(node.Get("const").Raw()))
}

// splitTypes turns a list of types into a union. The keywords that describe an
// array's elements or an object's members move to that type's branch.
func splitTypes(node value) value {
	if !node.Get("type").IsArray() {
		return node
	}
	types := slices.DeleteFunc(distinct(texts(node.Get("type"))), func(name string) bool { return !isTypeName(name) })
	if len(types) == 0 || has(node, "anyOf") {
		return remove(node, "type")
	}
	if len(types) == 1 {
		return with(node, "type", responses.Quote(types[0]))
	}
	var branches []string
	for _, name := range types {
		branch := responses.NewObject().Str("type", name)
		for _, keyword := range structureOf(name) {
			branch.Raw(keyword, node.Get(keyword).Raw())
		}
		branches = append(branches, branch.String())
		node = without(node, structureOf(name)...)
	}
	return rename(node, "type", "anyOf", responses.Array(branches...))
}

func structureOf(typeName string) []string {
	switch typeName {
	case "array":
		return []string{"prefixItems", "items", "additionalItems"}
	case "object":
		return []string{"properties", "patternProperties", "required", "additionalProperties"}
	}
	return nil
}

// moveType moves a type into the branches beside it. The root must keep its own.
func moveType(node value, at place) value {
	types := node.Get("type")
	if at.root || !types.Exists() || len(types.Raw()) > maxNote || !node.Get("anyOf").IsArray() {
		return node
	}
	branches := mapChildren(node.Get("anyOf"), func(branch value) string {
		if !branch.IsObject() || has(branch, "type", "$ref") {
			return branch.Raw()
		}
		return with(branch, "type", types.Raw()).Raw()
	})
	return without(with(node, "anyOf", branches), "type")
}

// isolateUnion leaves an anyOf with nothing beside it. What stood there goes to
// the first branch's description, as far as a note can say it.
func isolateUnion(node value, at place) value {
	branches := node.Get("anyOf")
	if at.root || !branches.IsArray() || count(node) == 1 {
		return node
	}
	rest := without(node, "anyOf")
	for keyword := range node.All() {
		if kindOf(keyword.Key()) != unknown && keyword.Key() != "description" {
			rest = remove(rest, keyword.Key())
		}
	}
	text := rest.Get("description").Str()
	described := mapChildren(branches, func(branch value) string {
		if text == "" || !branch.IsObject() {
			return branch.Raw()
		}
		description := strings.TrimSpace(text + " " + branch.Get("description").Str())
		text = ""
		return with(branch, "description", responses.Quote(description)).Raw()
	})
	return responses.NewObject().Raw("anyOf", described).Value()
}

// flattenTuple lets each element be what any element could be.
func flattenTuple(node value) value {
	tuple, rest := node.Get("prefixItems"), node.Get("items")
	if rest.IsArray() {
		tuple, rest = rest, node.Get("additionalItems")
	}
	if !tuple.IsArray() {
		return node
	}
	var options []string
	for element := range tuple.All() {
		options = append(options, element.Raw())
	}
	bounded := rest.IsFalse() || has(node, "maxItems") && node.Get("maxItems").Int() <= len(options)
	if !bounded && rest.IsObject() {
		options = append(options, rest.Raw())
	} else if !bounded {
		options = append(options, "{}")
	}
	return with(without(node, "prefixItems", "additionalItems"), "items", union(options))
}

// union returns a schema that accepts what any of the options does.
func union(options []string) string {
	options = distinct(options)
	switch len(options) {
	case 0:
		return "{}"
	case 1:
		return options[0]
	}
	return responses.NewObject().Raw("anyOf", responses.Array(options...)).String()
}
