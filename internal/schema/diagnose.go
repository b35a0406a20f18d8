package schema

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// These match a message in lower case.
var (
	aboutSchema  = regexp.MustCompile(`schema|grammar|function_?declarations|(tool|function)\S*[. ]parameters?\b|parameters[.\[/]|^parameters |\$ref|\$defs|regex|for .\w+. type, |properties[./\[]|\btool.*keyword|keyword.*\btool`)
	aboutOther   = regexp.MustCompile(`^(text|input|messages)[.\[ ]|response_format|response_?schema|text\.format|output_(format|config)|tool call validation|did not match schema|failed_generation`)
	blamesSchema = regexp.MustCompile(`schema|grammar|(tool|function)\S*[. ]parameters\b|^parameters `)
	aboutGrammar = regexp.MustCompile(`grammar|conversion failed|guidance|outlines`)
	aboutPattern = regexp.MustCompile(`regex|regular expression|\bpattern\b`)
	wholeKeyword = regexp.MustCompile(`unknown name|keyword|schema fields|(pattern|format) is not (permitted|allowed|supported)|extra inputs`)
	tooDeep      = regexp.MustCompile(`too deep|levels of nesting|(nesting|depth).{0,40}(exceed|limit|max)|(exceed|max).{0,40}(nesting|depth)`)
	tooLarge     = regexp.MustCompile(`too (large|big|complex|long|many)|(size|length|parameters|properties).{0,40}exceed|exceeds? .{0,30}(size|limit|length)|at most \d+ (enum|propert|char)`)
	statedLimit  = regexp.MustCompile(`(?:limit|maximum|max|at most|up to|more than|exceeds)\D{0,30}(\d{1,9})`)
)

// These match a message as it was written.
var (
	toolName    = regexp.MustCompile("(?i)\\b(function|tool|property|parameter) ['\"`][^'\"`]*['\"`]:")
	alternative = regexp.MustCompile(`(?i)([.;,(] ?)(supported|allowed|valid|permitted) \w+( are|:| include).*|\buse \S+ instead`)
	dumpedKey   = regexp.MustCompile(`[{,]\s*['"][\w$-]+['"]\s*:`)
	word        = regexp.MustCompile("(['\"`]?)([$A-Za-z_][\\w$-]*)(['\"`]?)")
	unquote     = strings.NewReplacer(`'`, "", `"`, "", "`", "")
	unescape    = strings.NewReplacer(`\\\"`, `"`, `\"`, `"`, `\'`, `'`, `\u003c`, "<", `\u003e`, ">", `\u0027`, "'", "\n", " ")
)

const (
	maxKeyword = 40 // bytes in the name of a keyword that a Fix may hold
	maxFaults  = 16 // different lines of a list of faults that are read
)

// Diagnose returns the fixes that a rejection calls for and that change at least
// one of the schemas, or its need to be non-strict. It returns nil if the
// rejection is not about a tool's schema. It reads a message's first 8 KiB.
func Diagnose(param, message string, schemas []responses.Value) []Fix {
	if len(message) > maxMessage {
		// Half a line could read as a complaint that names nothing.
		message = message[:maxMessage]
		end := max(strings.LastIndex(message, "\n"), strings.LastIndex(message, `\n`))
		if end > maxMessage/2 {
			message = message[:end]
		}
	}
	param = param[:min(len(param), maxMessage)]
	if strings.Count(message, "function_declarations") < 2 {
		return diagnoseOne(param, message, schemas)
	}
	// Gemini lists every fault, one to a line, and most lines differ only in their path.
	var fixes []Fix
	read := map[string]bool{}
	for line := range strings.Lines(strings.ReplaceAll(message, `\n`, "\n")) {
		fault := withoutPaths(line)
		if !read[fault] && len(read) < maxFaults {
			read[fault] = true
			fixes = append(fixes, diagnoseOne(param, line, schemas)...)
		}
	}
	return distinct(fixes)
}

