package schema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection/schemafault"
)

// A kind says what a keyword's value must be.
type kind int

const (
	unknown kind = iota
	anyValue
	textValue
	numberValue
	booleanValue
	listValue
	objectValue
	oneSchema
	schemaList
	schemaMap
)

func kindOf(keyword string) kind {
	switch keyword {
	case "const", "default", "example", "type":
		return anyValue
	case "$schema", "$id", "$ref", "$anchor", "$dynamicRef", "$dynamicAnchor", "$comment", "title", "description",
		"pattern", "format", "contentEncoding", "contentMediaType":
		return textValue
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
		"minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties":
		return numberValue
	case "uniqueItems", "nullable", "deprecated", "readOnly", "writeOnly":
		return booleanValue
	case "enum", "required", "examples":
		return listValue
	case "dependentRequired", "discriminator":
		return objectValue
	case "items", "additionalItems", "additionalProperties", "unevaluatedItems", "unevaluatedProperties",
		"propertyNames", "contains", "not", "if", "then", "else":
		return oneSchema
	case "anyOf", "oneOf", "allOf", "prefixItems":
		return schemaList
	case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
		return schemaMap
	}
	return unknown
}

// asserts reports whether a keyword can make an instance invalid.
func asserts(keyword string) bool {
	switch keyword {
	case "default", "example", "examples", "title", "description", "$comment", "$schema", "$id", "$anchor",
		"$dynamicAnchor", "$defs", "definitions", "deprecated", "readOnly", "writeOnly", "discriminator":
		return false
	}
	return kindOf(keyword) != unknown
}

// dependents lists the keywords that must go when one goes, since without it
// they would mean nothing or would reject more.
func dependents(node value, keyword string) []string {
	switch keyword {
	case "properties", "patternProperties":
		return []string{"additionalProperties"}
	case "prefixItems":
		return []string{"items"}
	case "items":
		return []string{"additionalItems"}
	case "if", "then", "else":
		return []string{"if", "then", "else"}
	case "contains", "minContains":
		return []string{"contains", "minContains", "maxContains"}
	}
	if keyword == "minimum" && isBoolean(node.Get("exclusiveMinimum")) {
		return []string{"exclusiveMinimum"}
	}
	if keyword == "maximum" && isBoolean(node.Get("exclusiveMaximum")) {
		return []string{"exclusiveMaximum"}
	}
	return nil
}

// isMalformed reports whether a keyword has a value that its specification forbids.
func isMalformed(keyword value) bool {
	switch keyword.Key() {
	case "type":
		if keyword.IsArray() {
			return keyword.IsEmpty() || some(keyword, func(name value) bool { return !isTypeName(name.Str()) })
		}
		return !isTypeName(keyword.Str())
	case "items":
		return !isSchema(keyword) && !keyword.IsArray()
	}
	switch kindOf(keyword.Key()) {
	case textValue:
		return !keyword.IsString()
	case numberValue:
		return typeOf(keyword) != "number"
	case booleanValue:
		return !isBoolean(keyword)
	case listValue:
		return !keyword.IsArray()
	case objectValue, schemaMap:
		return !keyword.IsObject()
	case oneSchema:
		return !isSchema(keyword)
	case schemaList:
		return !keyword.IsArray() || keyword.IsEmpty()
	default:
		return false
	}
}

func isSchema(v value) bool {
	return v.IsObject() || isBoolean(v)
}

func isTypeName(name string) bool {
	return slices.Contains([]string{"string", "number", "integer", "boolean", "object", "array", "null"}, name)
}

// hasType reports whether a node names a type, alone or in a list.
func hasType(node value, name string) bool {
	types := node.Get("type")
	return types.Str() == name || some(types, func(t value) bool { return t.Str() == name })
}

var knownFormats = strings.Fields(`date-time date time duration email idn-email hostname idn-hostname ipv4 ipv6
	uri uri-reference iri iri-reference uri-template url uuid json-pointer relative-json-pointer regex
	int32 int64 uint uint8 uint16 uint32 uint64 float double byte binary base64 password path`)

// formatName returns what a Fix calls a format.
func formatName(format string) string {
	i := slices.Index(knownFormats, format)
	if i < 0 {
		return ifCustom
	}
	return knownFormats[i]
}

// A patternFeature is a part of regular expressions that some engines lack.
type patternFeature struct {
	name schemafault.Feature
	used *regexp.Regexp // matches a pattern that has it
}

var patternFeatures = []patternFeature{
	{schemafault.Lookaround, unescaped(`\(\?<?[=!]`)},
	{schemafault.Backreference, unescaped(`\\([1-9]|k<)`)},
	{schemafault.UnicodeClass, unescaped(`\\[pP]`)},
	{schemafault.NamedGroup, unescaped(`\(\?P?<\w`)},
	{schemafault.WordBoundary, unescaped(`\\[bB]`)},
	{schemafault.ControlEscape, unescaped(`\\[0c]`)},
	{schemafault.ShorthandClass, unescaped(`\\[dDwWsS]`)},
	{schemafault.Unanchored, regexp.MustCompile(`^[^^]|[^$]$|^$`)},
}

func unescaped(syntax string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[^\\])(\\\\)*` + syntax)
}

func usesFeature(pattern, name string) bool {
	return slices.ContainsFunc(patternFeatures, func(f patternFeature) bool {
		return string(f.name) == name && f.used.MatchString(pattern)
	})
}
