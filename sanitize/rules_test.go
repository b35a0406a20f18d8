package sanitize_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A ruleCase is a request that needs a rule. What becomes of it is in testdata/rules.golden.
type ruleCase struct {
	name    string // the rule, then what is special
	profile string
	fields  string
	items   []string
	purpose sanitize.Purpose
	remedy  sanitize.Remedy
}

func (c ruleCase) body() string {
	if c.items == nil {
		return `{"model":"m",` + c.fields + `}`
	}
	return `{"model":"m",` + c.fields + `"input":` + responses.Array(c.items...) + `}`
}

func (c ruleCase) options() sanitize.Options {
	profile, _ := responses.ProfileNamed(c.profile)
	return sanitize.Options{Profile: profile, Purpose: c.purpose, DropTools: []string{"image_generation"}, Remedies: []sanitize.Remedy{c.remedy}}
}

const (
	ask     = `{"role":"user","content":"Go"}`
	thought = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"gAAAA"}`
	said    = `{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":"Hi"}]}`
	call    = `{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}`
	result  = `{"type":"function_call_output","call_id":"c","output":"4 C"}`
	search  = `{"type":"file_search_call","id":"fs_1","status":"completed","queries":[]}`
	tools   = `"tools":[{"type":"function","name":"f"}],`
	codex   = `"store":false,"stream":true,"instructions":"",`
	png     = "iVBORw0KGgoAAAANSUhEUg=="
	reply   = `{"role":"assistant","content":"Hi"}`
	picture = `{"type":"input_image","image_url":"https://example.com/a.png"}`
	file    = `{"role":"user","content":[{"type":"input_text","text":"Read"},{"type":"input_file","file_id":"file-1"}]}`
	hosted  = `"tools":[{"type":"function","name":"f"},{"type":"image_generation"},{"type":"web_search","search_context_size":"low"}],`
	noItems = `"tools":[{"type":"function","name":"f","parameters":{"type":"object","properties":{"a":{"type":"array"}}}}],`

	houseRule = `{"role":"developer","content":"Use tabs"}`
	imageByID = `{"role":"user","content":[{"type":"input_image","file_id":"file-1"}]}`
	twoTools  = `"tools":[{"type":"function","name":"f"},{"type":"custom","name":"g"}],`
)

func with(item, key, value string) string { return responses.Set(item, key, value) }

func image(url string) string {
	return `{"role":"user","content":[{"type":"input_image","image_url":"` + url + `"}]}`
}

func items(raws ...string) []string { return raws }

func quirk(q responses.Quirk) sanitize.Remedy { return sanitize.Remedy{Quirks: []responses.Quirk{q}} }

func edits(list ...sanitize.Edit) sanitize.Remedy { return sanitize.Remedy{Edits: list} }

func dropTool(toolType string) sanitize.Remedy {
	return edits(sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InTool, Type: toolType})
}

