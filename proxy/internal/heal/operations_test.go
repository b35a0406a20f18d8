package heal_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// healed returns the second send of a turn, or the request if the rejection is relayed.
func healed(t *testing.T, body string, r rejection.Rejection, dropTools ...string) *responses.Request {
	t.Helper()
	request, err := responses.Parse(body)
	if err != nil {
		t.Fatal(err)
	}
	s := heal.NewSession(heal.Setup{Kind: diagnostics.KindTurn, Options: sanitize.Options{DropTools: dropTools, Off: []string{sanitize.PlainestForm}}})
	same(t, s.Start(heal.History{Own: request, Base: request}, heal.NoFallback), nil)
	if first := s.Next(); first.Request != request {
		t.Fatalf("%s is mended before any rejection: %v", body, first.Repairs)
	}
	s.Rejected(r, true)
	return s.Next().Request
}

// A healCase has a request's members before and after a rejection.
type healCase struct {
	given          string
	param, message string
	want           string
}

const (
	relayed = "relayed"

	ask    = `{"role":"user","content":"Go"}`
	said   = `{"role":"assistant","content":"Hi"}`
	call   = `{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}`
	result = `{"type":"function_call_output","call_id":"c","output":"4 C"}`
)

func input(items ...string) string { return `"input":` + responses.Array(items...) }

func checkHealing(t *testing.T, cases []healCase) {
	t.Helper()
	for _, c := range cases {
		if c.want == relayed {
			c.want = c.given
		}
		if got := healed(t, "{"+c.given+"}", rejectionOf(c.param, c.message)).String(); got != "{"+c.want+"}" {
			t.Errorf("%s\ngiven {%s}\ngot   %s\nwant  {%s}", c.message, c.given, got, c.want)
		}
	}
}

func TestOnlyHintsAreDropped(t *testing.T) {
	body := string(simulator.Body(fields{
		"temperature": 1, "prompt_cache_key": "k", "metadata": fields{"a": "b"}, "reasoning": fields{"effort": "low", "summary": "auto"},
		"truncation": "auto", "safety_identifier": "s", "stream_options": fields{"include_usage": true},
		"store": false, "tools": []fields{simulator.Tool("run")}, "tool_choice": "required", "text": fields{"format": fields{"type": "json_object"}},
		"previous_response_id": "resp_1", "conversation": "conv_1", "instructions": "Be brief", "max_output_tokens": 100, "background": true,
		"seeds": 1, "parallel_tool_calls": false, "service_tier": "flex",
	}, simulator.User("Go")))
	for _, param := range []string{
		"temperature", "prompt_cache_key", "metadata", "reasoning", "reasoning.summary", "reasoning.effort", "truncation", "safety_identifier", "stream_options",
	} {
		if got := healed(t, body, unsupported(param)); sanitize.ParamAt(got, param).Exists() {
			t.Errorf("%s stays in %s", param, got)
		}
	}
	for _, param := range []string{
		"store", "tools", "tool_choice", "text", "text.format", "previous_response_id", "conversation", "instructions", "input", "model",
		"max_output_tokens", "background", "seeds", "parallel_tool_calls", "service_tier",
	} {
		if got := healed(t, body, unsupported(param)); got.String() != body {
			t.Errorf("a rejection of %s made %s", param, got)
		}
	}
}

