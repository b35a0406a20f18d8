package schema

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// Limits on the notes that stand in for dropped keywords, in bytes.
const (
	maxNote        = 400
	maxDescription = 1024 // Azure's limit on a description
)

// edit applies a fix to one node. It returns the node itself if the fix does not apply.
func (f Fix) edit(node value, at place) value {
	if !node.IsObject() {
		if f.Op == opBoolean && isBoolean(node) && !takesBoolean(at.keyword) {
			return parse("{}")
		}
		if f.Op == opDropMalformed && !isBoolean(node) && at.keyword != "dependencies" {
			return parse("{}")
		}
		return node
	}
	if f.Only == atRoot && !at.root {
		return node
	}
	if f.Only == ifNotObject && (at.root || node.Get("type").Str() == "object") {
		return node
	}
	switch f.Op {
	case opDrop:
		return f.dropKeyword(node)
	case opDropMalformed:
		return dropMalformed(node)
	case opAddItems:
		return fill(node, "array", "items")
	case opAddProperties:
		return fill(node, "object", "properties")
	case opAddType:
		return addType(node, at)
	case opRootType, opRootUnion:
		return f.editRoot(node, at)
	case opAnyOf:
		return oneOfToAnyOf(node)
	case opEnum:
		return constToEnum(node)
	case opSplitTypes:
		return splitTypes(node)
	case opMoveType:
		if f.Only == ifSiblings {
			return isolateUnion(moveType(node, at), at)
		}
		return moveType(node, at)
	case opTuple:
		return flattenTuple(node)
	case opRequired:
		return trimRequired(node, f.Only)
	case opLimitDepth:
		return prune(node, at, f.Limit)
	}
	return node
}

// takesBoolean reports whether providers expect true or false under a keyword.
func takesBoolean(keyword string) bool {
	return strings.HasPrefix(keyword, "additional")
}

func (f Fix) dropKeyword(node value) value {
	keyword := node.Get(f.Keyword)
	if !keyword.Exists() || !f.covers(keyword) {
		return node
	}
	if f.Keyword == "nullable" && keyword.IsTrue() && node.Get("type").IsString() && !hasType(node, "null") {
		node = with(node, "type", responses.Array(node.Get("type").Raw(), `"null"`))
	}
	return remove(node, f.Keyword)
}

// covers reports whether a keyword's value meets the fix's conditions.
func (f Fix) covers(keyword value) bool {
	if f.Limit > 0 && max(keyword.Int(), count(keyword), keyword.TextSize()) <= f.Limit {
		return false
	}
	switch {
	case f.Only == "" || f.Only == ifNotObject:
		return true
	case f.Keyword == "format":
		return formatName(keyword.Str()) == f.Only
	case f.Keyword == "pattern":
		return usesFeature(keyword.Str(), f.Only)
	case f.Only == ifEmpty:
		return keyword.IsEmpty() || keyword.IsArray() && some(keyword, func(v value) bool { return v.Raw() == `""` })
	case f.Only == ifNotStrings:
		return some(keyword, func(v value) bool { return !v.IsString() })
	case f.Only == ifNotFalse:
		return !keyword.IsFalse()
	}
	return f.Only == ifBoolean && isBoolean(keyword)
}

// remove drops a keyword and its dependents, and tells the model what it said.
func remove(node value, name string) value {
	keyword := node.Get(name)
	if !keyword.Exists() {
		return node
	}
	node = without(node, append(dependents(node, name), name)...)
	isHint := name == "default" || asserts(name) && kindOf(name) < oneSchema && name[0] != '$'
	if !isHint || name == "nullable" || keyword.IsEmpty() || isMalformed(keyword) {
		return node
	}
	if keyword.IsString() {
		return note(node, "("+name+": "+keyword.Str()+")")
	}
	return note(node, "("+name+": "+keyword.Raw()+")")
}

// note adds text to a description, if there is room. Beside a reference it adds
// nothing, since OpenAI rejects a description there.
func note(node value, text string) value {
	description := node.Get("description").Str()
	if len(text) > maxNote || len(description)+len(text) >= maxDescription || has(node, "$ref") {
		return node
	}
	if description != "" {
		text = description + " " + text
	}
	return with(node, "description", responses.Quote(text))
}

func dropMalformed(node value) value {
	var names []string
	for keyword := range node.All() {
		if !isMalformed(keyword) {
			continue
		}
		names = append(names, keyword.Key())
		if !keyword.IsEmpty() {
			names = append(names, dependents(node, keyword.Key())...)
		}
	}
	return without(node, distinct(names)...)
}

// fill gives a node of one type an empty object for a keyword that it lacks.
func fill(node value, typeName, keyword string) value {
	if !hasType(node, typeName) || has(node, keyword) && node.Get(keyword).Raw() != "null" {
		return node
	}
	return with(node, keyword, "{}")
}

func trimRequired(node value, only string) value {
	required := node.Get("required")
	if !required.IsArray() {
		return node
	}
	names := distinct(texts(required))
	if only != ifRepeated {
		defined := map[string]bool{}
		for property := range node.Get("properties").All() {
			defined[property.Key()] = true
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !defined[name] })
	}
	if len(names) == count(required) {
		return node
	}
	if len(names) == 0 {
		return without(node, "required")
	}
	return with(node, "required", quoteAll(names))
}

// prune leaves a node at the last allowed level with no structure below it.
func prune(node value, at place, levels int) value {
	if at.level+1 < max(levels, 2) {
		return node
	}
	isStructure := func(keyword value) bool {
		return descends(keyword.Key()) && !keyword.IsEmpty() && !isBoolean(keyword)
	}
	if !some(node, isStructure) {
		return node
	}
	var names []string
	for property := range node.Get("properties").All() {
		names = append(names, property.Key())
	}
	node = without(node, slices.Concat(structureOf("array"), structureOf("object"), dependents(node, "contains"))...)
	if names != nil {
		node = note(node, "(properties: "+strings.Join(names, ", ")+")")
	}
	return fill(node, "array", "items")
}
