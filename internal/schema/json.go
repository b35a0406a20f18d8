package schema

import (
	"slices"

	"github.com/turnmend/turnmend/responses"
)

type value = responses.Value

// parse indexes JSON that we made. The package's limits keep it within the parser's.
func parse(text string) value {
	parsed, _ := responses.ParseValue(text)
	return parsed
}

// rename puts a new member in the place of an old one, which the node must have.
func rename(node value, old, key, raw string) value {
	renamed := responses.NewObject()
	for m := range without(node, key).All() {
		if m.Key() == old {
			renamed.Add(key, raw)
		} else {
			renamed.Add(m.Key(), m.Raw())
		}
	}
	return renamed.Value()
}

func with(node value, key, raw string) value {
	return responses.Edit(node).Raw(key, raw).Value()
}

func without(node value, keys ...string) value {
	edited := responses.Edit(node)
	for _, key := range keys {
		edited.Delete(key)
	}
	return edited.Value()
}

// mapChildren returns the JSON of an object or array with each child passed through edit.
func mapChildren(parent value, edit func(value) string) string {
	if parent.IsArray() {
		return responses.MapArray(parent, edit)
	}
	return responses.MapObject(parent, edit)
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
