package schema

import (
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection/schemafault"
)

// namedKeywords returns the fixes for the keywords that the fault names or points at.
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
	for _, name := range c.Names {
		if !present[name] && kindOf(camelCase(name)) != unknown {
			name = camelCase(name)
		}
		isKeyword := kindOf(name) != unknown || present[name] && len(name) <= maxKeyword
		if isKeyword {
			names = append(names, strings.Clone(name))
		}
	}
	for _, at := range c.locations {
		if names == nil && kindOf(at.keyword) != unknown {
			names = append(names, strings.Clone(at.keyword))
		}
	}
	if c.AboutConditional {
		names = append(names, "if")
	}
	if c.AboutPattern && !slices.Contains(names, "format") {
		names = append(names, "pattern")
	}
	var fixes []Fix
	for _, name := range distinct(names) {
		fixes = append(fixes, c.fixesFor(name)...)
	}
	return fixes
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
		if c.Mentions("number") {
			return c.firstAtLocation(drop(keyword, ifBoolean), drop(keyword, ""))
		}
	case "additionalProperties":
		if c.Mentions("false") || c.Mentions("true") {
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
	namesFormat := c.HasWord(func(word string) bool { return formatName(word) != ifCustom && word != "path" })
	if c.WholeKeyword && !namesFormat {
		return []Fix{drop("format", "")}
	}
	var fixes []Fix
	isRefused := func(format string) bool {
		return c.HasWord(func(word string) bool { return word == format }) != c.ListsAllowed
	}
	for _, format := range c.blamed("format", isRefused) {
		fixes = append(fixes, drop("format", formatName(format)))
	}
	if fixes == nil {
		return []Fix{drop("format", "")}
	}
	return fixes
}

func (c complaint) patternFixes() []Fix {
	patterns := c.blamed("pattern", func(text string) bool { return len(text) > 2 && c.Quotes(text) })
	if c.WholeKeyword {
		return []Fix{drop("pattern", "")}
	}
	// The features are listed from the least to the most widely supported.
	for _, feature := range patternFeatures {
		fixes := []Fix{drop("pattern", string(feature.name))}
		used := slices.ContainsFunc(patterns, feature.used.MatchString)
		if patterns == nil {
			used = effective(fixes, c.schemas) != nil
		}
		if used && feature.name != schemafault.Unanchored {
			return fixes
		}
	}
	return []Fix{drop("pattern", "")}
}
