package schema

import "regexp"

// A wording is a complaint that describes a fault rather than naming a keyword to drop.
type wording struct {
	says  *regexp.Regexp // matches the message in lower case, without its quotes and paths
	fixes []Fix
}

func says(pattern string, fixes ...Fix) wording {
	return wording{regexp.MustCompile(pattern), fixes}
}

func strictRule(keyword string) Fix {
	return Fix{Op: opNonStrict, Keyword: keyword}
}

func inline(only string) Fix {
	return Fix{Op: opInline, Only: only}
}

const lacks = `(missing|without|lacks?|must (have|define|specify|include|contain)|requires?|needs?|has no)( an?| the| required| field| key| keyword|:)* `

const isAbsent = `( key| field| keyword| property)?:? (is |are )?(missing|required|not defined|must be (defined|specified|provided|present)|field required)`

// wordings are tried in order, and the first that has a fix to offer wins.
var wordings = []wording{
	says(`type should be defined in anyof`, Fix{Op: opMoveType}, Fix{Op: opRootUnion}),
	says(`alongside any_?of|any_?of.{0,30}only field`, Fix{Op: opMoveType, Only: ifSiblings}, Fix{Op: opRootUnion}),
	says(`(properties|required):? only allowed for object`, drop("properties", ifNotObject), drop("required", ifNotObject)),
	says(`could not understand the instance|unrecognized schema: \{(description|title|default|\})`, Fix{Op: opAddType}),
	says(`(oneof|anyof|allof|union).*(top.level|\broot\b)|(top.level|\broot\b).*(oneof|anyof|allof|union)`,
		Fix{Op: opRootUnion}, Fix{Op: opRootType}),
	says(`additionalproperties.{0,50}((be|to) false|must be set)|additionalproperties: ?false.{0,20}(requir|must)|`+lacks+`additionalproperties`,
		strictRule("additionalProperties")),
	says(`required.{0,80}(every|all) (key|propert|field)|(every|all) (key|propert|field).{0,60}required|must be listed in required|required properties must match`,
		strictRule("required")),
	says(`must have a type key`, strictRule("type")),
	says(lacks+`items|\bitems`+isAbsent, AddItems()),
	says(lacks+`properties|\bproperties`+isAbsent, Fix{Op: opAddProperties}),
	says(`properties:? should be non-empty`, drop("properties", ifEmpty)),
	says(`(be|have|expected|of)( an?| of)? (json schema of )?type:? object|(root|top.level|parameters|input_schema|type).{0,40}(must|should) be (of type |an? )?object|type object is required`,
		Fix{Op: opRootType}),
	says(lacks+`type\b|\btype`+isAbsent+`|specify the schema type`, Fix{Op: opRootType}, Fix{Op: opAddType}),
	says(`recursi|circular|cycl(e|ic)|self.referen|ref loop`, Fix{Op: opCutCycles}),
	says(`\$ref.{0,40}(cannot have|sibling|alongside|other (keywords|fields))|(sibling|alongside|conflicting keywords).{0,40}\$ref`,
		inline(ifSiblings)),
	says(`(ref|refs|references?) (must start|can only point)`, inline(ifOutsideDefs)),
	says(`(resolv|dangling|unknown|undefined|invalid).{0,30}(\bref\b|reference)|(\bref\b|reference|pointer|definition).{0,80}(not (be )?(found|defined|resolved|exist)|nowhere)`,
		inline(ifDangling)),
	says(`non-unique|required.{0,60}(duplicate|unique|repeat)|(duplicate|repeat).{0,60}required`, Fix{Op: opRequired, Only: ifRepeated}),
	says(`required.{0,80}(not (defined|found|present|in|exist)|undefined|unknown)|extra required|property is not defined|requires unspecified`,
		Fix{Op: opRequired}),
	says(`enum.{0,60}(empty|at least one)|empty.{0,20}enum|\[\] (is too short|should be non-empty)`, drop("enum", ifEmpty)),
	says(`enum.{0,80}string|string.{0,40}enum`, drop("enum", ifNotStrings)),
	says(`tuple|\] is not of type object|items.{0,40}(must be an? (object|schema)|cannot start list|got array)`, Fix{Op: opTuple}),
	says(`type.{0,60}(cannot start list|(must|should) be a (single|string)|unmarshal array)|unmarshal array.*type|(type (array|list)|(list|array) of types|multiple types|union type)s?.{0,30}(not|unsupp)|\] is not of type string`,
		Fix{Op: opSplitTypes}),
	says(`boolean (sub)?schema|schema:? (true|false)|schema.{0,60}must be an object|unmarshal bool|(true|false) is not of type object`, Fix{Op: opBoolean}),
	says(`is not of type|not valid under any|(null|none).{0,30}(not|invalid)|(got|not be|found) (null|none)|(invalid|unknown|unrecognized) type\b`,
		Fix{Op: opDropMalformed}),
	says(`number of repetitions|repetition.{0,30}(exceed|large)`, hugeBounds...),
}

// hugeBounds are the bounds that llama.cpp cannot unroll into a grammar.
var hugeBounds = []Fix{
	{Op: opDrop, Keyword: "maxLength", Limit: 1000}, {Op: opDrop, Keyword: "minLength", Limit: 1000},
	{Op: opDrop, Keyword: "maxItems", Limit: 1000}, {Op: opDrop, Keyword: "minItems", Limit: 1000},
}

// suspects returns the fixes for a complaint that names nothing, in groups:
// what is invalid or widely refused, then what few providers implement, then
// what only the strictest refuse.
func suspects(message string) [][]Fix {
	invalid := []Fix{
		{Op: opDropMalformed}, {Op: opRootType}, {Op: opRootUnion}, AddItems(), {Op: opRequired, Only: ifRepeated},
		drop("enum", ifEmpty), inline(ifDangling), {Op: opCutCycles}, {Op: opTuple}, {Op: opBoolean},
		drop("pattern", "lookaround"), drop("pattern", "backreference"), drop("pattern", "unicode_class"),
		drop("pattern", "control_escape"),
	}
	rare := dropAll("not", "if", "propertyNames", "patternProperties", "dependencies", "dependentSchemas",
		"dependentRequired", "unevaluatedProperties", "unevaluatedItems", "contains", "uniqueItems", "multipleOf",
		"minProperties", "maxProperties")
	common := append(dropAll("pattern", "format", "$schema", "default", "examples", "exclusiveMinimum",
		"exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems"),
		Fix{Op: opAnyOf}, Fix{Op: opEnum}, Fix{Op: opSplitTypes}, Fix{Op: opRequired}, inline(""))
	if aboutGrammar.MatchString(message) {
		grammar := append(dropAll("pattern", "format"), hugeBounds...)
		return [][]Fix{append(append(invalid, rare...), grammar...), common}
	}
	return [][]Fix{append(invalid, rare...), common}
}

func dropAll(keywords ...string) []Fix {
	fixes := make([]Fix, len(keywords))
	for i, keyword := range keywords {
		fixes[i] = drop(keyword, "")
	}
	return fixes
}