var ruleCases = []ruleCase{
	{name: "developer_role", profile: "ollama", items: items(houseRule, ask, reply, houseRule, ask)},
	{name: "developer_role when none leads", profile: "ollama", items: items(ask, reply, houseRule, ask)},
	{name: "json_object", profile: "ollama", fields: `"text":{"format":{"type":"json_object"},"verbosity":"low"},`, items: items(ask)},
	{name: "response_format", profile: "llamacpp", fields: `"text":{"format":{"type":"json_schema","name":"n","strict":true,"schema":{"type":"array"}}},`, items: items(ask)},
	{name: "response_format any object", profile: "llamacpp", fields: `"text":{"format":{"type":"json_object"}},`, items: items(ask)},
	{name: "narrow_tools", profile: "llamacpp", fields: twoTools + `"tool_choice":{"type":"custom","name":"g"},`, items: items(ask)},
	{name: "narrow_tools allowed", profile: "ollama", fields: twoTools + `"tool_choice":{"type":"allowed_tools","mode":"auto","tools":[{"type":"function","name":"f"}]},`, items: items(ask)},
	{name: "withhold_tools", profile: "ollama", fields: tools + `"tool_choice":"none",`, items: items(ask, call, result)},
	{name: "image_file_id", profile: "ollama", items: items(imageByID, reply, imageByID)},
	{name: "fold_updates", profile: "ollama", fields: `"reasoning":{"effort":"low","summary":"auto"},`, items: items(ask, effort("high"), reply, ask)},
	{name: "adjacent_updates", items: items(ask, effort("low"), update(`"text":{"verbosity":"low"}`), effort("high"), ask)},
	{name: "plain_parts", profile: "ollama", items: items(ask, `{"type":"message","role":"assistant","content":[{"type":"refusal","refusal":"No"}]}`, ask)},
	{name: "no_audio", remedy: quirk(responses.NoAudio), items: items(with(ask, "content", `[{"type":"input_audio","input_audio":{"data":"AAAA"}}]`), reply, ask)},
	{name: "no_video", remedy: quirk(responses.NoVideo), items: items(with(ask, "content", `[{"type":"input_video","video_url":"a.mp4"}]`), reply, ask)},
	{
		name: "whole_characters", profile: "llamacpp", fields: `"instructions":"\ude00 cut",`,
		items: items(ask, with(call, "arguments", `"{\"a\":\"\\ud83d\"}"`), with(result, "output", `"\uD83D\ud83d\ude00 \\ud83d \\\ud83d `+"\xff"+`"`)),
	},
	{name: "missing_reasoning", remedy: quirk(responses.NeedsCallReasoning), items: items(ask, reply, call, result, with(thought, "id", "null"), with(call, "call_id", `"d"`), with(result, "call_id", `"d"`))},
	{name: "lower_max_output", fields: `"max_output_tokens":9000,`, items: items(ask), remedy: sanitize.Remedy{OutputRoom: 5000}},
	{name: "join_messages", items: items(ask, image("https://example.com/a.png"), with(said, "id", "null"), `{"role":"assistant","content":"More"}`, ask),
		remedy: sanitize.Remedy{Quirks: []responses.Quirk{responses.NeedsAlternatingRoles}}},
	{name: "strip_blob of a signature", items: items(ask, `{"type":"reasoning","summary":[{"type":"summary_text","text":"Hm"}],"signature":"EuYB"}`, call, result),
		remedy: sanitize.Remedy{Blobs: sanitize.NewMarks("EuYB")}},
	{name: "store_false", profile: "codex", fields: `"store":true,"stream":true,"instructions":"",`, items: items(ask)},
	{name: "stream_true", profile: "codex", fields: `"store":false,"instructions":"",`, items: items(ask)},
	{name: "add_instructions", profile: "codex", fields: `"store":false,"stream":true,"instructions":null,`, items: items(ask)},
	{name: "input_array", profile: "codex", fields: codex + `"input":"Go"`},
	{name: "drop_param but never store:false", profile: "groq", fields: `"store":false,"truncation":"auto",`, items: items(ask)},
	{
		name: "drop_param that was learnt", fields: `"reasoning":{"effort":"low","summary":"auto"},"include":["a.b","c.d"],`, items: items(ask),
		remedy: sanitize.Remedy{Params: []string{"reasoning.summary"}, Includes: []string{"a.b"}},
	},
	{
		name: "move_additional_tools", profile: "bedrock", fields: tools,
		items: items(`{"type":"additional_tools","tools":[{"type":"function","name":"f","description":"newer"},{"type":"function","name":"g"}]}`, ask),
	},
	{name: "tool_choice_without_tools", profile: "xai", fields: `"tool_choice":"none",`, items: items(ask)},
	{
		name: "summary_tool_choice with the reasoning lost", profile: "azure", purpose: sanitize.Summary, fields: `"tool_choice":{"type":"function","name":"gone"},`,
		items: items(ask, said, search, with(call, "id", `"fc_1"`), result, ask),
	},
	{
		name: "unknown_field", items: items(ask, `{"role":"assistant","content":[{"type":"output_text","text":"Hi","parsed":null}]}`, ask),
		remedy: sanitize.Remedy{Fields: []sanitize.Field{{Type: "message", Path: "content.parsed"}}},
	},
	{name: "chat_reasoning", items: items(ask, `{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hm"}],`+
		`"encrypted_content":"turnmend-thought.1.owner.reasoning..Hm"}`, call, result)},
	{name: "strip_blob", items: items(ask, thought, said, ask), remedy: sanitize.Remedy{Blobs: sanitize.NewMarks("gAAAA")}},
	{name: "failed_image_call", fields: `"store":false,`, items: items(ask, `{"type":"image_generation_call","id":"ig_1","status":"failed","result":null}`, ask)},
	{name: "repeated_item", items: items(ask, thought, said, thought, said, ask)},
	{name: "strip_reasoning_content", profile: "codex", fields: codex, items: items(ask, with(thought, "content", `[{"type":"reasoning_text","text":"Hm"}]`), said, ask)},
	{name: "plain_reasoning", profile: "llamacpp", items: items(ask, thought, `{"type":"reasoning","summary":[{"type":"summary_text","text":"Hm"}]}`, call, result)},
	{name: "plain_items", profile: "ollama", items: items(ask,
		`{"type":"web_search_call","id":"ws_1","action":{"query":"Oslo"}}`,
		`{"type":"custom_tool_call","call_id":"a","name":"run","input":"date"}`, `{"type":"custom_tool_call_output","call_id":"a","output":"Monday"}`,
		`{"type":"shell_call","call_id":"b","action":{"commands":["ls"]}}`,
		`{"type":"shell_call_output","call_id":"b","output":[{"stdout":"a.go","stderr":"","outcome":{"type":"exit","exit_code":0}}]}`)},
	{name: "output_type", items: items(ask, `{"type":"custom_tool_call","call_id":"c","name":"run","input":"date"}`, result)},
	{name: "repeated_output in one turn", items: items(ask, call, with(result, "output", `"aborted"`), result, result)},
	{name: "repeated_output in a later turn", items: items(ask, call, with(result, "output", `"running"`), with(said, "id", "null"), result)},
	{name: "orphan_output", items: items(ask, result, `{"type":"apply_patch_call_output","call_id":"p","status":"completed"}`)},
	{name: "orphan_output that the server lacks too", fields: `"previous_response_id":"resp_1",`, items: items(result, with(result, "call_id", `"d"`)), remedy: sanitize.Remedy{Calls: sanitize.NewMarks("d")}},
	{name: "missing_output", items: items(ask, thought, with(call, "id", `"fc_1"`), said, ask, `{"type":"shell_call","call_id":"s","action":{"commands":["ls"]}}`, ask)},
	{name: "missing_output of a computer call", items: items(ask, `{"type":"computer_call","call_id":"c","action":{"type":"click"}}`, ask)},
	{name: "missing_output of a call on the server", fields: `"previous_response_id":"resp_1",`, items: items(ask), remedy: sanitize.Remedy{ServerCall: "c"}},
	{name: "missing_output after a parent", fields: `"previous_response_id":"resp_1",`, items: items(ask, call, ask)},
	{name: "repeated_call_id", items: items(ask, call, result, call, with(call, "name", `"g"`), result, with(result, "output", `"of g"`))},
	{name: "long_call_id", profile: "openai", items: items(ask, with(call, "call_id", `"`+strings.Repeat("c", 65)+`"`), with(result, "call_id", `"`+strings.Repeat("c", 65)+`"`))},
	{name: "adjacent_outputs", profile: "deepseek", items: items(ask, call, `{"role":"developer","content":"Note"}`, result)},
	{name: "tool_name", items: items(ask, with(call, "name", `"functions.a b"`), result)},
	{name: "tool_namespace", fields: `"tools":[{"type":"namespace","name":"ns","tools":[{"type":"function","name":"f"}]}],`, items: items(ask, call, result)},
	{name: "payload_type", items: items(ask, with(call, "arguments", `{"a":1}`), with(result, "output", `{"b":2}`))},
	{name: "json_arguments", profile: "llamacpp", items: items(ask, with(call, "arguments", `"{\"a\":"`), result)},
	{name: "required_field", items: items(ask, responses.Delete(thought, "summary"), said, ask)},
	{name: "part_type", items: items(`{"role":"user","content":[{"type":"output_text","text":"Go","annotations":[]}]}`, `{"role":"assistant","content":[{"type":"input_text","text":"Hi"}]}`, ask)},
	{name: "attachment", items: items(image("data:image/png;base64,"), image("data:image/png;base64,data:image/png;base64,"+png), image("data:image;base64,"+png[:22]))},
	{name: "computer_actions", profile: "azure", items: items(ask, `{"type":"computer_call","call_id":"c","action":{"type":"screenshot"}}`,
		`{"type":"computer_call_output","call_id":"c","output":{"type":"computer_screenshot","file_id":"f"}}`)},
	{name: "system_role", profile: "codex", fields: codex, items: items(`{"role":"system","content":"Be brief"}`, ask)},
	{name: "detach_id of a broken run", items: items(ask, thought, said, call, result)},
	{name: "detach_id in a run that must keep one", items: items(ask, thought, search, with(said, "id", `"bad id"`), ask)},
	{name: "detach_id of a reference to reasoning", items: items(ask, `{"type":"item_reference","id":"rs_1"}`, call, result)},
	{name: "detach_id of ours on a blob", items: items(ask, with(thought, "id", `"rs_`+responses.OwnIDMark+`1"`), said, ask)},
	{name: "detach_id that is stale", items: items(ask, thought, said, ask), remedy: sanitize.Remedy{IDs: sanitize.NewMarks("msg_1")}},
	{name: "drop_reasoning", fields: `"store":false,`, items: items(ask, responses.Delete(thought, "encrypted_content"), said, ask)},
	{name: "drop_idless_reasoning", items: items(ask, thought, ask), remedy: sanitize.Remedy{Quirks: []responses.Quirk{responses.NeedsReasoningID}}},
	{name: "assistant_string_content", profile: "vllm", items: items(ask, said, ask)},
	{name: "message_type", profile: "llamacpp", items: items(ask, reply, ask)},
	{name: "drop_tool that the operator lists", fields: hosted, items: items(ask), remedy: dropTool("image_generation")},
	{name: "repeated_tool", profile: "deepseek", fields: `"tools":[{"type":"function","name":"f"},{"type":"function","name":"g"},{"name":"f","type":"function"}],`, items: items(ask)},
	{
		name: "function_tools", profile: "vllm", fields: `"tools":[{"type":"custom","name":"run"}],"tool_choice":{"type":"custom","name":"run"},`,
		items: items(ask, `{"type":"custom_tool_call","call_id":"a","name":"run","input":"date"}`, `{"type":"custom_tool_call_output","call_id":"a","output":"Monday"}`),
	},
	{
		name: "function_tools that a server would skip", profile: "llamacpp",
		items: items(`{"type":"additional_tools","tools":[{"type":"namespace","name":"ns","tools":[{"type":"function","name":"f"}]}]}`, ask, with(call, "namespace", `"ns"`), result),
	},
	{
		name: "chat_forms", remedy: quirk(responses.NoChatForms),
		fields: `"tools":[{"type":"function","function":{"name":"f"}}],"tool_choice":{"type":"function","function":{"name":"f"}},`,
		items: items(`{"role":"user","content":[{"type":"file","file":{"file_id":"file-1"}},{"type":"input_image","image_url":{"url":"https://example.com/a.png"}}]}`,
			`{"role":"assistant","content":null,"tool_calls":[{"id":"c","type":"function","function":{"name":"f","arguments":"{}"}}]}`,
			`{"role":"tool","tool_call_id":"c","content":"4 C"}`),
	},
	{name: "function_tools of an output with no call", profile: "xai", items: items(ask, `{"type":"custom_tool_call_output","call_id":"a","output":"Monday"}`)},
	{name: "hosted_tools", profile: "llamacpp", fields: hosted, items: items(ask)},
	{name: "loosen_schema", profile: "openai", fields: noItems, items: items(ask)},
	{
		name: "drop_param at one effort", fields: `"temperature":0,"reasoning":{"effort":"high"},`, items: items(ask),
		remedy: edits(sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InParam, Path: "temperature", When: "reasoning.effort", Is: `"high"`}),
	},
	{
		name: "drop_field", fields: hosted, items: items(ask, with(call, "status", "null"), result),
		remedy: edits(
			sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InTool, Type: "web_search", Path: "search_context_size"},
			sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InItem, Type: "function_call", Path: "status", If: "null"}),
	},
	{name: "null_field", profile: "xai", items: items(ask, with(call, "status", "null"), result)},
	{name: "agent_message", profile: "xai", items: items(ask,
		`{"type":"agent_message","author":"a","recipient":"b","content":[{"type":"input_text","text":"Done"},{"type":"encrypted_content","encrypted_content":"All pass"}]}`)},
	{name: "drop_all_reasoning", items: items(ask, thought, said, ask), remedy: quirk(responses.NoReasoningItems)},
	{name: "missing_call_id", profile: "deepseek", items: items(ask, responses.Delete(call, "call_id"), responses.Delete(result, "call_id"),
		`{"type":"function_call_output","name":"timer","output":"Rang"}`)},
	{
		name: "expired_container", remedy: sanitize.Remedy{Containers: sanitize.NewMarks("cntr_1")},
		items: items(ask, `{"type":"code_interpreter_call","id":"ci_1","container_id":"cntr_1","code":"1+1","outputs":[{"type":"logs","logs":"2"}]}`,
			`{"role":"assistant","content":[{"type":"output_text","text":"Two","annotations":[{"container_id":"cntr_1"},{"container_id":"cntr_2"}]}]}`, ask),
	},
	{
		name: "attachment that was unreadable", items: items(image("https://example.com/a.png"), image("https://example.com/b.png"), image("https://example.com/a.png")),
		remedy: sanitize.Remedy{Attachments: sanitize.NewMarks("https://example.com/a.png")},
	},
	{name: "no_images", remedy: quirk(responses.NoImages), items: items(image("https://example.com/a.png"),
		`{"type":"computer_call","call_id":"c","action":{"type":"screenshot"}}`,
		`{"type":"computer_call_output","call_id":"c","output":{"type":"computer_screenshot","file_id":"f"}}`, image("https://example.com/b.png"))},
	{name: "no_files", profile: "llamacpp", items: items(file, said, ask)},
	{
		name: "evict_image", remedy: sanitize.Remedy{MaxImages: 2},
		items: items(image("https://example.com/1.png"), reply, image("https://example.com/2.png"), reply, image("https://example.com/3.png")),
	},
	{
		name: "evict_image for its bytes", remedy: sanitize.Remedy{MaxBytes: 1000},
		items: items(image("https://example.com/1.png"), image("data:image/png;base64,"+strings.Repeat("AAAA", 300)), reply, ask),
	},
	{name: "text_outputs", remedy: quirk(responses.OnlyTextOutputs), items: items(ask, call, with(call, "call_id", `"d"`),
		with(result, "output", `[{"type":"input_text","text":"Shot"},`+picture+`]`), with(result, "call_id", `"d"`))},
	{
		name: "clamp_value", fields: `"max_output_tokens":1,"reasoning":{"effort":"minimal"},"prompt_cache_key":"a key that is too long",`, items: items(ask),
		remedy: edits(
			sanitize.Edit{Op: sanitize.AtLeast, Area: sanitize.InParam, Path: "max_output_tokens", Bound: 16},
			sanitize.Edit{Op: sanitize.Set, Area: sanitize.InParam, Path: "reasoning.effort", If: `"minimal"`, To: `"low"`},
			sanitize.Edit{Op: sanitize.Hash, Area: sanitize.InParam, Path: "prompt_cache_key", Bound: 16}),
	},
	{name: "content_form", items: items(ask, reply, ask), remedy: edits(sanitize.Edit{Op: sanitize.ToParts, Area: sanitize.InItem, Type: "message", Path: "content"})},
	{
		name: "merge_system_messages", fields: `"instructions":"Be kind",`, remedy: quirk(responses.OneSystemMessage),
		items: items(`{"role":"system","content":"Be brief"}`, ask, `{"role":"developer","content":[{"type":"input_text","text":"Be exact"}]}`),
	},
	{
		name: "fill_field", fields: tools, items: items(ask, call, result),
		remedy: edits(
			sanitize.Edit{Op: sanitize.Fill, Area: sanitize.InTool, Type: "function", Path: "parameters"},
			sanitize.Edit{Op: sanitize.Fill, Area: sanitize.InItem, Type: "function_call", Path: "status"}),
	},
}

