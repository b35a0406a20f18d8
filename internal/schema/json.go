package schema

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

type value = responses.Value

// parse indexes JSON that we made. The package's limits keep it within the parser's.
func parse(text string) value {
	parsed, _ := responses.ParseValue(text)
	return parsed
}

func member(key, raw string) string {
	return responses.Quote(key) + ":" + raw
}

func object(members ...string) string {
	return "{" + strings.Join(members, ",") + "}"
}

// replace puts a new member in the place of an old one, or else at the end.
func replace(node value, old, key, raw string) value {
	var members []string
	placed := false
	for m := range node.All() {
		if m.Key() != old && m.Key() != key {
			members = append(members, member(m.Key(), m.Raw()))
		} else if !placed {
			members = append(members, member(key, raw))
			placed = true
		}
	}
	if !placed {
		members = append(members, member(key, raw))
	}
	return parse(object(members...))
}

func with(node value, key, raw string) value {
	return replace(node, key, key, raw)
}

func without(node value, keys ...string) value {
	return withoutMembers(node, func(m value) bool { return slices.Contains(keys, m.Key()) })
}

func withoutMembers(node value, unwanted func(value) bool) value {
	if !some(node, unwanted) {
		return node
	}
	var members []string
	for m := range node.All() {
		if !unwanted(m) {
			members = append(members, member(m.Key(), m.Raw()))
		}
	}
	return parse(object(members...))
}

// mapChildren returns the JSON of an object or array with each child passed
// through edit. It allocates nothing unless a child changes.
func mapChildren(parent value, edit func(value) string) string {
	var edited map[value]string
	for child := range parent.All() {
		raw := edit(child)
		if raw == child.Raw() {
			continue
		}
		if edited == nil {
			edited = map[value]string{}
		}
		edited[child] = raw
	}
	if edited == nil {
		return parent.Raw()
	}
	var parts []string
	for child := range parent.All() {
		raw, ok := edited[child]
		if !ok {
			raw = child.Raw()
		}
		if parent.IsObject() {
			raw = member(child.Key(), raw)
		}
		parts = append(parts, raw)
	}
	if parent.IsObject() {
		return object(parts...)
	}
	return responses.Array(parts...)
}

func some(parent value, test func(value) bool) bool {
	for child := range parent.All() {
		if test(child) {
			return true
		}
	}
	return false
}

func has(node value, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return node.Get(key).Exists() })
}

func count(parent value) int {
	n := 0
	for range parent.All() {
		n++
	}
	return n
}

func nesting(v value) int {
	deepest := 0
	for child := range v.All() {
		deepest = max(deepest, nesting(child))
	}
	return deepest + 1
}

func isBoolean(v value) bool {
	return v.IsTrue() || v.IsFalse()
}

// typeOf returns the JSON Schema type of a value.
func typeOf(v value) string {
	switch {
	case v.IsString():
		return "string"
	case v.IsObject():
		return "object"
	case v.IsArray():
		return "array"
	case isBoolean(v):
		return "boolean"
	case v.Raw() == "null":
		return "null"
	}
	return "number"
}

// distinct returns a list without its repeats, in order.
func distinct[T comparable](list []T) []T {
	var kept []T
	seen := map[T]bool{}
	for _, element := range list {
		if !seen[element] {
			kept = append(kept, element)
		}
		seen[element] = true
	}
	return kept
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = responses.Quote(text)
	}
	return responses.Array(quoted...)
}

// texts returns the strings in an array.
func texts(list value) []string {
	var found []string
	for element := range list.All() {
		if list.IsArray() && element.IsString() {
			found = append(found, element.Str())
		}
	}
	return found
}
