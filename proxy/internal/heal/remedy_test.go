package heal_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

type (
	item   = simulator.Item
	fields = simulator.Object
)

func parse(t rapid.TB, top fields, items ...item) *responses.Request {
	request, err := responses.Parse(string(simulator.Body(top, items...)))
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func rejectionOf(param, message string) rejection.Rejection {
	return rejection.Read(400, fields{"error": fields{"type": "invalid_request_error", "param": param, "message": message}}.JSON())
}

func unknownField(path string) rejection.Rejection {
	return rejectionOf(path, "Unknown parameter: '"+path+"'.")
}

// likeliest returns the first remedy for a rejection, or the zero one.
func likeliest(r rejection.Rejection, sent *responses.Request) sanitize.Remedy {
	if remedies := heal.Remedies(r, sent, sent); len(remedies) > 0 {
		return remedies[0]
	}
	return sanitize.Remedy{}
}

func TestAnUnreadableBlobMayBeOneThatIsStored(t *testing.T) {
	reasoning := item{"type": "reasoning", "id": "rs_1", "summary": []fields{{"type": "summary_text", "text": "Thinking."}}}
	call, output := simulator.Call("call_1", "run", "{}"), simulator.Output("call_1", "done")
	sent := parse(t, fields{}, reasoning, call.With("id", "fc_1"), output)
	remedy := likeliest(rejectionOf("", "The encrypted content for item rs_1 could not be verified."), sent)
	mended, _ := sanitize.Mend(sent, sanitize.Options{Remedies: []sanitize.Remedy{remedy}})
	same(t, mended.String(), parse(t, fields{}, reasoning.Without("id"), call, output).String())
}

func TestUnknownFieldGoesUnlessItMeansSomething(t *testing.T) {
	call, output := simulator.Call("call_1", "run", "{}").With("namespace", "n"), simulator.Output("call_1", "done").With("name", "run")
	part := item{"role": "user", "content": []fields{{"type": "input_text", "text": "hi", "cache_control": fields{}}}}
	for _, c := range []struct {
		item    item
		field   string
		removed string
	}{
		{call.With("status", "completed"), "status", "status"},
		{call.With("id", "fc_1"), "id", "id"},
		{output, "name", "name"},
		{part, "content[0].cache_control", "content.cache_control"},
		{item{"type": "image_generation_call", "action": "generate"}, "action", "action"},
		{call, "absent", ""},
		{call, "name", ""},
		{call, "namespace", ""},
		{call, "arguments", ""},
		{call, "call_id", ""},
		{output, "output", ""},
		{output.Without("call_id"), "name", ""},
		{part, "content[0].text", ""},
		{part.With("a user's words", 1), "a user's words", ""},
		{simulator.Reference("msg_1"), "id", ""},
		{simulator.Compaction("openai", "cmp_1"), "encrypted_content", ""},
		{item{"type": "shell_call", "call_id": "c", "action": fields{"commands": []string{"ls"}}}, "action.commands", ""},
		{item{"type": "shell_call_output", "call_id": "c", "output": []fields{{"stdout": "a.go"}}}, "output[0].stdout", ""},
		{item{"type": "code_interpreter_call", "id": "ci_1", "outputs": []fields{{"type": "logs", "logs": "2"}}}, "outputs[0].logs", ""},
		{item{"type": "computer_call", "call_id": "c", "action": fields{"type": "click", "x": 1}}, "action.x", ""},
		{item{"type": "mcp_call", "id": "mcp_1", "name": "run", "arguments": "{}"}, "arguments", ""},
		{item{"type": "mcp_approval_request", "id": "mcpr_1", "name": "run", "arguments": "{}"}, "arguments", ""},
		{item{"type": "from_the_future", "words": "Do not deploy."}, "words", ""},
	} {
		var removed []string
		sent := parse(t, nil, c.item)
		for _, remedy := range heal.Remedies(unknownField("input[0]."+c.field), sent, sent) {
			for _, field := range remedy.Fields {
				removed = append(removed, field.Path)
			}
			for _, e := range remedy.Edits {
				if e.Op == sanitize.Drop {
					removed = append(removed, e.Path)
				}
			}
		}
		removed = slices.Compact(removed)
		if strings.Join(removed, " ") != c.removed {
			t.Errorf("%s of %s: removed %q, want %q", c.field, c.item.Type(), removed, c.removed)
		}
	}
}

func TestOnlyTheUnreadableAttachmentIsBlamed(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))); err != nil {
		t.Fatal(err)
	}
	dataURL := func(data []byte) string { return "data:image/png;base64," + base64.StdEncoding.EncodeToString(data) }
	whole, cut, text := dataURL(picture.Bytes()), dataURL(picture.Bytes()[:40]), dataURL([]byte("<html>"))
	var items []item
	for _, url := range []string{whole, cut, text} {
		items = append(items, item{"role": "user", "content": []fields{{"type": "input_image", "image_url": url}}})
	}
	blamed := func(at int) sanitize.Marks {
		return likeliest(rejection.Rejection{Reason: rejection.InvalidAttachment, Status: 400, Item: at}, parse(t, nil, items...)).Attachments
	}
	same(t, blamed(-1), sanitize.NewMarks(cut, text))
	same(t, blamed(0), sanitize.NewMarks(whole))
}