func diagnoseOne(param, message string, schemas []value) []Fix {
	message = unescape.Replace(message)
	whole := strings.ToLower(param + " " + message)
	if !aboutSchema.MatchString(whole) || aboutOther.MatchString(whole) {
		return nil
	}
	c := complaint{message: message}
	for _, schema := range schemas {
		if schema.IsObject() && withinLimits(schema) {
			c.schemas = append(c.schemas, schema)
		}
	}
	c.locations = locate(param+" "+message, c.schemas)
	c.prose = withoutPaths(toolName.ReplaceAllString(alternative.ReplaceAllString(message, ""), "$1:"))
	c.plain = strings.ToLower(unquote.Replace(c.prose))

	// A fault that is stated exactly, and is not in these schemas, must not cost
	// them its whole keyword.
	features := c.namedFeatures()
	if features != nil {
		return effective(features, c.schemas)
	}
	described := c.describedFault()
	fixes := effective(described, c.schemas)
	if fixes != nil || slices.ContainsFunc(described, func(f Fix) bool { return f.Op == opRootUnion || f.Op == opNonStrict }) {
		return fixes
	}
	exceeded := c.exceededLimit()
	if exceeded != nil {
		return effective(exceeded, c.schemas)
	}
	named := c.namedKeywords()
	fixes = effective(named, c.schemas)
	if fixes != nil || named != nil && c.locations == nil || !blamesSchema.MatchString(whole) {
		return fixes
	}
	return c.guess()
}

// A complaint is a rejection of some schemas, prepared for reading.
type complaint struct {
	message   string
	prose     string // the message without paths, tool names and suggestions
	plain     string // the prose in lower case, without quotes
	schemas   []value
	locations []location
}

// effective returns the fixes that do something to one of the schemas.
func effective(fixes []Fix, schemas []value) []Fix {
	var kept []Fix
	for _, fix := range distinct(fixes) {
		changes := func(schema value) bool {
			loosened, nonStrict := Loosen(schema, []Fix{fix})
			return nonStrict || loosened != schema.Raw()
		}
		if slices.ContainsFunc(schemas, changes) {
			kept = append(kept, fix)
		}
	}
	return kept
}

func (c complaint) namedFeatures() []Fix {
	var fixes []Fix
	for _, feature := range patternFeatures {
		if feature.wording.MatchString(c.plain) {
			fixes = append(fixes, drop("pattern", feature.name))
		}
	}
	return fixes
}

// describedFault returns the fixes of the first wording that matches and has an
// effect, or failing that, those of all that match.
func (c complaint) describedFault() []Fix {
	var matched []Fix
	for _, w := range wordings {
		if !w.says.MatchString(c.plain) {
			continue
		}
		fixes := w.fixes
		if fixes[0].Op == opAddProperties && strings.Contains(c.message, "context=()") {
			fixes = []Fix{{Op: opAddProperties, Only: atRoot}}
		}
		if effective(fixes, c.schemas) != nil {
			return fixes
		}
		matched = append(matched, fixes...)
	}
	return matched
}

func (c complaint) exceededLimit() []Fix {
	limit := 0
	stated := statedLimit.FindStringSubmatch(c.plain)
	if stated != nil {
		limit, _ = strconv.Atoi(stated[1]) // nine digits at most
	}
	if tooDeep.MatchString(c.plain) {
		return c.lessDepth(limit)
	}
	if !tooLarge.MatchString(c.plain) {
		return nil
	}
	if strings.Contains(c.plain, "description") && limit > 0 {
		return []Fix{{Op: opDrop, Keyword: "description", Limit: limit}}
	}
	largest, longestEnum := 0, 0
	for _, schema := range c.schemas {
		largest = max(largest, len(schema.Raw()))
		visit(schema, func(node value) { longestEnum = max(longestEnum, count(node.Get("enum"))) })
	}
	if limit == 0 || limit >= longestEnum {
		limit = max(longestEnum/2, 16)
	}
	enums := Fix{Op: opDrop, Keyword: "enum", Limit: limit}
	if strings.Contains(c.plain, "enum") {
		return []Fix{enums}
	}
	return append([]Fix{enums, {Op: opLimitSize, Limit: largest / 2}}, hugeBounds...)
}

// lessDepth returns the fixes for a schema that is too deep. Providers count
// levels in different ways, so a stated limit that changes nothing is halved.
func (c complaint) lessDepth(limit int) []Fix {
	if limit == 0 {
		limit = 5
	}
	for ; limit > 1; limit /= 2 {
		fixes := effective([]Fix{{Op: opLimitDepth, Limit: limit}}, c.schemas)
		if fixes != nil {
			return fixes
		}
	}
	return []Fix{{Op: opCutCycles}}
}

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

// guess returns the fixes for what is known to be trouble, first where the rejection points.
func (c complaint) guess() []Fix {
	for _, nodes := range [][]value{c.suspectNodes(), c.schemas} {
		for _, group := range suspects(c.plain) {
			fixes := effective(effective(group, c.schemas), nodes)
			if fixes != nil {
				return fixes
			}
		}
	}
	return nil
}
