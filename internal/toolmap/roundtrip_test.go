package toolmap_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/internal/toolmap"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

type object = map[string]any

var functionName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// names collide often: with each other once they are joined, cleaned or cut, and with the kinds that have no name.
var names = rapid.OneOf(
	rapid.SampledFrom([]string{"a", "b", "a__b", "a.b", "a b", "a_", "_b", "shell", "apply_patch", "tool_search", "functions", `"\`, "größe"}),
	rapid.Map(rapid.StringMatching(`[ab]{1,9}`), func(end string) string { return strings.Repeat("n", 58) + end }),
	rapid.StringN(1, 80, -1),
)

// A tool is one that a client offers.
type tool struct{ kind, namespace, name string }

var anyTool = rapid.Custom(func(t *rapid.T) tool {
	kind := rapid.SampledFrom([]string{"function", "custom", "function", "custom", "tool_search", "shell", "apply_patch", "local_shell"}).Draw(t, "kind")
	if kind != "function" && kind != "custom" {
		return tool{kind: kind}
	}
	namespace := rapid.OneOf(rapid.Just(""), names).Draw(t, "namespace")
	if namespace == "functions" {
		namespace = ""
	}
	return tool{kind, namespace, names.Draw(t, "name")}
})

var toolSets = rapid.SliceOfNDistinct(anyTool, 1, 12, rapid.ID)

func definitions(offered []tool) []object {
	var list []object
	for _, o := range offered {
		definition := object{"type": o.kind}
		if o.name != "" {
			definition["name"] = o.name
		}
		if o.kind == "tool_search" {
			definition["execution"] = "client"
		}
		if o.namespace != "" {
			definition = object{"type": "namespace", "name": o.namespace, "tools": []object{definition}}
		}
		list = append(list, definition)
	}
	return list
}

// call returns a call of the tool in the client's form, with no id or status.
func (o tool) call(callID, text string) object {
	call := map[string]object{
		"function":    {"type": "function_call", "name": o.name, "arguments": encode(object{"text": text})},
		"custom":      {"type": "custom_tool_call", "name": o.name, "input": text},
		"tool_search": {"type": "tool_search_call", "execution": "client", "arguments": object{"query": text, "limit": 8}},
		"shell":       {"type": "shell_call", "action": object{"commands": []string{text, "ls"}, "timeout_ms": 1000}},
		"apply_patch": {"type": "apply_patch_call", "operation": object{"type": "create_file", "path": "a.go", "diff": text}},
		"local_shell": {"type": "local_shell_call", "action": object{"type": "exec", "command": []string{text}, "env": object{"A": text}}},
	}[o.kind]
	call["call_id"] = callID
	if o.namespace != "" {
		call["namespace"] = o.namespace
	}
	return call
}

func outputOf(call object) object {
	if call["type"] == "tool_search_call" {
		return object{"type": "tool_search_output", "call_id": call["call_id"], "execution": "client", "tools": []object{}}
	}
	return object{"type": fmt.Sprint(call["type"], "_output"), "call_id": call["call_id"], "output": "done"}
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

type failer interface{ Fatalf(string, ...any) }

func parse(t failer, body string) *responses.Request {
	request, err := responses.Parse(body)
	if err != nil {
		t.Fatalf("%v: %s", err, body)
	}
	return request
}

func value(t failer, text string) responses.Value {
	v, err := responses.ParseValue(text)
	if err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return v
}

func sameJSON(a, b string) bool {
	return gjson.Valid(a) && gjson.Valid(b) && reflect.DeepEqual(gjson.Parse(a).Value(), gjson.Parse(b).Value())
}

func translate(request *responses.Request) *responses.Request {
	sent, _ := sanitize.Mend(request, sanitize.Options{Profile: responses.Profile{Quirks: []responses.Quirk{responses.OnlyFunctionTools}}})
	return sent
}

func TestACallComesBackAsItWent(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		offered := toolSets.Draw(t, "tools")
		var calls []object
		for at, o := range offered {
			calls = append(calls, o.call(fmt.Sprint("call_", at), rapid.String().Draw(t, "text")))
		}
		request := parse(t, encode(object{"tools": definitions(offered), "input": calls}))
		m := toolmap.NewMap(request)
		functions := gjson.Parse(m.Functions(request)).Array()
		if len(functions) != len(offered) {
			t.Fatalf("%d tools became %d functions", len(offered), len(functions))
		}
		for at, it := range request.Items() {
			sent := m.Call(it)
			name := sent.Get("name").Str()
			if sent.Type != responses.FunctionCall || !functionName.MatchString(name) || !gjson.Valid(sent.Get("arguments").Str()) || sent.Get("namespace").Exists() {
				t.Fatalf("not a plain function's call: %s", sent.Raw())
			}
			if functions[at].Get("type").Str != "function" || functions[at].Get("name").Str != name {
				t.Fatalf("the call of %s is not one of %s", name, functions[at].Raw)
			}
			back := responses.Delete(responses.Delete(toolmap.NewMap(request).Restore(sent.Value), "id"), "status")
			if !sameJSON(back, it.Raw()) {
				t.Fatalf("%s went as %s, and came back as %s", it.Raw(), sent.Raw(), back)
			}
		}
	})
}

func TestALongerHistoryMapsToALongerCopy(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		all := toolSets.Draw(t, "tools")
		offered := rapid.IntRange(1, len(all)).Draw(t, "offered at first")
		first := definitions(all[:offered])
		history := []object{{"role": "user", "content": "Go."}}
		var before *responses.Request
		for step := range 6 {
			if offered < len(all) && rapid.Bool().Draw(t, "adds a tool") {
				history = append(history, object{"type": "additional_tools", "role": "developer", "tools": definitions(all[offered : offered+1])})
				offered++
			}
			call := rapid.SampledFrom(all[:offered]).Draw(t, "called").call(fmt.Sprint("call_", step), "text")
			history = append(history, call, outputOf(call))
			after := translate(parse(t, encode(object{"tools": first, "input": history})))
			if len(after.Items()) != 3+2*step {
				t.Fatalf("step %d has %d items: %s", step, len(after.Items()), after)
			}
			for _, list := range []string{"tools", "input"} {
				if before != nil && !startsWith(after.String(), before.String(), list) {
					t.Fatalf("%s changed from\n%s\nto\n%s", list, before, after)
				}
			}
			before = after
		}
	})
}

// startsWith compares the elements of a list in two bodies, byte for byte.
func startsWith(longer, shorter, list string) bool {
	all := gjson.Get(longer, list).Array()
	start := gjson.Get(shorter, list).Array()
	return len(all) >= len(start) && slices.EqualFunc(all[:len(start)], start, func(a, b gjson.Result) bool { return a.Raw == b.Raw })
}

func TestAToolThatHasAnothersHashedNameKeepsItsCalls(t *testing.T) {
	long := tool{kind: "custom", name: strings.Repeat("n", 70)}
	alone := parse(t, encode(object{"tools": definitions([]tool{long})}))
	hashed := gjson.Get(toolmap.NewMap(alone).Functions(alone), "0.name").Str

	both := parse(t, encode(object{"tools": definitions([]tool{{kind: "function", name: hashed}, long})}))
	m := toolmap.NewMap(both)
	if functions := m.Functions(both); gjson.Get(functions, "#").Int() != 2 {
		t.Errorf("got %s, want two functions", functions)
	}
	call := `{"type":"function_call","name":"` + hashed + `","arguments":"{}"}`
	if back := m.Restore(value(t, call)); back != call {
		t.Errorf("got %s, want %s", back, call)
	}
}

func FuzzMap(f *testing.F) {
	offered := []tool{{"function", "a", "b"}, {"custom", "", "a__b"}, {kind: "shell"}, {kind: "apply_patch"}, {kind: "local_shell"}, {kind: "tool_search"}}
	for _, o := range offered {
		call := o.call("call_1", "text")
		choice := object{"type": "allowed_tools", "tools": definitions(offered)}
		f.Add(encode(object{"tools": definitions(offered), "tool_choice": choice, "input": []object{call, outputOf(call)}}), `{"commands":"ls","type":1}`)
	}
	f.Add(`{"tool_choice":{"type":"namespace","name":"n"},"input":[{"type":"additional_tools","tools":[{"type":"namespace","name":"n","tools":[{"type":"custom","name":"x"},7]}]}]}`, `{"inp`)
	f.Fuzz(func(t *testing.T, body, arguments string) {
		request, err := responses.Parse(body)
		if err != nil {
			return
		}
		if sent := translate(request).String(); !json.Valid([]byte(sent)) {
			t.Fatalf("sent %s", sent)
		}
		m := toolmap.NewMap(request)
		for function := range value(t, m.Functions(request)).All() {
			call := `{"type":"function_call","call_id":"c","name":` + responses.Quote(function.Get("name").Str()) + `,"arguments":` + responses.Quote(arguments) + `}`
			if back := m.Restore(value(t, call)); !json.Valid([]byte(back)) || gjson.Get(back, "call_id").Str != "c" {
				t.Fatalf("%s came back as %s", call, back)
			}
		}
	})
}
