package simulator

import (
	"strings"
	"testing"
)

func TestValidate(t *testing.T) {
	call, output := Call("c", "run", "{}"), Output("c", "ok")
	localShell := Item{"type": "local_shell_call", "call_id": "c", "action": Object{}}
	image := func(url string) Item {
		return User("").With("content", []Object{{"type": "input_image", "image_url": url}})
	}
	for name, c := range map[string]struct {
		dialect string
		knows   Knowledge
		fields  Object
		items   []Item
		want    string // "" is accepted
	}{
		"call id used twice":      {items: []Item{call, output, call, output}},
		"pairs go by occurrence":  {items: []Item{call, output, call}, want: "No tool output"},
		"unique call ids":         {dialect: "unique-call-ids", items: []Item{call, output, call, output}, want: "Duplicate"},
		"output of another type":  {items: []Item{call, CustomOutput("c", "ok")}, want: "No tool call"},
		"local shell":             {items: []Item{localShell, {"type": "local_shell_call_output", "id": "c", "output": "ok"}}},
		"local shell from Codex":  {items: []Item{localShell, output}},
		"async call":              {items: []Item{call.With("async", true), User("And?")}},
		"call on the server":      {items: []Item{Reference("fc_1"), output}},
		"message on the server":   {items: []Item{Reference("msg_1"), output}, want: "No tool call"},
		"approval of nothing":     {items: []Item{{"type": "mcp_approval_response", "approval_request_id": "mcpr_1"}}, want: "mcpr_1"},
		"deepseek order":          {dialect: "deepseek", items: []Item{call, User("Wait"), output}, want: "No tool output"},
		"reasoning alone":         {items: []Item{Reasoning("rs_1", "b"), Say("Hi")}, want: "following item"},
		"wrong prefix":            {items: []Item{Say("Hi").With("id", "fc_1")}, want: "begins with 'msg'"},
		"copilot id":              {dialect: "copilot", items: []Item{Say("Hi").With("id", strings.Repeat("A+", 99))}},
		"sizes are in characters": {items: []Item{Call("c", "run", strings.Repeat("é", 1<<20)), output}},
		"arguments too long":      {items: []Item{Call("c", "run", strings.Repeat("e", 1<<20+1)), output}, want: "too long"},
		"doubled data prefix":     {items: []Item{image("data:image/png;base64,data:image/png;base64,aGk=")}, want: "invalid base64"},
		"wrong MIME type":         {items: []Item{image("data:text/plain;base64,aGk=")}, want: "MIME type 'text/plain'"},
		"parsed part":             {items: []Item{Say("").With("content", []Object{{"type": "output_text", "parsed": nil}})}, want: "content[0].parsed"},
		"field of one type":       {knows: Knowledge{UnknownFields: []string{"function_call.x"}}, items: []Item{User("Go").With("x", 1), call.With("x", 1)}, want: "input[1].x"},
		"unknown type":            {items: []Item{{"type": "novel"}}, want: "Invalid value: 'novel'"},
		"extra type":              {knows: Knowledge{ExtraTypes: []string{"novel"}}, items: []Item{{"type": "novel"}}},
		"unsupported parameter":   {knows: Knowledge{UnsupportedParams: []string{"top_p"}}, fields: Object{"top_p": 1}, want: "'top_p'"},
		"groq parameter":          {dialect: "groq", fields: Object{"store": false}, want: "property 'store'"},
		"llama.cpp arguments":     {dialect: "llamacpp", items: []Item{Call("c", "run", "{"), output}, want: "Failed to parse"},
	} {
		err := Validate(Body(c.fields, c.items...), c.dialect, c.knows)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestMemoryIsBoundedAndKeepsWhatIsNew(t *testing.T) {
	r := recent[int, int]{budget: 10}
	for i := range 100 {
		r.put(i, i, 1)
		if _, ok := r.get(max(0, i-9)); !ok || len(r.young)+len(r.old) > 20 {
			t.Fatalf("after %d: holds %v and %v", i, r.young, r.old)
		}
	}
}

func FuzzValidate(f *testing.F) {
	f.Add(Body(withTool(), User("Go"), Reasoning("rs_1", "b"), Call("c", "run", "{}").With("id", "fc_1"), Output("c", "ok")))
	f.Add([]byte(`{"model":"m","input":[null,1,{"id":2},{"role":"user","content":[3]}],"tools":[4]}`))
	f.Add([]byte(`null`))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, dialect := range Dialects() {
			if err := Validate(body, dialect, Knowledge{}); err != nil && err.Error() == "" {
				t.Error("a rejection with no message")
			}
		}
	})
}
