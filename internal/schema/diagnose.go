package schema

import (
	"regexp"
	"slices"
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
