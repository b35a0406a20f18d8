package schema

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
)

var (
	scalars    = strings.Fields(`null true 0 1 2.5 "" "a" "ab"`)
	assertions = strings.Fields(`"type":"string" "type":"object" "type":"array" "type":["array","null"]
		"type":["object","number"] "const":1 "enum":["a",1,null] "pattern":"a" "minimum":1 "minLength":2 "maxItems":1
		"required":["a"] "required":["b"] "uniqueItems":true "minContains":0 "maxContains":1 "default":1
		"additionalProperties":false "items":false`)
	applicators = strings.Fields(`not if then else contains items additionalProperties anyOf oneOf oneOf allOf
		prefixItems properties properties patternProperties dependentSchemas`)
)

func member(key, raw string) string { return `"` + key + `":` + raw }

func object(members ...string) string { return "{" + strings.Join(members, ",") + "}" }

func drawSchema(t *rapid.T, depth int, refs []string) string {
	var members, keys []string
	for range rapid.IntRange(1, 3).Draw(t, "keywords") {
		next := drawKeyword(t, depth, refs)
		key, _, _ := strings.Cut(next, ":")
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
			members = append(members, next)
		}
	}
	return object(members...)
}

func drawKeyword(t *rapid.T, depth int, refs []string) string {
	choice := rapid.IntRange(0, 5).Draw(t, "choice")
	if choice == 5 && refs != nil {
		return `"$ref":"` + rapid.SampledFrom(refs).Draw(t, "ref") + `"`
	}
	if depth == 0 || choice > 2 {
		return rapid.SampledFrom(assertions).Draw(t, "assertion")
	}
	keyword := rapid.SampledFrom(applicators).Draw(t, "applicator")
	if descends(keyword) {
		refs = append(slices.Clone(refs), "#", "#/$defs/x") // a cycle must consume the instance
	}
	first := drawSchema(t, depth-1, refs)
	switch kindOf(keyword) {
	case schemaList:
		return member(keyword, "["+first+","+drawSchema(t, depth-1, refs)+"]")
	case schemaMap:
		return member(keyword, object(member(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name"), first)))
	default:
		return member(keyword, first)
	}
}

func everyFix() []Fix {
	fixes := dropAll(applicators...)
	for _, assertion := range assertions {
		fixes = append(fixes, drop(strings.Split(assertion, `"`)[1], ""))
	}
	for _, op := range []string{opDropMalformed, opAddItems, opAddProperties, opAddType, opRootType, opRootUnion, opAnyOf,
		opEnum, opSplitTypes, opMoveType, opTuple, opBoolean, opRequired, opInline, opCutCycles, opLimitDepth, opLimitSize} {
		fixes = append(fixes, Fix{Op: op})
	}
	return distinct(append(fixes, Fix{Op: opMoveType, Only: ifSiblings}, drop("properties", ifNotObject),
		inline(ifSiblings), inline(ifOutsideDefs), drop("$defs", ""), drop("enum", ifNotStrings)))
}

func decode(text string) any {
	decoded, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
	return decoded
}

func compile(t *rapid.T, text string) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	err := compiler.AddResource("urn:tool", decode(text))
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("urn:tool")
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return compiled
}

func TestValidCallsStayValid(t *testing.T) {
	calls := []any{decode(`{}`)}
	for _, v := range append(strings.Fields(`[] [1] ["a",1] [1,1,"ab"] [{"a":1}] {} {"a":1} {"b":"a"} {"a":"a","b":[]}`), scalars...) {
		calls = append(calls, decode(`{"a":`+v+`}`), decode(`{"b":`+v+`}`), decode(`{"a":`+v+`,"b":1}`))
	}
	changed, valid := 0, 0
	testenv.Property(t, func(t *rapid.T) {
		x := drawSchema(t, 1, nil)
		refs := []string{"#/$defs/x"}
		for _, keyword := range []string{"not", "oneOf", "anyOf"} {
			if has(parse(x), keyword) {
				refs = append(refs, strings.Replace("#/$defs/x/"+keyword, "Of", "Of/0", 1))
			}
		}
		root := drawSchema(t, 2, refs)
		if rapid.Bool().Draw(t, "nested") {
			root = tool(root)
		}
		schema := with(parse(root), "$defs", object(member("x", x)))
		candidates := effective(everyFix(), []value{schema})
		fixes := rapid.SliceOfN(rapid.SampledFrom(candidates), 1, 3).Draw(t, "fixes")
		loosened, _ := Loosen(schema, fixes)
		again, _ := Loosen(parse(loosened), fixes)
		if again != loosened {
			t.Fatalf("%s became %s, then %s", schema.Raw(), loosened, again)
		}
		if loosened == schema.Raw() {
			return
		}
		changed++
		before, after := compile(t, schema.Raw()), compile(t, loosened)
		for _, call := range calls {
			if before.Validate(call) != nil {
				continue
			}
			valid++
			if after.Validate(call) != nil {
				t.Fatalf("%v: %s accepts %v, but not %s", fixes, schema.Raw(), call, loosened)
			}
		}
	})
	t.Logf("%d valid calls on %d loosened schemas", valid, changed)
	if changed < 50 || valid < 10*changed {
		t.Error("too few cases to mean anything")
	}
}

func TestSchemasThatDependOnContextAreLeftAlone(t *testing.T) {
	for _, keyword := range []string{`"$anchor":"x"`, `"$dynamicAnchor":"x"`, `"$dynamicRef":"#x"`, `"unevaluatedItems":false`, `"unevaluatedProperties":false`} {
		schema := tool(`{"pattern":"a",` + keyword + `}`)
		if got, _ := Loosen(parse(schema), dropAll("pattern")); got != schema {
			t.Errorf("%s became %s", schema, got)
		}
	}
	named := tool(`{"pattern":"a"},"$anchor":{}`)
	if got, _ := Loosen(parse(named), dropAll("pattern")); got == named {
		t.Error("a property's name was taken for a keyword")
	}
}

func TestExponentialReferencesStaySmall(t *testing.T) {
	definitions := []string{`"d60":{"type":"string"}`}
	for i := range 60 {
		definitions = append(definitions, fmt.Sprintf(`"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1))
	}
	schema := parse(`{"$ref":"#/$defs/d0","$defs":` + object(definitions...) + `}`)
	got, _ := Loosen(schema, []Fix{{Op: opCutCycles}, inline("")})
	if strings.Contains(got, "$ref") || len(got) > maxInlined {
		t.Errorf("inlining gave %d bytes: %.80s", len(got), got)
	}
	got, _ = Loosen(schema, []Fix{{Op: opRootType}})
	if parse(got).Get("type").Str() != "object" || len(got) > 2*len(schema.Raw()) {
		t.Errorf("merging gave %d bytes: %.80s", len(got), got)
	}
}

func BenchmarkNothingApplies(b *testing.B) {
	schema := parse(tool(`{}` + strings.Repeat(`,"b":{"type":"string","description":"A file's path."}`, 20)))
	fixes := []Fix{AddItems(), drop("pattern", "lookaround")}
	b.ReportAllocs()
	for b.Loop() {
		Loosen(schema, fixes)
	}
}