func TestEveryRule(t *testing.T) {
	var golden strings.Builder
	tested := map[string]bool{"oversized": true} // too large for a golden file
	for _, c := range ruleCases {
		rule, _, _ := strings.Cut(c.name, " ")
		fired := func(f sanitize.Repair) bool { return f.Rule == rule }
		options := c.options()
		mended, findings := mend(t, c.body(), options)
		if tested[rule] = true; !slices.ContainsFunc(findings, fired) {
			t.Errorf("%s: found only %v", c.name, findings)
		}
		// The simulated Groq rejects the store:false that must stay.
		if err := simulator.Validate([]byte(mended.String()), c.profile, simulator.Knowledge{}); err != nil && c.profile != "groq" {
			t.Errorf("%s: %v", c.name, err)
		}
		fmt.Fprintf(&golden, "# %s %v\n%s\n", c.name, places(findings), mended.Without("input"))
		for _, it := range mended.Items() {
			fmt.Fprintf(&golden, "  %s\n", it.Raw())
		}
		options.Off = []string{rule}
		if _, findings := mend(t, c.body(), options); slices.ContainsFunc(findings, fired) {
			t.Errorf("%s: it cannot be switched off", c.name)
		}
	}
	testenv.Golden(t, "sanitize/testdata/rules.golden", golden.String())
	for _, rule := range sanitize.Rules() {
		if !tested[rule.Name] {
			t.Errorf("%s has no case", rule.Name)
		}
	}
}

