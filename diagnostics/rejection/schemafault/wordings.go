package schemafault

import (
	"regexp"
	"strings"
)

// A Problem is a fault that a message describes, rather than naming a keyword to drop.
type Problem int

// The problems, in the order in which they are tried.
const (
	TypeBesideUnion Problem = iota
	UnionNotAlone
	ObjectKeywordsElsewhere
	Untyped
	UnionAtRoot
	NotClosed
	NotAllRequired
	NoTypeKey
	NoItems
	NoProperties
	EmptyProperties
	RootNotObject
	NoType
	Recursion
	RefSiblings
	RefOutsideDefs
	DanglingRef
	RepeatedRequired
	UndefinedRequired
	EmptyEnum
	EnumNotStrings
	Tuple
	TypeList
	BooleanSchema
	Malformed
	HugeRepetition
)

const lacks = `(missing|without|lacks?|must (have|define|specify|include|contain)|requires?|needs?|has no)( an?| the| required| field| key| keyword|:)* `

const isAbsent = `( key| field| keyword| property)?:? (is |are )?(missing|required|not defined|must be (defined|specified|provided|present)|field required)`

// problemWordings match a message in lower case, without its quotes and paths.
var problemWordings = [...]*regexp.Regexp{
	TypeBesideUnion:         regexp.MustCompile(`type should be defined in anyof`),
	UnionNotAlone:           regexp.MustCompile(`alongside any_?of|any_?of.{0,30}only field`),
	ObjectKeywordsElsewhere: regexp.MustCompile(`(properties|required):? only allowed for object`),
	Untyped:                 regexp.MustCompile(`could not understand the instance|unrecognized schema: \{(description|title|default|\})`),
	UnionAtRoot:             regexp.MustCompile(`(oneof|anyof|allof|union).*(top.level|\broot\b)|(top.level|\broot\b).*(oneof|anyof|allof|union)`),
	NotClosed:               regexp.MustCompile(`additionalproperties.{0,50}((be|to) false|must be set)|additionalproperties: ?false.{0,20}(requir|must)|` + lacks + `additionalproperties`),
	NotAllRequired:          regexp.MustCompile(`required.{0,80}(every|all) (key|propert|field)|(every|all) (key|propert|field).{0,60}required|must be listed in required|required properties must match`),
	NoTypeKey:               regexp.MustCompile(`must have a type key`),
	NoItems:                 regexp.MustCompile(lacks + `items|\bitems` + isAbsent),
	NoProperties:            regexp.MustCompile(lacks + `properties|\bproperties` + isAbsent),
	EmptyProperties:         regexp.MustCompile(`properties:? should be non-empty`),
	RootNotObject:           regexp.MustCompile(`(be|have|expected|of)( an?| of)? (json schema of )?type:? object|(root|top.level|parameters|input_schema|type).{0,40}(must|should) be (of type |an? )?object|type object is required`),
	NoType:                  regexp.MustCompile(lacks + `type\b|\btype` + isAbsent + `|specify the schema type`),
	Recursion:               regexp.MustCompile(`recursi|circular|cycl(e|ic)|self.referen|ref loop`),
	RefSiblings:             regexp.MustCompile(`\$ref.{0,40}(cannot have|sibling|alongside|other (keywords|fields))|(sibling|alongside|conflicting keywords).{0,40}\$ref`),
	RefOutsideDefs:          regexp.MustCompile(`(ref|refs|references?) (must start|can only point)`),
	DanglingRef:             regexp.MustCompile(`(resolv|dangling|unknown|undefined|invalid).{0,30}(\bref\b|reference)|(\bref\b|reference|pointer|definition).{0,80}(not (be )?(found|defined|resolved|exist)|nowhere)`),
	RepeatedRequired:        regexp.MustCompile(`non-unique|required.{0,60}(duplicate|unique|repeat)|(duplicate|repeat).{0,60}required`),
	UndefinedRequired:       regexp.MustCompile(`required.{0,80}(not (defined|found|present|in|exist)|undefined|unknown)|extra required|property is not defined|requires unspecified`),
	EmptyEnum:               regexp.MustCompile(`enum.{0,60}(empty|at least one)|empty.{0,20}enum|\[\] (is too short|should be non-empty)`),
	EnumNotStrings:          regexp.MustCompile(`enum.{0,80}string|string.{0,40}enum`),
	Tuple:                   regexp.MustCompile(`tuple|\] is not of type object|items.{0,40}(must be an? (object|schema)|cannot start list|got array)`),
	TypeList:                regexp.MustCompile(`type.{0,60}(cannot start list|(must|should) be a (single|string)|unmarshal array)|unmarshal array.*type|(type (array|list)|(list|array) of types|multiple types|union type)s?.{0,30}(not|unsupp)|\] is not of type string`),
	BooleanSchema:           regexp.MustCompile(`boolean (sub)?schema|schema:? (true|false)|schema.{0,60}must be an object|unmarshal bool|(true|false) is not of type object`),
	Malformed:               regexp.MustCompile(`is not of type|not valid under any|(null|none).{0,30}(not|invalid)|(got|not be|found) (null|none)|(invalid|unknown|unrecognized) type\b`),
	HugeRepetition:          regexp.MustCompile(`number of repetitions|repetition.{0,30}(exceed|large)`),
}

// A Feature is a part of regular expressions that some engines lack. Lessons store these values.
type Feature string

// The features.
const (
	Lookaround     Feature = "lookaround"
	Backreference  Feature = "backreference"
	UnicodeClass   Feature = "unicode_class"
	NamedGroup     Feature = "named_group"
	WordBoundary   Feature = "word_boundary"
	ControlEscape  Feature = "control_escape"
	ShorthandClass Feature = "shorthand_class"
	Unanchored     Feature = "unanchored"
)

var featureWordings = []struct {
	feature Feature
	wording *regexp.Regexp
}{
	{Lookaround, regexp.MustCompile(`look.?(around|ahead|behind)|perl syntax`)},
	{Backreference, regexp.MustCompile(`back.?ref`)},
	{UnicodeClass, regexp.MustCompile(`unicode (propert|class|categor)|property escape|escape.{0,12}\\p`)},
	{NamedGroup, regexp.MustCompile(`named (captur|group)`)},
	{WordBoundary, regexp.MustCompile(`word.boundar`)},
	{ControlEscape, regexp.MustCompile(`octal|control escape`)},
	{ShorthandClass, regexp.MustCompile(`unknown escape|shorthand`)},
	{Unanchored, regexp.MustCompile(`must start with .?\^|anchored`)},
}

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
