package audit_test

import (
	"strings"
	"testing"

	"github.com/turnmend/turnmend/proxy/internal/audit"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

func parse(t interface{ Fatal(...any) }, body string) *responses.Request {
	request, err := responses.Parse(body)
	if err != nil {
		t.Fatal(err)
	}
	return request
}

const whole = `{"instructions":"Be brief.","store":false,"previous_response_id":"resp_1","reasoning":{"effort":"high"},
"text":{"format":{"type":"json_schema","schema":{"type":"object"}}},"tool_choice":"required",
"tools":[{"type":"function","name":"run"},{"type":"custom","name":"patch"},{"type":"web_search"}],
"input":[{"role":"developer","content":"Use tabs."},
{"role":"user","content":[{"type":"input_text","text":"Mend it."},{"type":"input_image","image_url":"https://example.com/a.png"}]},
{"type":"function_call_output","name":"timer","output":"Time is up."},
{"type":"function_call","call_id":"c","name":"run","arguments":"{\"cmd\":\"ls\"}"},
{"type":"function_call_output","call_id":"c","output":"The first file, the second file and the third."}]}`

func TestEachPlantedLossIsNamed(t *testing.T) {
	for _, c := range []struct{ old, planted, want string }{
		{`"previous_response_id":"resp_1",`, ``, "the history"},
		{`Be brief.`, `Be`, "the instructions"},
		{`Use tabs.`, ``, "the message at input[0]"},
		{`"role":"user"`, `"role":"assistant"`, "the message at input[1]"},
		{`"type":"input_image"`, `"type":"input_text"`, "the message at input[1]"},
		{`Time is up.`, `Time`, "the message at input[2]"},
		{`{\"cmd\":\"ls\"}`, `{}`, "the call at input[3]"},
		{` and the third.`, ``, "the output at input[4]"},
		{`The first file, the second file and the third.`, `[turnmend: no result]`, "the output at input[4]"},
		{`{"type":"custom","name":"patch"},`, ``, "the tool patch"},
		{`,{"type":"web_search"}`, ``, "the tool web_search"},
		{`{"type":"object"}`, `{}`, "the setting text.format"},
		{`"required"`, `"auto"`, "the setting tool_choice"},
		{`"high"`, `"low"`, "the setting reasoning.effort"},
		{`"store":false,`, ``, "the setting store"},
		// These have the same effect, or say that they are cut.
		{`"developer"`, `"system"`, ""},
		{`"custom"`, `"function"`, ""},
		{`the second file and the third.`, `\n[turnmend: 30 bytes were cut]`, ""},
	} {
		var got []string
		sent := parse(t, strings.Replace(whole, c.old, c.planted, 1))
		for _, loss := range audit.Check(parse(t, whole), sent, audit.Terms{}) {
			got = append(got, loss.String())
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("with %s as %s: got %q, want %q", c.old, c.planted, got, c.want)
		}
	}
}

func TestAServerThatReadsOnlyFunctionsMissesAnotherKindOfTool(t *testing.T) {
	request := parse(t, whole)
	server := responses.Profile{Quirks: []responses.Quirk{responses.OnlyFunctionTools}}
	if losses := audit.Check(request, request, audit.Terms{Profile: server}); len(losses) != 1 || losses[0].Name != "patch" {
		t.Errorf("got %v, want only the tool patch", losses)
	}
}

func TestTermsLetAToolAndTheEffortGo(t *testing.T) {
	sent := parse(t, strings.NewReplacer(`,{"type":"web_search"}`, ``, `"high"`, `"low"`, `"required"`, `"none"`).Replace(whole))
	terms := audit.Terms{DropTools: []string{"web_search"}, EffortRefused: true, Summary: true}
	if losses := audit.Check(parse(t, whole), sent, terms); losses != nil {
		t.Error(losses)
	}
}

func TestAFormThatTheServerIgnoresFailsUntilItIsConverted(t *testing.T) {
	const (
		ask       = `"input":"Go"`
		tools     = `"tools":[{"type":"function","name":"f"},{"type":"custom","name":"g"},{"type":"namespace","name":"n","tools":[{"type":"function","name":"h"}]}],`
		functions = `"tools":[{"type":"function","name":"f"},{"type":"function","name":"g"}],`
		byID      = `{"role":"user","content":[{"type":"input_image","file_id":"file-1"}]}`
		schema    = `"text":{"format":{"type":"json_schema","name":"n","schema":{"type":"array"}}},`
		object    = `"text":{"format":{"type":"json_object"}},`
	)
	for _, c := range []struct {
		profile, fields, want string
		refused               bool
	}{
		{"ollama", `"input":[{"role":"developer","content":"Tabs"},{"role":"user","content":"Go"}]`, "the message at input[0]", false},
		{"ollama", `"input":[{"role":"user","content":"Go"},{"role":"system","content":"Tabs"}]`, "the message at input[1]", false},
		{"ollama", `"input":[` + byID + `,{"role":"user","content":"Go"}]`, "the image at input[0]", false},
		{"ollama", `"input":[` + byID + `]`, "the image at input[0]", true},
		{"ollama", object + ask, "the setting text.format", false},
		{"ollama", functions + `"tool_choice":"none",` + ask, "the setting tool_choice", false},
		{"ollama", tools + `"tool_choice":{"type":"custom","name":"g"},` + ask, "the setting tool_choice", false},
		{"ollama", `"prompt":{"id":"p"},` + ask, "the setting prompt", true},
		{"ollama", `"conversation":"c",` + ask, "the history", true},
		{"llamacpp", schema + ask, "the setting text.format", false},
		{"llamacpp", functions + schema + ask, "the setting text.format", true},
		{"llamacpp", functions + schema + `"tool_choice":"none",` + ask, "the setting text.format", false},
		{"ollama", functions + object + ask, "the setting text.format", true},
		{"llamacpp", object + ask, "the setting text.format", false},
		{"llamacpp", functions + `"tool_choice":{"type":"function","name":"f"},` + ask, "the setting tool_choice", false},
		{"llamacpp", functions + `"tool_choice":{"type":"function","name":"absent"},` + ask, "the setting tool_choice", true},
		{"llamacpp", tools + `"tool_choice":{"type":"allowed_tools","tools":[{"type":"namespace","name":"n"}]},` + ask, "the setting tool_choice", false},
		{"llamacpp", `"prompt":{"id":"p"},` + ask, "the setting prompt", true},
		{"llamacpp", `"conversation":"c",` + ask, "the history", true},
	} {
		asked := parse(t, "{"+c.fields+"}")
		server, _ := responses.ProfileNamed(c.profile)
		if losses := audit.Check(asked, asked, audit.Terms{Profile: server}); len(losses) == 0 || losses[0].String() != c.want {
			t.Errorf("%s, %s: as it came, it loses %v, want %s", c.profile, c.fields, losses, c.want)
		}
		sent, _ := sanitize.Mend(asked, sanitize.Options{Profile: server})
		if losses := audit.Check(asked, sent, audit.Terms{Profile: server}); (losses != nil) != c.refused {
			t.Errorf("%s: %s loses %v", c.profile, sent, losses)
		}
	}
}
