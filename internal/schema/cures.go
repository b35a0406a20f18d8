package schema

import "github.com/turnmend/turnmend/diagnostics/rejection/schemafault"

func strictRule(keyword string) Fix {
	return Fix{Op: opNonStrict, Keyword: keyword}
}

func inline(only string) Fix {
	return Fix{Op: opInline, Only: only}
}

// cures are the fixes for each problem that a rejection can describe.
var cures = map[schemafault.Problem][]Fix{
	schemafault.TypeBesideUnion:         {{Op: opMoveType}, {Op: opRootUnion}},
	schemafault.UnionNotAlone:           {{Op: opMoveType, Only: ifSiblings}, {Op: opRootUnion}},
	schemafault.ObjectKeywordsElsewhere: {drop("properties", ifNotObject), drop("required", ifNotObject)},
	schemafault.Untyped:                 {{Op: opAddType}},
	schemafault.UnionAtRoot:             {{Op: opRootUnion}, {Op: opRootType}},
	schemafault.NotClosed:               {strictRule("additionalProperties")},
	schemafault.NotAllRequired:          {strictRule("required")},
	schemafault.NoTypeKey:               {strictRule("type")},
	schemafault.NoItems:                 {AddItems()},
	schemafault.NoProperties:            {{Op: opAddProperties}},
	schemafault.EmptyProperties:         {drop("properties", ifEmpty)},
	schemafault.RootNotObject:           {{Op: opRootType}},
	schemafault.NoType:                  {{Op: opRootType}, {Op: opAddType}},
	schemafault.Recursion:               {{Op: opCutCycles}},
	schemafault.RefSiblings:             {inline(ifSiblings)},
	schemafault.RefOutsideDefs:          {inline(ifOutsideDefs)},
	schemafault.DanglingRef:             {inline(ifDangling)},
	schemafault.RepeatedRequired:        {{Op: opRequired, Only: ifRepeated}},
	schemafault.UndefinedRequired:       {{Op: opRequired}},
	schemafault.EmptyEnum:               {drop("enum", ifEmpty)},
	schemafault.EnumNotStrings:          {drop("enum", ifNotStrings)},
	schemafault.Tuple:                   {{Op: opTuple}},
	schemafault.TypeList:                {{Op: opSplitTypes}},
	schemafault.BooleanSchema:           {{Op: opBoolean}},
	schemafault.Malformed:               {{Op: opDropMalformed}},
	schemafault.HugeRepetition:          hugeBounds,
}

// hugeBounds are the bounds that llama.cpp cannot unroll into a grammar.
var hugeBounds = []Fix{
	{Op: opDrop, Keyword: "maxLength", Limit: 1000}, {Op: opDrop, Keyword: "minLength", Limit: 1000},
	{Op: opDrop, Keyword: "maxItems", Limit: 1000}, {Op: opDrop, Keyword: "minItems", Limit: 1000},
}

// suspects returns the fixes for a complaint that names nothing, in groups:
// what is invalid or widely refused, then what few providers implement, then
// what only the strictest refuse.
func suspects(inGrammar bool) [][]Fix {
	invalid := []Fix{
		{Op: opDropMalformed}, {Op: opRootType}, {Op: opRootUnion}, AddItems(), {Op: opRequired, Only: ifRepeated},
		drop("enum", ifEmpty), inline(ifDangling), {Op: opCutCycles}, {Op: opTuple}, {Op: opBoolean},
		drop("pattern", "lookaround"), drop("pattern", "backreference"), drop("pattern", "unicode_class"),
		drop("pattern", "control_escape"),
	}
	rare := dropAll("not", "if", "propertyNames", "patternProperties", "dependencies", "dependentSchemas",
		"dependentRequired", "contains", "uniqueItems", "multipleOf",
		"minProperties", "maxProperties")
	common := append(dropAll("pattern", "format", "$schema", "default", "examples", "exclusiveMinimum",
		"exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems"),
		Fix{Op: opAnyOf}, Fix{Op: opEnum}, Fix{Op: opSplitTypes}, Fix{Op: opRequired}, inline(""))
	if inGrammar {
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