func TestPairRemedyTouchesOnlyWhatTheProviderLacks(t *testing.T) {
	sent := parse(t, fields{"previous_response_id": "resp_1"}, simulator.Output("call_1", "a"), simulator.Output("call_2", "b"))
	same(t, likeliest(rejectionOf("input", "No tool call found for function call output with call_id call_2."), sent),
		sanitize.Remedy{Calls: sanitize.NewMarks("call_2")})
	for call, output := range map[string]string{
		"function": "function_call_output", "custom tool": "custom_tool_call_output", "apply patch": "apply_patch_call_output",
		"shell": "shell_call_output", "local shell": "local_shell_call_output", "tool search": "tool_search_output",
	} {
		same(t, likeliest(rejectionOf("input", "No tool output found for "+call+" call call_3."), sent), sanitize.Remedy{ServerCall: "call_3", ServerOutput: output})
	}
}

// A request lies in memory that the next one reuses, and a lesson outlives it.
func TestRemedySharesNoMemoryWithTheRequest(t *testing.T) {
	body := simulator.Body(fields{"include": []string{"a.b"}}, simulator.User("hi").With("mood", "fine"))
	sent, err := responses.Parse(unsafe.String(&body[0], len(body)))
	if err != nil {
		t.Fatal(err)
	}
	field, include := likeliest(unknownField("input[0].mood"), sent), likeliest(rejectionOf("include", "Unsupported parameter: 'include' a.b"), sent)
	clear(body)
	same(t, field.Fields, []sanitize.Field{{Type: "message", Path: "mood"}})
	same(t, include.Includes, []string{"a.b"})
}

func TestNothingIsBlamedForAValueThatARejectionAllows(t *testing.T) {
	update := item{"type": "configuration_update", "tools": fields{"add": []fields{{"definition": fields{"type": "function", "name": "f"}}}}}
	sent := parse(t, fields{"reasoning": fields{"effort": "low"}, "tools": []fields{{"type": "custom", "name": "exec"}}}, simulator.User("hi"), update)
	same(t, likeliest(rejectionOf("tools[0].type", "Invalid value: 'custom'. Supported values are: 'function'."), sent),
		sanitize.Remedy{Quirks: []responses.Quirk{responses.OnlyFunctionTools}})
	ofItem := rejectionOf("input[1].type", "Invalid value: 'configuration_update'. Supported values are: 'message' and 'reasoning'.")
	for _, remedy := range heal.Remedies(ofItem, sent, sent) {
		if len(remedy.Params)+len(remedy.Edits) > 0 {
			t.Errorf("got %+v", remedy)
		}
	}
}
