package schema

import (
	"testing"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
)

// tool returns the schema of a tool whose one argument, a, has the given schema.
func tool(argument string) string {
	return `{"type":"object","properties":{"a":` + argument + `}}`
}

func rejected(param, message string) rejection.Rejection {
	return rejection.Rejection{Path: param, Message: message}
}

const gemini = " at 'tools[0].function_declarations[0].parameters.properties[0].value': "

const moonshot = "tools.function.parameters is not a valid moonshot flavored json schema, details: "

// Some messages are from public reports, and the rest are written in their manner.
var rejections = []struct{ message, schema, want string }{
	{"Invalid JSON schema: regex lookaround is not supported. Found at $.properties.a.pattern.",
		tool(`{"pattern":"^(?!x)"},"b":{ "pattern": "^x" }`), tool(`{"description":"(pattern: ^(?!x))"},"b":{ "pattern": "^x" }`)},
	{`Invalid schema for function 'f': '^\\p{L}+$' is not a 'regex'.`,
		tool(`{"pattern":"^\\p{L}+$"},"b":{"pattern":"x"}`), tool(`{"description":"(pattern: ^\\p{L}+$)"},"b":{"pattern":"x"}`)},
	{"JSON schema conversion failed:\nPattern must start with '^' and end with '$'",
		tool(`{"pattern":"x"},"b":{"pattern":"^x$"}`), tool(`{"description":"(pattern: x)"},"b":{"pattern":"^x$"}`)},
	{"Invalid schema for function 'f': In context=('properties', 'a'), 'uri' is not a valid format.",
		tool(`{"format":"uri"},"b":{"format":"date"}`), tool(`{"description":"(format: uri)"},"b":{"format":"date"}`)},
	{"tools[0].function_declarations[0].parameters.properties[a].format: only 'enum' and 'date-time' are supported for STRING type",
		tool(`{"format":"uri"},"b":{"format":"date-time","enum":["x"]}`), tool(`{"description":"(format: uri)"},"b":{"format":"date-time","enum":["x"]}`)},
	{"Invalid schema for function 'f': In context=('properties', 'a'), array schema missing items.",
		tool(`{"type":"array"}`), tool(`{"type":"array","items":{}}`)},
	{"GenerateContentRequest.tools[0].function_declarations[0].parameters.properties[a].items: missing field.",
		tool(`{"type":"array"}`), tool(`{"type":"array","items":{}}`)},
	{"Invalid schema for function 'f': In context=(), object schema missing properties.",
		`{"type":"object"}`, `{"type":"object","properties":{}}`},
	{`Invalid schema for function 'f': schema must be a JSON Schema of 'type: "object"', got 'type: "None"'.`,
		`{"oneOf":[{"properties":{"a":{"type":"integer"}},"required":["a"]},{"required":["b"]}]}`,
		`{"type":"object","properties":{"a":{"anyOf":[{"type":"integer"},{}]}},"description":"(give one of: a | b)"}`},
	{"tools.0.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level",
		`{"type":"object","allOf":[{"properties":{"a":{"oneOf":[{}]}}}]}`, tool(`{"oneOf":[{}]}`)},
	{"f: tool parameter root must be an object type (root schema is an anyOf/oneOf union with a non-object branch)",
		`{"anyOf":[{"type":"null"},` + tool(`{}`) + `]}`, tool(`{}`)},
	{"tools.0.custom.input_schema.type: Field required", `{}`, `{"type":"object","properties":{}}`},
	{"Invalid schema for function 'f': In context=('properties', 'a'), 'oneOf' is not permitted.",
		tool(`{"oneOf":[{}]}`), tool(`{"anyOf":[{}]}`)},
	{`Invalid JSON payload received. Unknown name "const"` + gemini + "Cannot find field.", tool(`{"const":"x"}`), tool(`{"enum":["x"]}`)},
	{`Unknown name \"encrypted\"` + gemini + "Cannot find field.", tool(`{"encrypted":true},"encrypted":{}`), tool(`{},"encrypted":{}`)},
	{`Unknown name "patternProperties"` + gemini + "Cannot find field.",
		tool(`{"patternProperties":{"x":{}},"additionalProperties":false}`), tool(`{}`)},
	{`Unknown name "type"` + gemini + "Proto field is not repeating, cannot start list.",
		tool(`{"type":["string","null"]}`), tool(`{"anyOf":[{"type":"string"},{"type":"null"}]}`)},
	{"Invalid value at 'tools[0].function_declarations[0].parameters.properties[0].value.enum[0]' (TYPE_STRING), 1",
		tool(`{"enum":[1]},"b":{"enum":["x"]}`), tool(`{"description":"(enum: [1])"},"b":{"enum":["x"]}`)},
	{"Unsupported JSON schema fields: {'minItems', '$schema'}", tool(`{"$schema":"x","minItems":1}`), tool(`{"description":"(minItems: 1)"}`)},
	{"Invalid schema for function 'f': [{'type': 'number'}] is not of type 'object', 'boolean'.",
		tool(`{"items":[{"type":"number"}],"maxItems":1}`), tool(`{"items":{"type":"number"},"maxItems":1}`)},
	{"Invalid schema for function 'f': None is not of type 'string'.", tool(`{"description":null}`), tool(`{}`)},
	{"Invalid schema for function 'f': ['b', 'b'] has non-unique elements.", tool(`{"required":["b","b"]}`), tool(`{"required":["b"]}`)},
	{"Invalid schema for function 'f': context=('properties', 'a'), $ref cannot have keywords {'description'}.",
		tool(`{"$ref":"#/properties/b","description":"A"},"b":{"type":"string"}`), tool(`{"description":"A","type":"string"},"b":{"type":"string"}`)},
	{moonshot + "<At path 'properties.a.required': required property 'x' is not defined in properties>", tool(`{"required":["x"]}`), tool(`{}`)},
	{moonshot + "<At path 'properties': property schema for 'a' must be an object>", tool(`true`), tool(`{}`)},
	{moonshot + "<At path 'properties.a': type is not defined>", tool(`{"enum":["x"]}`), tool(`{"enum":["x"],"type":"string"}`)},
	{moonshot + "<At path 'properties.a': when using anyOf, type should be defined in anyOf items instead of the parent schema>",
		tool(`{"type":"string","anyOf":[{}]}`), tool(`{"anyOf":[{"type":"string"}]}`)},
	{moonshot + "<At path 'properties.a.$ref': references must start with #/$defs/>",
		tool(`{"$ref":"#/properties/b"},"b":{"type":"string"}`), tool(`{"type":"string"},"b":{"type":"string"}`)},
	{"JSON schema conversion failed: Error resolving ref #/$defs/x", tool(`{"$ref":"#/$defs/x"}`), tool(`{}`)},
	{`Unknown name "const"` + gemini + "Cannot find field.\n" + `Unknown name "type"` + gemini + "Proto field is not repeating, cannot start list.",
		tool(`{"const":"x","type":["string"]}`), tool(`{"enum":["x"],"type":"string"}`)},
	{"`f` functionDeclaration `parameters.a` schema specified other fields alongside any_of. When using any_of, it must be the only field set.",
		tool(`{"description":"A","anyOf":[{"type":"string"},{}]}`), tool(`{"anyOf":[{"type":"string","description":"A"},{}]}`)},
	{"tools[0].function_declarations[0].parameters.properties[a].required: only allowed for OBJECT type",
		tool(`{"type":"string","required":["x"]}`), tool(`{"type":"string","description":"(required: [\"x\"])"}`)},
	{"tools.0.custom: For 'integer' type, properties maximum, minimum are not supported",
		tool(`{"type":"integer","minimum":1,"maximum":2}`), tool(`{"type":"integer","description":"(maximum: 2) (minimum: 1)"}`)},
	{"JSON Schema not supported: could not understand the instance `{'enum': ['x']}`.", tool(`{"enum":["x"]}`), tool(`{"enum":["x"],"type":"string"}`)},
	{`Invalid schema for function 'ls': null is not of type "array"`, `{"type":"object","required":null}`, `{"type":"object"}`},
	{`Invalid schema for function 'app::update': schema must be a JSON Schema of 'type: "object"', got 'type: null'.`,
		`{"type":null}`, `{"type":"object","properties":{}}`},
	{"invalid JSON schema for tool f, tools[0].function.parameters: jsonschema file:///params.json compilation failed: '/properties/a/exclusiveMinimum' does not validate: expected number, but got boolean",
		tool(`{"minimum":0,"exclusiveMinimum":true},"b":{"exclusiveMinimum":1}`), tool(`{"minimum":0},"b":{"exclusiveMinimum":1}`)},
	{"Recursive JSON schemas are not currently supported", tool(`{"$ref":"#"}`), tool(`{"type":"object"}`)},
	{"Invalid schema for function 'f': 3 levels of nesting exceeds limit of 2.",
		tool(tool(`{}`)), tool(`{"type":"object","description":"(properties: a)"}`)},
	{"The provided JSON schema contains features not supported by xgrammar.",
		tool(`{"uniqueItems":true,"minItems":1}`), tool(`{"minItems":1,"description":"(uniqueItems: true)"}`)},
	{`JSON schema conversion failed: Unrecognized schema: {"not":{}}`, tool(`{"not":{}}`), tool(`{}`)},
	{"Invalid schema for function 'default': In context=('properties', 'format'), 'not' is not permitted.",
		tool(`{"default":1,"format":"uri"},"format":{"not":{}}`), tool(`{"default":1,"format":"uri"},"format":{}`)},
}

