package chat_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/chat"
	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/responses"
)

const (
	owner = thought.Owner("owner")
	user  = `{"role":"user","content":"Go"}`
	tool  = `{"type":"function","name":"read","parameters":{"b":1, "a":2},"strict":null}`
)

func call(id string) string {
	return `{"type":"function_call","call_id":"` + id + `","name":"read","arguments":"{ }"}`
}

func chatCall(id, rest string) string {
	return `{"id":"` + id + `","type":"function","function":{"name":"read","arguments":"{ }"}` + rest + `}`
}

func output(id string) string {
	return `{"type":"function_call_output","call_id":"` + id + `","output":"of ` + id + `"}`
}

func say(text string) string { return responses.NewMessage("assistant", text).Raw() }

func reasoning(t thought.Thought, whose thought.Owner) string {
	return `{"type":"reasoning","summary":[],"encrypted_content":` + thought.Encode(t, whose) + `}`
}

func input(items ...string) string { return `{"input":` + responses.Array(items...) + `}` }

func parse(t testing.TB, body string) *responses.Request {
	t.Helper()
	request, err := responses.Parse(body)
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func dialect(quirks ...responses.Quirk) chat.Dialect {
	return chat.Dialect{Has: responses.Profile{Quirks: quirks}.Has, Owner: owner}
}

func translate(t *testing.T, body string, quirks ...responses.Quirk) *chat.Request {
	t.Helper()
	translated, err := chat.Translate(parse(t, body), dialect(quirks...))
	if err != nil {
		t.Fatal(err)
	}
	if !json.Valid([]byte(translated.String())) {
		t.Fatalf("it is not JSON: %s", translated)
	}
	return translated
}

func TestHistories(t *testing.T) {
	thinks := thought.Thought{Field: thought.Reasoning, Text: `"Hm"`}
	signed := thought.Thought{Calls: []thought.Call{{ID: "a", Extra: `{"s":1}`}}}
	const outputOfA = `{"role":"tool","tool_call_id":"a","content":"of a"}`
	for name, c := range map[string]struct {
		items  []string
		quirks []responses.Quirk
		want   string
	}{
		"one step is one message, and what stood between its outputs follows them": {
			items: []string{call("a"), say("Also"), reasoning(thinks, owner), call("b"), output("b"), `{"role":"developer","content":"N"}`, output("a")},
			want: `{"role":"assistant","content":"Also","reasoning":"Hm","tool_calls":[` + chatCall("a", "") + "," + chatCall("b", "") + `]},` +
				`{"role":"tool","tool_call_id":"b","content":"of b"},` + outputOfA + `,{"role":"system","content":"N"}`,
		},
		"another model's reasoning stays behind": {items: []string{reasoning(thinks, "other"), say("Hi")}, want: `{"role":"assistant","content":"Hi"}`},
		"thinking goes back as a part": {
			items: []string{reasoning(thought.Thought{Field: thought.Content, Text: `"Hm"`}, owner), say("Hi")},
			want:  `{"role":"assistant","content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}]},{"type":"text","text":"Hi"}]}`,
		},
		"a stand-in does not replace a signature": {
			items: []string{reasoning(signed, owner), call("a")}, quirks: []responses.Quirk{responses.NeedsCallSignature},
			want: `{"role":"assistant","content":null,"tool_calls":[` + chatCall("a", `,"extra_content":{"s":1}`) + `]}`,
		},
		"plain reasoning comes before a stand-in": {
			items: []string{`{"type":"reasoning","summary":[{"type":"summary_text","text":"Plan"}]}`, say("Hi")}, quirks: []responses.Quirk{responses.NeedsChatReasoning},
			want: `{"role":"assistant","content":"Hi","reasoning_content":"Plan"}`,
		},
		"words go as one string, as they were spelled": {
			items: []string{`{"role":"user","content":[{"type":"input_text","text":"\u00e9"},{"type":"input_text","text":"\/"}]}`},
			want:  `{"role":"user","content":"\u00e9\n\/"}`,
		},
		"attachments": {
			items: []string{`{"role":"user","content":[{"type":"input_image","image_url":"u","detail":"low"},{"type":"input_file","filename":"f","file_data":"d"}]}`},
			want:  `{"role":"user","content":[{"type":"image_url","image_url":{"url":"u","detail":"low"}},{"type":"file","file":{"file_data":"d","filename":"f"}}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := translate(t, input(c.items...), c.quirks...).String(), `{"messages":[`+c.want+`]}`; got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestParameters(t *testing.T) {
	const chatTool = `"tools":[{"type":"function","function":{"name":"read","parameters":{"b":1, "a":2}}}]`
	for _, c := range []struct {
		given, want string
		quirks      []responses.Quirk
	}{
		{given: `"store":false,"top_p":null,"cache_salt":"s","stream":true`, want: `"cache_salt":"s","stream":true,"stream_options":{"include_usage":true}`},
		{given: `"max_output_tokens":5,"reasoning":{"effort":"low","summary":"auto","exclude":true}`, want: `"max_tokens":5,"reasoning_effort":"low","reasoning":{"exclude":true}`},
		{given: `"max_output_tokens":5,"max_tokens":6`, want: `"max_tokens":5`},
		{given: `"n":1,"tools":[],"tool_choice":"auto","parallel_tool_calls":true`, want: `"n":1`},
		{given: `"n":1,"user":"u","text":{"verbosity":"low"}`, want: `"n":1`, quirks: []responses.Quirk{responses.NoChatHints}},
		{given: `"text":{"format":{"type":"json_schema","name":"n","schema":{}}}`, want: `"response_format":{"type":"json_schema","json_schema":{"name":"n","schema":{}}}`},
		{given: `"text":{"format":{"type":"json_object"}},"response_format":{"a":1}`, want: `"response_format":{"a":1}`, quirks: []responses.Quirk{responses.NeedsResponseFormat}},
		{given: `"tools":[` + tool + `],"tool_choice":{"type":"function","name":"read"}`, want: chatTool + `,"tool_choice":{"type":"function","function":{"name":"read"}}`},
		{
			given: `"tools":[{"type":"function","name":"erase"},` + tool + `],"tool_choice":{"type":"allowed_tools","mode":"required","tools":[{"name":"read"}]}`,
			want:  chatTool + `,"tool_choice":"required"`,
		},
	} {
		if got, want := translate(t, "{"+c.given+"}", c.quirks...).String(), `{"messages":[],`+c.want+"}"; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestWhatChatCannotSayIsNamed(t *testing.T) {
	part := func(raw string) string { return input(user, responses.MessageOf("user", raw)) }
	for body, want := range map[string]string{
		`{"background":true}`:                                  "`background`",
		`{"tool_choice":"required"}`:                           "demands a call",
		`{"tool_choice":{"type":"web_search"}}`:                `"web_search"`,
		`{"tools":[{"type":"custom","name":"c"}]}`:             `"custom"`,
		`{"tools":[{"type":"function","strict":true}]}`:        "`strict`",
		`{"text":{"format":{"type":"json_object"}}}`:           "`text.format`",
		input(`{"type":"compaction"}`):                         "compaction item, in input[0]",
		input(`{"type":"next_year"}`):                          `"next_year"`,
		part(`{"type":"input_image","file_id":"f"}`):           "`file_id`, in input[1]",
		part(`{"type":"input_file","file_url":"u"}`):           "`file_url`",
		part(`{"type":"input_hologram"}`):                      `"input_hologram"`,
		input(responses.MessageOf("system", `{"type":"new"}`)): "the role system",
	} {
		_, err := chat.Translate(parse(t, body), dialect(responses.IgnoresFormat, responses.IgnoresStrict))
		if !errors.Is(err, apierror.NotInChat) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", body, err, want)
		}
	}
}

func TestHashedIDsStayPairedAndDistinct(t *testing.T) {
	stem := strings.Repeat("x", 50)
	for quirk, most := range map[responses.Quirk]int{responses.CallIDsOf9: 9, responses.CallIDsOf40: 40} {
		var got struct {
			Messages []struct {
				Calls  []struct{ ID string } `json:"tool_calls"`
				Answer string                `json:"tool_call_id"`
			}
		}
		body := translate(t, input(call(stem+"1"), call(stem+"2"), output(stem+"1"), output(stem+"2")), quirk).String()
		if err := json.Unmarshal([]byte(body), &got); err != nil {
			t.Fatal(err)
		}
		one, two := got.Messages[0].Calls[0].ID, got.Messages[0].Calls[1].ID
		if one == two || len(one) > most || got.Messages[1].Answer != one || got.Messages[2].Answer != two {
			t.Errorf("%s: %s", quirk, body)
		}
	}
}

func TestPathsLeadBackToTheRequest(t *testing.T) {
	body := `{"instructions":"I","tools":[` + tool + `],"input":` + responses.Array(user, say("Hi"), call("a"), call("b"), user, output("b"), output("a")) + "}"
	translated := translate(t, body)
	for path, want := range map[string]string{
		"messages.0.content": "messages.0.content", "messages.99": "messages.99", "messages.1.role": "input.0.role",
		"messages.2.assistant.tool_calls.1.function.arguments": "input.3.arguments", "messages.2.tool_calls.0.id": "input.2.call_id",
		"messages.3.content.0": "input.5.output", "messages.5.content.0.image_url.detail": "input.4.content.0.detail",
		"tools.0.function.parameters.type": "tools.0.parameters.type", "response_format.json_schema.schema": "text.format.schema",
		"max_tokens": "max_output_tokens",
	} {
		if got := strings.Join(translated.Locate(strings.Split(path, "."), parse(t, body)), "."); got != want {
			t.Errorf("%s leads to %s, want %s", path, got, want)
		}
	}
}

func longHistory(steps int) []string {
	items := []string{user}
	for n := range steps {
		id := fmt.Sprint("call_", n)
		result := responses.Set(output(id), "output", responses.Quote(strings.Repeat("a line\n", 40*(n%12))))
		items = append(items, reasoning(thought.Thought{Field: thought.Reasoning, Text: `"Hm"`}, owner), say("On it"), call(id), result)
	}
	return items
}

func TestAHistoryThatGrowsKeepsItsPrefix(t *testing.T) {
	before := ""
	for steps := range 30 {
		now := translate(t, input(append(longHistory(steps), user)...), responses.CallIDsOf9, responses.NoUserAfterTool).String()
		if !strings.HasPrefix(now, before) {
			t.Fatalf("the prefix moved at step %d", steps)
		}
		before = strings.TrimSuffix(translate(t, input(longHistory(steps)...), responses.CallIDsOf9).String(), "]}")
	}
}

func FuzzTranslate(f *testing.F) {
	f.Add(input(longHistory(2)...))
	f.Add(`{"tools":[` + tool + `,7],"tool_choice":{"name":1},"reasoning":[1],"text":{"format":"x"},"input":[{"role":"assistant"},{"type":"function_call"}]}`)
	f.Add(`{"reasoning":{"a":null,"b":1},"text":{"format":{"type":"json_schema"}},"a\"b":1,"input":[{"type":"function_call_output"}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		request, err := responses.Parse(body)
		if err != nil {
			return
		}
		translated, err := chat.Translate(request, dialect())
		if err == nil && !json.Valid([]byte(translated.String())) {
			t.Fatalf("it is not JSON: %s", translated)
		}
	})
}

func BenchmarkTranslate(b *testing.B) {
	for name, steps := range map[string]int{"16KB": 9, "1MB": 480} {
		b.Run(name, func(b *testing.B) {
			request := parse(b, input(longHistory(steps)...))
			b.SetBytes(int64(request.Size()))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := chat.Translate(request, dialect()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
