package toolmap_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/toolmap"
	"github.com/turnmend/turnmend/responses"
)

const allKinds = `{"tools":[` + exec + "," + unnamed + `]}`

func functionCall(t failer, name, arguments string) responses.Value {
	return value(t, encode(object{"type": "function_call", "call_id": "c", "name": name, "arguments": arguments}))
}

func payloadOf(call string) string {
	return gjson.Get(call, "[input,action,operation,arguments].0").Raw
}

func TestArgumentsWithOneMeaningAreMended(t *testing.T) {
	m := toolmap.NewMap(parse(t, allKinds))
	for _, c := range []struct{ name, arguments, want string }{
		{"exec", `{"code":"1+1"}`, `"1+1"`},
		{"exec", `print(1)`, `"print(1)"`},
		{"exec", `{ print(1) }`, `"{ print(1) }"`},
		{"exec", `"1+1"`, `"1+1"`},
		{"exec", "{\"input\":\"a\\\"\n\tb\\\\\"\n}", `"a\"\n\tb\\"`},
		{"shell", `{"commands":"ls -l","timeout_ms":1000.0,"max_output_length":"5"}`, `{"commands":["ls -l"],"timeout_ms":1000,"max_output_length":5}`},
		{"shell", `"{\"commands\":[\"ls\"]}"`, `{"commands":["ls"]}`},
		{"local_shell", `{"command":"[\"ls\", \"-l\"]","env":null}`, `{"type":"exec","command":["ls","-l"],"env":{}}`},
		{"apply_patch", `{"type":"delete_file","path":"a"}`, `{"type":"delete_file","path":"a"}`},
		{"apply_patch", `{"type":"create_file","path":"a","diff":""}`, `{"type":"create_file","path":"a","diff":""}`},
		{"apply_patch", "{\"type\":\"create_file\",\"path\":\"a\",\"diff\":\"+a\n+b\"}", `{"type":"create_file","path":"a","diff":"+a\n+b"}`},
		{"invented", `{`, `"{"`},
	} {
		if back, isBad := m.RestoreChecked(functionCall(t, c.name, c.arguments)); isBad || !sameJSON(payloadOf(back), c.want) {
			t.Errorf("%s(%s): got %s, want %s", c.name, c.arguments, back, c.want)
		}
	}
}

func TestABadCallFailsAndGoesBackAsItWasWritten(t *testing.T) {
	m := toolmap.NewMap(parse(t, allKinds))
	inert := regexp.MustCompile(`^[\w\-{}\[\]":, ]+$`)
	for name, list := range map[string][]string{
		"exec":        {``, `{}`, `null`, `["rm"]`, `{"input":5}`, `{"a":"rm","b":"2"}`, `{"input":"rm`, `{"input":"a "rm" b"}`},
		"tool_search": {``, `[]`, `rm`},
		"shell":       {`rm`, `{"command":["rm"]}`, `{"commands":[]}`, `{"commands":["rm",1]}`, `{"commands":["rm"],"cwd":"$(a)"}`, `{"commands":["rm"],"timeout_ms":1.5}`},
		"local_shell": {`{}`, `{"command":"rm a"}`, `{"command":["rm"],"env":{"A":1}}`, `{"command":["rm"],"workdir":"/a"}`},
		"apply_patch": {
			`*** Begin Patch`, `{"path":"rm","diff":"+a"}`, `{"type":"move_file","path":"rm"}`, `{"type":"delete_file","file":"rm"}`, `{"type":"delete_file","path":""}`,
			`{"type":"create_file","path":"rm","content":"+a"}`, `{"type":"create_file","path":"rm"}`, `{"type":"update_file","path":"rm","diff":["+a"]}`,
		},
	} {
		for _, arguments := range list {
			back, isBad := m.RestoreChecked(functionCall(t, name, arguments))
			payload := payloadOf(back)
			isStandIn := isBad && strings.Contains(payload, `"turnmend_bad_call__`) && inert.MatchString(payload)
			if !isStandIn || strings.Contains(payload, `"rm`) || gjson.Get(back, "status").Str == "completed" {
				t.Errorf("%s(%s) came back as %s", name, arguments, back)
			}
			want := arguments
			if !responses.Read(arguments).IsObject() {
				want = encode(object{"unparsed_arguments": arguments})
			}
			if past := m.Call(responses.NewItem(back)); past.Get("name").Str() != name || past.Get("arguments").Str() != want {
				t.Errorf("%s(%s) went back as %s", name, arguments, past.Raw())
			}
		}
	}
}