func TestRejectionsAreAnswered(t *testing.T) {
	for _, c := range rejections {
		fixes := Diagnose(rejected("", c.message), []responses.Value{parse(c.schema)})
		got, _ := Loosen(parse(c.schema), fixes)
		if got != c.want {
			t.Errorf("%s\nfixes %v\n got %s\nwant %s", c.message, fixes, got, c.want)
		}
	}
}

func TestStrictRulesChangeOnlyStrict(t *testing.T) {
	open := parse(tool(`{}`))
	closed := parse(`{"type":"object","properties":{"a":{"type":"string"}},"required":["a"],"additionalProperties":false}`)
	for _, rule := range []string{
		"In context=(), 'additionalProperties' is required to be supplied and to be false.",
		"'required' is required to be supplied and to be an array including every key in properties. Missing 'a'.",
		"In context=('properties', 'a'), schema must have a 'type' key.",
	} {
		fixes := Diagnose(rejected("tools[0].parameters", "Invalid schema for function 'f': "+rule), []responses.Value{open, closed})
		got, nonStrict := Loosen(open, fixes)
		_, otherNonStrict := Loosen(closed, fixes)
		if got != open.Raw() || !nonStrict || otherNonStrict {
			t.Errorf("%s: %v gave %s, %t, and %t for a strict schema", rule, fixes, got, nonStrict, otherNonStrict)
		}
	}
}