func TestDrop(t *testing.T) {
	checkHealing(t, []healCase{
		{`"temperature":1,"top_p":1,"seed":1`, "top_p", "Unsupported parameter: 'top_p' is not supported with this model.", `"seed":1`},
		{`"metadata":{"a":"b","c":"d"}`, "metadata.a", "Unknown parameter: 'metadata.a'.", ``},
		{`"service_tier":"auto"`, "", `Argument not supported: service_tier`, ``},
		{`"instructions":null`, "instructions", "Invalid type for 'instructions': expected a string, but got null instead.", ``},
		{`"text":{"format":{"type":"text"}}`, "", `json: unknown field "text"`, ``},
		{`"text":{"verbosity":"low","format":{"type":"json_object"}}`, "text", "Unknown parameter: 'text'.", `"text":{"format":{"type":"json_object"}}`},
		{
			`"include":["file_search_call.results","message.output_text.logprobs"]`, "include",
			"Unsupported parameter: 'include' value message.output_text.logprobs is not supported.", `"include":["file_search_call.results"]`,
		},
		{
			`"tools":[{"type":"web_search","search_context_size":"low"}]`, "tools[0].search_context_size",
			"Unknown parameter: 'tools[0].search_context_size'.", `"tools":[{"type":"web_search"}]`,
		},
		{`"tools":[{"type":"web_search","filters":{"allowed_domains":["a.example"]}}]`, "tools[0].filters", "Unknown parameter: 'tools[0].filters'.", relayed},
		{`"tools":[{"type":"web_search","external_web_access":false}]`, "", "Argument not supported: external_web_access", relayed},
		{`"tools":[{"type":"mcp","require_approval":"always"}]`, "tools[0].require_approval", "Unknown parameter: 'tools[0].require_approval'.", relayed},
		{`"tools":[{"type":"function","name":"f"},{"type":"function","name":"f"}]`, "tools", "Tool names must be unique.", `"tools":[{"type":"function","name":"f"}]`},
		{`"tools":[{"type":"function","name":"f"},{"type":"function","name":"f","description":"d"}]`, "tools", "Tool names must be unique.", relayed},
		{input(ask, responses.Set(call, "status", "null"), result), "input[1].status", "Invalid type for 'input[1].status': expected a string, but got null instead.",
			input(ask, responses.Set(call, "status", `"completed"`), result)},
		{input(ask, responses.Set(call, "namespace", "null"), result), "input[1].namespace", "Invalid type for 'input[1].namespace': expected a string, but got null instead.",
			input(ask, call, result)},
	})
}

func TestToolGoesOnlyIfTheOperatorListsIt(t *testing.T) {
	const body = `{"tools":[{"type":"image_generation"},{"type":"web_search"}]}`
	r := rejectionOf("tools", "Tool 'image_generation' is not supported with this model.")
	same(t, healed(t, body, r).String(), body)
	same(t, healed(t, body, r, "web_search").String(), body)
	same(t, healed(t, body, r, "image_generation", "web_search").String(), `{"tools":[{"type":"web_search"}]}`)
}

func TestClamp(t *testing.T) {
	effort := func(level string) string { return `"reasoning":{"effort":"` + level + `"}` }
	pair := func(id string) string {
		return input(ask, responses.Set(call, "call_id", `"`+id+`"`), responses.Set(result, "call_id", `"`+id+`"`))
	}
	checkHealing(t, []healCase{
		{`"max_output_tokens":1`, "max_output_tokens", "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16, but got 1 instead.", `"max_output_tokens":16`},
		{`"max_output_tokens":99999`, "", "max_tokens must be less than or equal to 8192", `"max_output_tokens":8192`},
		{`"temperature":2`, "temperature", "temperature must be between 0 and 1", `"temperature":1`},
		{effort("minimal"), "reasoning.effort", "Unsupported value: 'minimal' is not supported with this model. Supported values are: 'none', 'low', 'medium' and 'high'.", effort("low")},
		{effort("max"), "", "reasoning_effort: Input should be 'low', 'medium' or 'high'", effort("high")},
		{effort("xhigh"), "reasoning.effort", "Unsupported value: 'xhigh' is not supported with this model.", effort("high")},
		{`"text":{"verbosity":"low"}`, "text.verbosity", "Unsupported value: 'low' is not supported with this model. Supported values are: 'medium'.", `"text":{"verbosity":"medium"}`},
		{
			`"prompt_cache_key":"123456789"`, "prompt_cache_key",
			"Invalid 'prompt_cache_key': string too long. Expected a string with maximum length 8, but got a string with length 9 instead.", `"prompt_cache_key":"15e2b0d3"`,
		},
		{
			pair("123456789"), "input[1].call_id",
			"Invalid 'input[1].call_id': string too long. Expected a string with maximum length 8, but got a string with length 9 instead.", pair("15e2b0d3"),
		},
		{
			input(`{"role":"user","content":"` + strings.Repeat("a", 1001) + `"}`), "input[0].content",
			"Invalid 'input[0].content': string too long. Expected a string with maximum length 1000, but got a string with length 1001 instead.", relayed,
		},
	})
}

