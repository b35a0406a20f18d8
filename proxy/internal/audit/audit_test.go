package audit_test

import (
	"strings"
	"testing"

	"github.com/turnmend/turnmend/proxy/internal/audit"
	"github.com/turnmend/turnmend/responses"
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
	server, _ := responses.ProfileNamed("llamacpp")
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