func places(repairs []sanitize.Repair) []string {
	var all []string
	for _, repair := range repairs {
		all = append(all, fmt.Sprintf("{%s %d}", repair.Rule, repair.Item))
	}
	return all
}

// A remedy is named if, and only if, the request is mended otherwise without it.
func TestARepairNamesTheRemedyThatAskedForIt(t *testing.T) {
	idle := sanitize.Remedy{
		ID: "idle", Params: []string{"absent"}, Fields: []sanitize.Field{{Type: "message", Path: "absent"}}, MaxImages: 100,
		IDs: sanitize.NewMarks("absent"), Blobs: sanitize.NewMarks("absent"), Calls: sanitize.NewMarks("absent"),
		Attachments: sanitize.NewMarks("absent"), Containers: sanitize.NewMarks("absent"),
		Edits: []sanitize.Edit{{Op: sanitize.Drop, Area: sanitize.InItem, Path: "absent"}},
	}
	for _, c := range ruleCases {
		options := c.options()
		options.Remedies = nil
		without, _ := mend(t, c.body(), options)
		c.remedy.ID = "own"
		options.Remedies = []sanitize.Remedy{idle, c.remedy, idle}
		mended, repairs := mend(t, c.body(), options)
		var want []string
		if mended.String() != without.String() {
			want = []string{"own"}
		}
		if got := remediesOf(repairs); !slices.Equal(got, want) {
			t.Errorf("%s: the repairs name %v, want %v", c.name, got, want)
		}
	}
}

