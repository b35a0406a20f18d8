package responses_test

import (
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/responses"
)

const (
	readTool  = `{"type":"function","name":"read"}`
	writeTool = `{"type":"function","name":"write"}`
	crm       = `{"type":"namespace","name":"crm","tools":[{"type":"function","name":"find"},{"type":"custom","name":"note"}]}`
	compacted = `{"type":"compaction","encrypted_content":"x"}`
)

func toolUpdate(change string) string {
	return `{"type":"configuration_update","tools":{` + change + `}}`
}

func namesOf(tools iter.Seq[responses.Tool]) string {
	var names []string
	for tool := range tools {
		names = append(names, strings.TrimPrefix(tool.Namespace+"."+tool.Name, "."))
	}
	return strings.Join(names, " ")
}

func TestToolsAreFoundEverywhere(t *testing.T) {
	request := parse(t, `{"tools":[{"type":"web_search"},{"type":"function","function":{"name":"chat"}}],"input":[
		{"type":"additional_tools","tools":[{"type":"mcp","server_label":"db"}]},
		{"type":"mcp_list_tools","tools":[{"name":"listed"}]},
		{"type":"tool_search_output","call_id":"c","tools":[`+crm+`]},`+toolUpdate(`"add":[{"definition":`+readTool+`}]`)+`]}`)
	var got []string
	for tool := range request.Tools() {
		from := "tools"
		if tool.From != nil {
			from = tool.From.Type
		}
		got = append(got, fmt.Sprintf("%s/%s %s in %s", tool.Namespace, tool.Name, tool.Type, from))
		if tool.Definition.Get("type").Str() != tool.Type || tool.Parent.Get("name").Str() != tool.Namespace {
			t.Errorf("%s is defined by %s in %s", tool.Name, tool.Definition.Raw(), tool.Parent.Raw())
		}
	}
	want := `/web_search web_search in tools
/chat function in tools
/db mcp in additional_tools
/crm namespace in tool_search_output
crm/find function in tool_search_output
crm/note custom in tool_search_output
/read function in configuration_update`
	if strings.Join(got, "\n") != want {
		t.Errorf("got %q", got)
	}
}

func TestUpdatesChangeTheToolsOnOffer(t *testing.T) {
	const (
		find      = `{"type":"function","namespace":"crm","name":"find"}`
		namespace = `{"type":"namespace","name":"crm"}`
		server    = `{"type":"mcp","server_label":"db"}`
	)
	remove := func(reference string) string { return toolUpdate(`"remove":[` + reference + `]`) }
	restore := func(reference string) string { return toolUpdate(`"add":[{"reference":` + reference + `}]`) }
	add := func(definition string) string { return toolUpdate(`"add":[{"definition":` + definition + `}]`) }
	clearAll := toolUpdate(`"replace":[]`)
	for name, c := range map[string]struct {
		tools string
		input []string
		want  string
	}{
		"add":                      {readTool, []string{add(writeTool)}, "read write"},
		"remove":                   {readTool + "," + writeTool, []string{remove(readTool)}, "write"},
		"remove another type":      {readTool, []string{remove(`{"type":"custom","name":"read"}`)}, "read"},
		"remove a member":          {crm, []string{remove(find)}, "crm crm.note"},
		"remove a namesake":        {crm, []string{remove(`{"type":"function","name":"find"}`)}, "crm crm.find crm.note"},
		"remove a namespace":       {crm + "," + readTool, []string{remove(namespace)}, "read"},
		"the default namespace":    {`{"type":"namespace","name":"functions","tools":[` + readTool + `]}`, []string{remove(readTool)}, "functions"},
		"remove a hosted tool":     {`{"type":"web_search"}`, []string{remove(`{"type":"web_search"}`)}, ""},
		"remove a server":          {server, []string{remove(server)}, ""},
		"remove a server's method": {server, []string{remove(`{"type":"mcp","server_label":"db","name":"drop"}`)}, "db"},
		"restore":                  {readTool, []string{remove(readTool), restore(readTool)}, "read"},
		"restore a member":         {crm, []string{remove(namespace), restore(find)}, "crm crm.find"},
		"restore a namespace":      {crm, []string{remove(find), restore(namespace)}, "crm crm.find crm.note"},
		"restore what never was":   {"", []string{restore(readTool)}, ""},
		"define again":             {readTool, []string{remove(readTool), add(readTool)}, "read"},
		"clear":                    {readTool, []string{add(writeTool), clearAll}, ""},
		"load after clearing":      {readTool, []string{clearAll, `{"type":"additional_tools","tools":[` + writeTool + `]}`}, "write"},
		"replace": {
			crm + "," + readTool, []string{toolUpdate(`"replace":[{"reference":` + readTool + `},{"definition":` + writeTool + `}]`)}, "read write",
		},
		"a compaction ends updates": {readTool, []string{remove(readTool), add(writeTool), compacted}, "read"},
		"an update after it":        {readTool, []string{clearAll, compacted, add(writeTool)}, "read write"},
		"nonsense":                  {readTool, []string{toolUpdate(`"replace":null,"add":[7,{}],"remove":[null]`), `{"type":"configuration_update","tools":7}`}, "read"},
	} {
		request := parse(t, `{"tools":[`+c.tools+`],"input":`+responses.Array(c.input...)+`}`)
		if got := namesOf(request.Tools()); got != c.want || request.OffersTools() != (c.want != "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestARemovedToolIsStillDefined(t *testing.T) {
	request := parse(t, `{"tools":[`+readTool+`],"input":[`+toolUpdate(`"replace":[{"definition":`+writeTool+`}]`)+`]}`)
	if got := namesOf(request.DefinedTools()); got != "read write" {
		t.Errorf("got %q", got)
	}
}

func TestEditToolsReachesEveryDefinition(t *testing.T) {
	withoutRead := func(tool responses.Value) string {
		if tool.Get("name").Str() == "read" {
			return ""
		}
		return tool.Raw()
	}
	for given, want := range map[string]string{
		`{"type":"additional_tools","tools":[` + readTool + `,` + writeTool + `]}`:          `{"type":"additional_tools","tools":[` + writeTool + `]}`,
		`{"type":"tool_search_output","tools":[{"name":"ns","tools":[` + readTool + `]}]}`:  `{"type":"tool_search_output","tools":[{"name":"ns","tools":[]}]}`,
		toolUpdate(`"add":[{"definition":` + readTool + `},{"definition":` + crm + `}]`):    toolUpdate(`"add":[{"definition":` + crm + `}]`),
		toolUpdate(`"replace":[{"definition":{"name":"ns","tools":[` + readTool + `]}}]`):   toolUpdate(`"replace":[{"definition":{"name":"ns","tools":[]}}]`),
		toolUpdate(`"add":[{"reference":` + readTool + `}], "remove":[ ` + readTool + ` ]`): "",
		`{"type":"configuration_update"}`:                                                   "",
		`{"type":"mcp_list_tools","tools":[` + readTool + `]}`:                              "",
	} {
		it := responses.NewItem(given)
		got := it.EditTools(withoutRead)
		if want == "" && got != it || want != "" && got.Raw() != want {
			t.Errorf("%s became %s", given, got.Raw())
		}
	}
}

func BenchmarkTools(b *testing.B) {
	message := `{"role":"user","content":"` + strings.Repeat("x", 1000) + `"},`
	request := parse(b, `{"tools":[`+strings.Repeat(readTool+",", 20)+crm+`],"input":[`+strings.Repeat(message, 1000)+`{}]}`)
	b.ReportAllocs()
	for b.Loop() {
		for tool := range request.Tools() {
			_ = tool
		}
	}
}
