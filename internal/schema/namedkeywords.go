package schema

import (
	"slices"
	"strings"
)

// namedKeywords returns the fixes for the keywords that the message names or points at.
func (c complaint) namedKeywords() []Fix {
	present := map[string]bool{}
	for _, schema := range c.schemas {
		visit(schema, func(node value) {
			for keyword := range node.All() {
				present[keyword.Key()] = true
			}
		})
	}
	var names []string
	for _, match := range word.FindAllStringSubmatch(dumpedKey.ReplaceAllString(c.prose, " "), -1) {
		name := match[2]
		quoted := match[1] != "" && match[3] != ""
		if !present[name] && kindOf(camelCase(name)) != unknown {
			name = camelCase(name)
		}
		isKeyword := kindOf(name) != unknown || present[name] && len(name) <= maxKeyword
		if isKeyword && (quoted || !c.isOrdinaryWord(name)) {
			names = append(names, strings.Clone(name))
		}
	}
	for _, at := range c.locations {
		if names == nil && kindOf(at.keyword) != unknown {
			names = append(names, strings.Clone(at.keyword))
		}
	}
	if strings.Contains(c.message, "if/then") {
		names = append(names, "if")
	}
	if aboutPattern.MatchString(c.plain) && !slices.Contains(names, "format") {
		names = append(names, "pattern")
	}
	var fixes []Fix
	for _, name := range distinct(names) {
		fixes = append(fixes, c.fixesFor(name)...)
	}
	return fixes
}

// isOrdinaryWord reports whether a keyword's name, with no quotes, is likely just English.
func (c complaint) isOrdinaryWord(name string) bool {
	english := []string{"not", "if", "then", "else", "contains", "title", "description", "example", "deprecated",
		"type", "items", "properties", "required", "name", "strict", "schema", "parameters", "id", "error", "message"}
	if !slices.Contains(english, name) {
		return false
	}
	introduced := []string{"keyword " + name + " ", "keyword: " + name, name + " keyword", "fields: " + name}
	return !slices.ContainsFunc(introduced, func(phrase string) bool { return strings.Contains(c.plain, phrase) })
}

// fixesFor returns the mildest fixes that answer a complaint about a keyword.
func (c complaint) fixesFor(keyword string) []Fix {
	switch keyword {
	case "type":
		return c.firstAtLocation(Fix{Op: opDropMalformed}, Fix{Op: opSplitTypes})
	case "items":
		return c.firstAtLocation(Fix{Op: opTuple}, Fix{Op: opBoolean}, Fix{Op: opDropMalformed})
	case "properties":
		return c.firstAtLocation(Fix{Op: opDropMalformed}, Fix{Op: opBoolean})
	case "required":
		return c.firstAtLocation(Fix{Op: opDropMalformed}, Fix{Op: opRequired}, drop("required", ifEmpty))
	case "description":
		return c.firstAtLocation(Fix{Op: opDropMalformed})
	case "enum":
		return c.firstAtLocation(drop("enum", ifEmpty), drop("enum", ifNotStrings), drop("enum", ""))
	case "exclusiveMinimum", "exclusiveMaximum":
		if strings.Contains(c.plain, "number") {
			return c.firstAtLocation(drop(keyword, ifBoolean), drop(keyword, ""))
		}
	case "additionalProperties":
		if strings.Contains(c.plain, "false") || strings.Contains(c.plain, "true") {
			return c.firstAtLocation(drop(keyword, ifNotFalse), drop(keyword, ""))
		}
	case "const":
		return []Fix{{Op: opEnum}}
	case "oneOf":
		return []Fix{{Op: opAnyOf}}
	case "prefixItems":
		return []Fix{{Op: opTuple}}
	case "$ref", "$defs", "definitions":
		return []Fix{inline("")}
	case "format":
		return c.formatFixes()
	case "pattern":
		return c.patternFixes()
	}
	return []Fix{drop(keyword, "")}
}

func (c complaint) firstAtLocation(fixes ...Fix) []Fix {
	for _, fix := range fixes {
		if effective([]Fix{fix}, c.suspectNodes()) != nil {
			return []Fix{fix}
		}
	}
	return nil
}

// suspectNodes returns the nodes that the rejection points at, or else every schema.
func (c complaint) suspectNodes() []value {
	if c.locations == nil {
		return c.schemas
	}
	var nodes []value
	for _, at := range c.locations {
		nodes = append(nodes, at.node)
	}
	return nodes
}

// blamed returns a keyword's values where the rejection points, or else those
// for which isQuoted holds.
func (c complaint) blamed(keyword string, isQuoted func(text string) bool) []string {
	var found []string
	for _, at := range c.locations {
		if at.node.Get(keyword).IsString() {
			found = append(found, at.node.Get(keyword).Str())
		}
	}
	if found != nil {
		return found
	}
	for _, schema := range c.schemas {
		visit(schema, func(node value) {
			text := node.Get(keyword).Str()
			if text != "" && isQuoted(text) {
				found = append(found, text)
			}
		})
	}
	return found
}

func (c complaint) formatFixes() []Fix {
	// "Only date-time is supported" lists the formats that may stay.
	listsAllowed := strings.Contains(c.plain, "only ")
	words := pathStep.FindAllString(c.prose, -1)
	namesFormat := slices.ContainsFunc(words, func(w string) bool { return formatName(w) != ifCustom && w != "path" })
	if c.rejectsKeyword() && !namesFormat {
		return []Fix{drop("format", "")}
	}
	var fixes []Fix
	for _, format := range c.blamed("format", func(text string) bool { return slices.Contains(words, text) != listsAllowed }) {
		fixes = append(fixes, drop("format", formatName(format)))
	}
	if fixes == nil {
		return []Fix{drop("format", "")}
	}
	return fixes
}

func (c complaint) patternFixes() []Fix {
	patterns := c.blamed("pattern", func(text string) bool {
		return len(text) > 2 && (strings.Contains(c.message, text) || strings.Contains(c.message, strings.ReplaceAll(text, `\`, `\\`)))
	})
	if c.rejectsKeyword() {
		return []Fix{drop("pattern", "")}
	}
	// The features are listed from the least to the most widely supported.
	for _, feature := range patternFeatures {
		fix := drop("pattern", feature.name)
		if slices.ContainsFunc(patterns, feature.used.MatchString) && feature.name != "unanchored" {
			return []Fix{fix}
		}
		if patterns == nil && feature.name != "unanchored" && effective([]Fix{fix}, c.schemas) != nil {
			return []Fix{fix}
		}
	}
	return []Fix{drop("pattern", "")}
}

// rejectsKeyword reports whether the complaint is about a keyword whatever its value.
func (c complaint) rejectsKeyword() bool {
	return wholeKeyword.MatchString(c.plain)
}