func TestOtherRejectionsGetNoFix(t *testing.T) {
	schemas := []responses.Value{parse(tool(`{"type":"array","pattern":"x","default":1,"format":"uri","enum":[1]}`))}
	for _, c := range [][2]string{
		{"temperature", "Unsupported value: only the default (1) value is supported."},
		{"tools[0].name", "Invalid 'tools[0].name': string does not match pattern."},
		{"text.format.schema", "Invalid schema: array schema missing items."},
		{"tools", "Invalid JSON schema: regex lookaround is not supported."},
		{"", "tool call validation failed: parameters for tool f did not match schema"},
		{"", "Invalid schema for function 'f': 'propertyNames' is not permitted."},
		{"", "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level."},
	} {
		fixes := Diagnose(rejected(c[0], c[1]), schemas)
		if fixes != nil {
			t.Errorf("%q got %v", c, fixes)
		}
	}
}

func FuzzDiagnoseAndLoosen(f *testing.F) {
	for _, c := range rejections {
		f.Add(c.message, c.schema)
	}
	f.Fuzz(func(t *testing.T, message, text string) {
		schema, err := responses.ParseValue(text)
		if err != nil {
			return
		}
		fixes := Diagnose(rejected("", message), []responses.Value{schema})
		once, _ := Loosen(schema, fixes)
		loosened, err := responses.ParseValue(once)
		if err != nil {
			t.Fatalf("%v gave %q: %v", fixes, once, err)
		}
		twice, _ := Loosen(loosened, fixes)
		if twice != once {
			t.Fatalf("%v gave %s, then %s", fixes, once, twice)
		}
	})
}