func remediesOf(repairs []sanitize.Repair) []string {
	var ids []string
	for _, repair := range repairs {
		ids = append(ids, repair.Remedies...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func TestOneRepairNamesEachRemedyThatEditedItsItem(t *testing.T) {
	unknown := func(path string) sanitize.Remedy {
		return sanitize.Remedy{ID: path, Fields: []sanitize.Field{{Type: "message", Path: path}}}
	}
	_, repairs := mend(t, `{"input":[{"role":"user","content":"x","a":1,"b":2},{"role":"user","content":"y","b":2}]}`,
		sanitize.Options{Remedies: []sanitize.Remedy{unknown("a"), unknown("b"), unknown("c")}})
	if got, want := fmt.Sprint(repairs), "[{unknown_field 0  [a b]} {unknown_field 1  [b]}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatMustBeLeftAlone(t *testing.T) {
	signedID := `"call_1__thought__` + strings.Repeat("EuYB+/", 40) + `"`
	for _, c := range []ruleCase{
		{name: "a call id that holds a signature", items: items(ask, with(call, "call_id", signedID), with(result, "call_id", signedID))},
		{name: "the same through a relay", profile: "openrouter", items: items(ask, with(call, "call_id", signedID), with(result, "call_id", signedID))},
		{name: "reasoning that has only a signature", fields: `"store":false,`, items: items(ask, `{"type":"reasoning","summary":[],"signature":"EuYB"}`, call, result)},
		{name: "a percent-encoded image", items: items(image("data:image/svg+xml,%3Csvg%2F%3E"), image("data:image/svg+xml;utf8,<svg/>"), reply, ask)},
		{name: "a tool that the operator does not list", fields: hosted, items: items(ask), remedy: dropTool("web_search")},
		{name: "a listed tool that is forced", fields: hosted + `"tool_choice":{"type":"image_generation"},`, items: items(ask), remedy: dropTool("image_generation")},
		{name: "two tools of one name", profile: "deepseek", fields: `"tools":[{"type":"function","name":"f"},{"type":"function","name":"f","description":"d"}],`, items: items(ask)},
		{name: "a schema that an unknown provider may take", fields: noItems, items: items(ask)},
		{name: "an output format", profile: "openai", fields: `"text":{"format":{"type":"json_schema","name":"a","schema":{"type":"array"}}},`, items: items(ask)},
		{name: "an encrypted agent message", profile: "xai", items: items(ask, `{"type":"agent_message","content":[{"type":"encrypted_content","encrypted_content":"gAAAA"}]}`)},
		{name: "the newest file", items: items(ask, reply, file), remedy: quirk(responses.NoFiles)},
		{name: "the newest step's images", items: items(ask, call, with(result, "output", responses.Array(picture, picture))), remedy: sanitize.Remedy{MaxImages: 1}},
		{
			name: "a parameter at another effort", fields: `"temperature":0,"reasoning":{"effort":"none"},`, items: items(ask),
			remedy: edits(sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InParam, Path: "temperature", When: "reasoning.effort", Is: `"high"`}),
		},
		{name: "a whole run", fields: `"store":false,`, items: items(ask, thought, said, ask)},
		{name: "a run of references", purpose: sanitize.Summary, items: items(ask, `{"id":"rs_1"}`, `{"id":"msg_1"}`, ask)},
		{name: "an output whose call is on the server", fields: `"conversation":"conv_1",`, items: items(result)},
		{name: "an output after a reference", items: items(`{"id":"fc_1"}`, result)},
		{name: "an async call", items: items(ask, with(call, "async", "true"), ask)},
		{name: "a waiting program", items: items(ask, `{"type":"program","id":"cm_1","call_id":"p"}`)},
		{name: "an output with no call id", items: items(ask, `{"type":"function_call_output","name":"f","output":"x"}`)},
		{name: "a user who says the same twice", items: items(ask, ask)},
		{name: "a name that is on offer", fields: `"tools":[{"type":"function","name":"a.b"}],`, items: items(ask, with(call, "name", `"a.b"`), result)},
		{name: "the newest attachment", items: items(ask, image("data:image/png;base64,"))},
		{name: "a forced tool", profile: "azure", purpose: sanitize.Summary, fields: tools + `"tool_choice":{"type":"function","name":"f"},`, items: items(ask)},
		{name: "a required tool", profile: "xai", fields: `"tool_choice":"required",`, items: items(ask)},
		{name: "Copilot's own ids", profile: "copilot", items: items(ask, with(thought, "id", `"a+/="`), with(said, "id", `"b+/="`), ask)},
		{name: "a hosted tool that is forced", profile: "llamacpp", fields: `"tools":[{"type":"web_search"}],"tool_choice":{"type":"web_search"},`, items: items(ask)},
		{name: "a request to count", profile: "codex", purpose: sanitize.Auxiliary, fields: `"instructions":"",`, items: items(ask)},
	} {
		if mended, findings := mend(t, c.body(), c.options()); mended.String() != c.body() {
			t.Errorf("%s: found %v", c.name, findings)
		}
	}
}

func TestACallGetsOnlyTheNamespaceThatItCanMean(t *testing.T) {
	const (
		lookup = `{"type":"function","name":"lookup"}`
		crm    = `{"type":"namespace","name":"crm","tools":[` + lookup + `]}`
		called = `{"type":"function_call","call_id":"c","name":"lookup","arguments":"{}"},{"type":"function_call_output","call_id":"c","output":"x"}`
	)
	loaded := func(tool string) string {
		return `{"type":"tool_search_call","call_id":"s","arguments":{}},{"type":"tool_search_output","call_id":"s","tools":[` + tool + `]}`
	}
	updated := func(change string) string { return `{"type":"configuration_update","tools":{` + change + `}}` }
	for name, c := range map[string]struct {
		tools string
		items []string
		want  string
	}{
		"the only one":                  {crm, items(called), "crm"},
		"a search loaded a namesake":    {crm, items(loaded(lookup), called), ""},
		"an update added a namesake":    {crm, items(updated(`"add":[{"definition":`+lookup+`}]`), called), ""},
		"a namesake that is gone now":   {crm + "," + lookup, items(called, updated(`"remove":[`+lookup+`]`)), ""},
		"a search loaded the namespace": {"", items(loaded(crm), called), "crm"},
		"a namespace that came later":   {"", items(called, loaded(crm)), ""},
		"a namesake that came later":    {crm, items(called, loaded(lookup)), "crm"},
	} {
		mended, _ := mend(t, `{"tools":[`+c.tools+`],"input":`+responses.Array(c.items...)+`}`, sanitize.Options{})
		at := slices.IndexFunc(mended.Items(), func(it *responses.Item) bool { return it.Type == responses.FunctionCall })
		if got := mended.Items()[at].Get("namespace").Str(); got != c.want {
			t.Errorf("%s: the namespace is %q, want %q", name, got, c.want)
		}
	}
}

func TestAnEditsConditionSeesTheEffortInForce(t *testing.T) {
	const high = `{"type":"configuration_update","reasoning":{"effort":"high"}}`
	remedy := edits(sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InParam, Path: "temperature", When: "reasoning.effort", Is: `"high"`})
	for history, wantKept := range map[string]bool{ask: true, high: false, high + `,{"type":"compaction","encrypted_content":"x"}`: true} {
		mended, _ := mend(t, `{"temperature":0,"reasoning":{"effort":"none"},"input":[`+history+`]}`, sanitize.Options{Remedies: []sanitize.Remedy{remedy}})
		if mended.Get("temperature").Exists() != wantKept {
			t.Errorf("got %s", mended)
		}
	}
}

func TestKeepParamsBeatsEveryRemedy(t *testing.T) {
	c := ruleCase{fields: `"temperature":2,"reasoning":{"effort":"max"},"include":["a.b"],"max_output_tokens":9000,`, items: items(ask)}
	for _, remedy := range []sanitize.Remedy{
		{Params: []string{"temperature"}}, {Params: []string{"reasoning"}}, {Includes: []string{"a.b"}}, {OutputRoom: 5000},
		edits(sanitize.Edit{Op: sanitize.Drop, Area: sanitize.InParam, Path: "temperature"}),
		edits(sanitize.Edit{Op: sanitize.AtMost, Area: sanitize.InParam, Path: "temperature", Bound: 1}),
		edits(sanitize.Edit{Op: sanitize.Set, Area: sanitize.InParam, Path: "reasoning.effort", To: `"high"`}),
	} {
		options := sanitize.Options{Remedies: []sanitize.Remedy{remedy}}
		if _, findings := mend(t, c.body(), options); len(findings) == 0 {
			t.Errorf("%+v changes nothing", remedy)
		}
		options.Profile.KeepParams = []string{"temperature", "reasoning.effort", "include", "max_output_tokens"}
		if mended, _ := mend(t, c.body(), options); mended.String() != c.body() {
			t.Errorf("%+v made %s", remedy, mended)
		}
	}
}

func TestOversizedToolTextIsCutAndAUsersIsNot(t *testing.T) {
	huge := responses.Quote("start" + strings.Repeat(`"x`, 5<<20) + "end")
	c := ruleCase{items: items(with(ask, "content", huge), with(call, "arguments", huge), with(result, "output", huge))}
	if whole, _ := mend(t, c.body(), sanitize.Options{}); !strings.Contains(whole.Items()[2].Raw(), huge) {
		t.Error("an output was cut for a provider that is not known to have a limit")
	}
	mended, _ := mend(t, c.body(), sanitize.Options{Remedies: []sanitize.Remedy{quirk(responses.ShortToolText)}})
	user, arguments, output := mended.Items()[0].Get("content"), mended.Items()[1].Get("arguments").Str(), mended.Items()[2].Get("output").Str()
	if _, err := responses.ParseValue(arguments); err != nil || len(arguments) > 1<<20 || user.Raw() != huge {
		t.Errorf("%d bytes of arguments (%v), and %d of the user's", len(arguments), err, len(user.Raw()))
	}
	if len(output) > 10<<20 || !strings.HasPrefix(output, "start") || !strings.HasSuffix(output, "end") || !strings.Contains(output, "were cut") {
		t.Errorf("%d bytes of output", len(output))
	}
}

func TestSummaryRequestsAreRecognised(t *testing.T) {
	const mark = `{"request_kind":"compaction"}`
	patterns := []*regexp.Regexp{regexp.MustCompile(`^Condense`)}
	for _, c := range []struct {
		ruleCase
		header http.Header
		want   bool
	}{
		{ruleCase{items: items(ask)}, http.Header{"X-Turnmend-Purpose": {"summary"}}, true},
		{ruleCase{items: items(ask)}, http.Header{"X-Codex-Turn-Metadata": {mark}}, true},
		{ruleCase{fields: `"client_metadata":{"x-codex-turn-metadata":` + responses.Quote(mark) + `},`, items: items(ask)}, nil, true},
		{ruleCase{fields: `"metadata":{"purpose":"compaction"},`, items: items(ask)}, nil, true},
		{ruleCase{items: items(ask, responses.NewMessage("user", "You are performing a CONTEXT CHECKPOINT COMPACTION.").Raw())}, nil, true},
		{ruleCase{items: items(`{"role":"system","content":"You are a context summarization assistant."}`, ask)}, nil, true},
		{ruleCase{items: items(ask, with(ask, "content", `"Condense this"`))}, nil, true},
		{ruleCase{items: items(ask, with(ask, "content", `"Condense this"`), ask)}, nil, false},
		{ruleCase{items: items(ask, call, with(result, "output", `"Condense this"`))}, nil, false},
		{ruleCase{items: items(ask, `{"type":"compaction_trigger"}`)}, http.Header{"X-Codex-Turn-Metadata": {mark}}, false},
		{ruleCase{items: items(ask)}, http.Header{"X-Codex-Turn-Metadata": {`{"request_kind":"turn","note":"compaction"}`}}, false},
	} {
		request, _ := mend(t, c.body(), sanitize.Options{})
		if got := sanitize.IsSummary(request, c.header, patterns); got != c.want {
			t.Errorf("%s with %v: got %v", c.body(), c.header, got)
		}
	}
}

func TestMissingTools(t *testing.T) {
	c := ruleCase{fields: tools, items: items(`{"type":"additional_tools","tools":[{"type":"namespace","name":"db","tools":[{"type":"function","name":"query"}]}]}`)}
	request, _ := mend(t, c.body(), sanitize.Options{})
	if got := sanitize.MissingTools(request, []string{"f", "db.query", "query", "write"}); !slices.Equal(got, []string{"write"}) {
		t.Errorf("got %v", got)
	}
}