func TestFill(t *testing.T) {
	checkHealing(t, []healCase{
		{input(ask), "input[0].type", "Missing required parameter: 'input[0].type'.", input(`{"role":"user","content":"Go","type":"message"}`)},
		{
			`"tools":[{"type":"function","name":"f"}]`, "", "tools[0]: missing field `parameters`",
			`"tools":[{"type":"function","name":"f","parameters":{"type":"object","properties":{}}}]`,
		},
		{input(`{"type":"web_search_call","status":"completed"}`), "input[0].id", "Missing required parameter: 'input[0].id'.", relayed},
	})
}

func TestConvert(t *testing.T) {
	checkHealing(t, []healCase{
		{
			input(`{"role":"developer","content":"Be brief"}`, ask), "input[0].role", "Invalid value: 'developer'. Supported values are: 'system', 'user' and 'assistant'.",
			input(`{"role":"system","content":"Be brief"}`, ask),
		},
		{
			input(ask, `{"role":"system","content":"Be brief"}`), "", "System message must be at the beginning.",
			input(ask) + `,"instructions":"Be brief"`,
		},
		{
			input(ask), "input[0].content", "Invalid type for 'input[0].content': expected an array, but got a string instead.",
			input(`{"role":"user","content":[{"type":"input_text","text":"Go"}]}`),
		},
		{
			input(ask, call, responses.Set(result, "output", `[{"type":"input_text","text":"4 C"}]`)), "input[2].output",
			"Invalid type for 'input[2].output': expected a string, but got an array instead.", input(ask, call, result),
		},
		{
			input(ask, `{"type":"reasoning","summary":[{"type":"summary_text","text":"Hm"}]}`, said, ask), "input[1].type",
			"Invalid value: 'reasoning'. Supported values are: 'message', 'function_call' and 'function_call_output'.", input(ask, said, ask),
		},
		{
			input(ask, `{"type":"compaction","encrypted_content":"gAAAA"}`, ask), "input[1].type",
			"Invalid value: 'compaction'. Supported values are: 'message', 'function_call' and 'function_call_output'.", relayed,
		},
	})
}

func TestEvict(t *testing.T) {
	urls := []string{"https://example.com/1.png", "https://example.com/2.png", "https://example.com/3.png", "https://example.com/4.png"}
	var items []item
	for _, url := range urls {
		items = append(items, simulator.Say("Hi"), showing(url))
	}
	body := string(simulator.Body(nil, items...))
	for _, c := range []struct {
		param, message string
		kept           []string
	}{
		{"", "Too many images in request. Max is 3.", urls[1:]},
		{"", "At most 2 image(s) may be provided in one request.", urls[2:]},
		{"", "This model does not support image input.", urls[3:]},
		{"url", "Error while downloading " + urls[1] + ".", []string{urls[0], urls[2], urls[3]}},
		{"url", "Error while downloading " + urls[3] + ".", urls},
	} {
		got := healed(t, body, rejectionOf(c.param, c.message)).String()
		kept := slices.DeleteFunc(slices.Clone(urls), func(url string) bool { return !strings.Contains(got, url) })
		if !slices.Equal(kept, c.kept) || strings.Count(got, "[turnmend:") != len(urls)-len(kept) {
			t.Errorf("%s made %s", c.message, got)
		}
	}
}

func TestNothingIsEditedToGetPastAPolicy(t *testing.T) {
	sent := parse(t, fields{"temperature": 1, "user": "u"}, showing("https://example.com/1.png"), simulator.User("Go"))
	for _, reason := range []rejection.Reason{rejection.ContentPolicy, rejection.PermissionDenied, rejection.QuotaExceeded} {
		r := rejection.Rejection{Reason: reason, Status: 400, Param: "user", Item: -1, Message: "This 'user' may not set 'temperature'. Image input is not supported."}
		same(t, heal.Remedies(r, sent, sent), nil)
	}
}
