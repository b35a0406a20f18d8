package toolmap_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/toolmap"
)

const (
	run     = `{"type":"function","name":"run","parameters":{"type":"object"}}`
	exec    = `{"type":"custom","name":"exec","description":"Runs code.","format":{"type":"grammar","syntax":"lark","definition":"start: /.+/"}}`
	files   = `{"type":"namespace","name":"files","description":"On disk.","tools":[{"type":"function","name":"read"},{"type":"custom","name":"write"}]}`
	search  = `{"type":"web_search"}`
	hosted  = `{"type":"shell","environment":{"type":"container_auto"}}`
	unnamed = `{"type":"shell"},{"type":"apply_patch"},{"type":"local_shell"},{"type":"tool_search","execution":"client"}`
)

func TestDefinitions(t *testing.T) {
	for name, c := range map[string]struct{ tools, input, path, want string }{
		"a function stays":    {run + "," + exec, "", "0", run},
		"a hosted tool stays": {search + "," + hosted + "," + exec, "", "[0,1]", "[" + search + "," + hosted + "]"},
		"custom": {
			exec, "", "0.[type,name,description,parameters.required,strict]",
			`["function","exec","Runs code.\n\nThe input must follow this lark grammar:\nstart: /.+/",["input"],false]`,
		},
		"namespace": {files, "", "#.[name,description]", `[["files__read","About the files tools: On disk."],["files__write",""]]`},
		"default namespace": {
			`{"type":"namespace","name":"functions","description":"Ours.","tools":[` + run + `]}`, "", "0.[name,description]",
			`["run","About the functions tools: Ours."]`,
		},
		"kinds with no name": {
			unnamed, "", "#.[name,parameters.required]",
			`[["shell",["commands"]],["apply_patch",["type","path"]],["local_shell",["command"]],["tool_search",["query"]]]`,
		},
		"a shell's skills": {
			`{"type":"shell","environment":{"type":"local","skills":[{"name":"csv","description":"Sums a table.","path":"/skills/csv"}]}}`, "", "0.description",
			`"Runs shell commands, one after another, and returns the output and exit code of each.\n\n` +
				`These skills are on this machine. When one suits the task, read the SKILL.md in its path and follow it.\n- csv (path: /skills/csv): Sums a table."`,
		},
		"an update keeps its own": {exec, `{"type":"configuration_update","tools":{"add":[{"definition":` + run + `}]}}`, "#.name", `["exec"]`},
		"odd name":                {`{"type":"function","name":"fs.read","strict":true}`, "", "0.[name,strict]", `["fs_read",true]`},
		"server's search goes, and its tools are loaded": {
			`{"type":"tool_search"},{"type":"function","name":"late","defer_loading":true}`, "", "@this",
			`[{"type":"function","name":"late","description":"","strict":false}]`,
		},
		"added by items": {
			run, `{"type":"additional_tools","tools":[` + exec + `]},{"type":"tool_search_output","call_id":"c","tools":[` + files + `]}`,
			"#.name", `["run","exec","files__read","files__write"]`,
		},
		"the later of two counts": {
			run + "," + exec, `{"type":"additional_tools","tools":[{"type":"function","name":"run","description":"New."}]}`,
			"[#.name,0.description]", `[["run","exec"],"New."]`,
		},
		"encrypted goes as a keyword, and stays as a property": {
			`{"type":"function","name":"send","parameters":{"properties":{"text":{"type":"string","encrypted":true},"encrypted":{"type":"boolean"}}}}`, "",
			"0.parameters.properties", `{"text":{"type":"string"},"encrypted":{"type":"boolean"}}`,
		},
	} {
		request := parse(t, `{"tools":[`+c.tools+`],"input":[`+c.input+`]}`)
		if got := gjson.Get(toolmap.NewMap(request).Functions(request), c.path).Raw; !sameJSON(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestNullsInAFunction(t *testing.T) {
	for fields, want := range map[string]string{
		`"description":null,"parameters":{},"strict":true`: `"description":"","parameters":{},"strict":true`,
		`"description":"Runs.","parameters":null`:          `"description":"Runs.","strict":false`,
	} {
		const start = `[{"type":"function","name":"run",`
		request := parse(t, `{"tools":`+start+fields+`}],"input":[]}`)
		if !toolmap.NeedsMap(request) {
			t.Errorf("%s needs no map", fields)
		}
		if got := toolmap.NewMap(request).Functions(request); !sameJSON(got, start+want+"}]") {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}

func TestToolChoice(t *testing.T) {
	m := toolmap.NewMap(parse(t, `{"tools":[`+run+","+exec+","+files+","+search+","+hosted+`,{"type":"apply_patch"}]}`))
	function := func(name string) string { return `{"type":"function","name":"` + name + `"}` }
	allowed := func(list string) string { return `{"type":"allowed_tools","mode":"required","tools":[` + list + `]}` }
	const namespace = `{"type":"namespace","name":"files"}`
	for choice, want := range map[string]string{
		`{"type":"custom","name":"exec"}`:                      function("exec"),
		`{"type":"custom","name":"write","namespace":"files"}`: function("files__write"),
		`{"type":"apply_patch"}`:                               function("apply_patch"),
		function("read"):                                       function("files__read"),
		allowed(search + `,{"type":"custom","name":"exec"}`):   allowed(search + "," + function("exec")),
		allowed(namespace + "," + namespace):                   allowed(function("files__read") + "," + function("files__write")),
		allowed(`{"type":"namespace","name":"functions"}`):     allowed(function("run") + "," + function("exec")),
	} {
		if got := m.Choice(value(t, choice)); got != want {
			t.Errorf("%s: got %s, want %s", choice, got, want)
		}
	}
	for _, choice := range []string{
		`"auto"`, function("run"), function("not.offered"), search, `{"type":"shell"}`, namespace,
		`{"type":"function","function":{"name":"run"}}`, allowed(function("run")), allowed(`{"type":"namespace","name":"unknown"}`),
	} {
		if got := m.Choice(value(t, choice)); got != choice {
			t.Errorf("%s became %s", choice, got)
		}
	}
}

func TestNeedsMap(t *testing.T) {
	for body, want := range map[string]bool{
		`{"input":"hello"}`:                                                               false,
		`{"tools":[` + run + "," + search + `]}`:                                          false,
		`{"input":[{"type":"function_call","call_id":"c","name":"run"}]}`:                 false,
		`{"input":[{"type":"function_call","call_id":"c","name":"run","namespace":"n"}]}`: true,
		`{"input":[{"type":"custom_tool_call","call_id":"c","name":"exec"}]}`:             true,
		`{"input":[{"type":"additional_tools","tools":[]}]}`:                              true,
		`{"tools":[{"type":"function","name":"a.b"}]}`:                                    true,
		`{"tools":[` + files + `]}`:                                                       true,
	} {
		if got := toolmap.NeedsMap(parse(t, body)); got != want {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
}