func TestACallThatMentionsAStandInIsNone(t *testing.T) {
	const arguments = `{"commands":["grep turnmend_bad_call__a turnmend_written_e30"]}`
	m := toolmap.NewMap(parse(t, allKinds))
	if past := m.Call(responses.NewItem(m.Restore(functionCall(t, "shell", arguments)))); past.Get("arguments").Str() != arguments {
		t.Errorf("it went back as %s", past.Raw())
	}
}

func outlineOf(t failer, schema string) toolmap.Outline {
	request := parse(t, `{"tools":[{"type":"function","name":"f","parameters":`+schema+`}]}`)
	return toolmap.IntegersOf(request).Of(responses.Edit(functionCall(t, "f", "")))
}

const integersSchema = `{"$defs":{"a/b":{"type":"integer"},"loop":{"anyOf":[{"$ref":"#/$defs/loop"}]}},"properties":{
	"n":{"type":"integer","description":"PROSE"},"x":{"type":"number"},"s":{"type":"string"},"type":{"type":["null","integer"]},
	"list":{"items":{"type":"integer"}},"pair":{"prefixItems":[{"type":"number"},{"type":"integer"}]},"any":{"anyOf":[{"type":"string"},{"type":"integer"}]},
	"both":{"type":["integer","number"]},"ref":{"$ref":"#/$defs/a~1b"},"self":{"$ref":"#"},"loop":{"$ref":"#/$defs/loop"},"far":{"$ref":"other#/properties/n"},
	"map":{"properties":{"x":{}},"additionalProperties":{"type":"integer"}}}}`

func TestWholeNumbersBecomeIntegers(t *testing.T) {
	outline := outlineOf(t, integersSchema)
	if strings.Contains(string(outline), "PROSE") {
		t.Errorf("the outline keeps a description: %s", outline)
	}
	for given, want := range map[string]string{
		` { "n" : 120000.0 , "x":2.0,"s":"2.0"} `:       ` { "n" : 120000 , "x":2.0,"s":"2.0"} `,
		`{"list":[ 1.0, 1.5,-0.0 ,1.2e3, -2.00, 1.0]}`:  `{"list":[ 1, 1.5,0 ,1200, -2, 1]}`,
		`{"type":1.0,"any":2.0,"ref":3.0,"both":4.0}`:   `{"type":1,"any":2,"ref":3,"both":4.0}`,
		`{"self":{"self":{"n":9007199254740993.0}}}`:    `{"self":{"self":{"n":9007199254740993}}}`,
		`{"pair":[1.0,1.0],"map":{"x":1.0,"y":1.0}}`:    `{"pair":[1.0,1],"map":{"x":1.0,"y":1}}`,
		`{"loop":1.0,"far":1.0,"other":1.0}`:            "",
		`{"list":[1e999,1e-999,1.0000000000000000001]}`: "",
		`{"n":1.0`: "",
	} {
		if want == "" {
			want = given
		}
		if got := outline.Mend(given); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func FuzzIntegers(f *testing.F) {
	f.Add(integersSchema, `{"list":[1.0,[2e1]],"self":{"n":3.0},"pair":[1,2.0]}`)
	f.Fuzz(func(t *testing.T, schema, arguments string) {
		if !responses.Read(schema).IsObject() || len(schema) > 2000 {
			return
		}
		if got := outlineOf(t, schema).Mend(arguments); got != arguments && !sameJSON(got, arguments) {
			t.Fatalf("%s became %s", arguments, got)
		}
	})
}

// BenchmarkToolsOfATurn is what a turn with 80 KB of tools, each with an integer, pays for the repairs of its calls.
func BenchmarkToolsOfATurn(b *testing.B) {
	text := `{"type":"string","description":"` + strings.Repeat("word ", 40) + `"}`
	var tools []string
	for at := range 60 {
		tools = append(tools, fmt.Sprintf(`{"type":"function","name":"f%d","description":%q,"parameters":{"type":"object","properties":{"a":%s,"b":%[3]s,"c":%[3]s,"n":{"type":"integer"}}}}`,
			at, strings.Repeat("word ", 100), text))
	}
	request := parse(b, `{"tools":`+responses.Array(tools...)+`}`)
	b.ReportAllocs()
	for b.Loop() {
		toolmap.IntegersOf(request)
		toolmap.OtherKinds(request)
	}
}
