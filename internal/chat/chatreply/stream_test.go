package chatreply

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/turnmend/turnmend/internal/chat/thought"
	"github.com/turnmend/turnmend/responses"
)

var source = Source{Model: "m", Owner: thought.OwnerOf("api.example", "m")}

func delta(members string) string { return `{"choices":[{"index":0,"delta":{` + members + `}}]}` }
func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}
func toolCall(members, name, arguments string) string {
	function := responses.NewObject().Str("arguments", arguments)
	if name != "" {
		function.Str("name", name)
	}
	return delta(`"tool_calls":[{` + members + `"function":` + function.String() + `}]`)
}

func sse(chunks ...string) string { return "data: " + strings.Join(chunks, "\n\ndata: ") + "\n\n" }

type fataler interface{ Fatalf(string, ...any) }

// translate returns the final response, or why there is none. It holds the events against that response.
func translate(t fataler, body io.Reader) (responses.Value, error) {
	reader := responses.NewEventReader(NewStream(body, source))
	var final responses.Value
	var done []string
	deltas := map[string]string{}
	for sequence := 0; ; sequence++ {
		event, err := reader.Next()
		for err == nil && len(event.Data) == 0 {
			event, err = reader.Next()
		}
		if err != nil {
			isWhole := final.Exists() && final.Get("status").Str() != failed
			if !isWhole && len(done) > 0 || !final.Exists() && errors.Is(err, io.EOF) {
				t.Fatalf("it ended in %v, with %s finished", err, done)
			}
			if !final.Exists() {
				return final, err
			}
			break
		}
		if !event.IsJSON() || event.Get("sequence_number").Int() != sequence || final.Exists() {
			t.Fatalf("event %d is %s", sequence, event.Wire)
		}
		event = event.Clone()
		switch place := event.Get("item_id").Str() + event.Get("content_index").Raw(); {
		case strings.HasSuffix(event.Type, ".delta"):
			raw := event.Get("delta").Raw()
			deltas[place] += raw[1 : len(raw)-1]
		case event.Type == responses.EventItemDone:
			done = append(done, event.Get("item").Raw())
		case event.IsFinal():
			final = event.Get("response")
		case strings.HasSuffix(event.Type, ".done") && !event.Get("part").Exists():
			if whole := event.Get("text").Raw() + event.Get("refusal").Raw() + event.Get("arguments").Raw(); whole != `"`+deltas[place]+`"` {
				t.Fatalf("the deltas said %s, and not %s", deltas[place], whole)
			}
		}
	}
	if output := final.Get("output").Raw(); output != responses.Array(done...) {
		t.Fatalf("the output is %s, but the items were %s", output, done)
	}
	return final, nil
}

// outline says all that matters of a response, but for the ids that we make.
func outline(response responses.Value, err error) string {
	if err != nil {
		return "broken: " + err.Error()
	}
	lines := []string{response.Get("status").Str() + response.Get("incomplete_details").Get("reason").Str()}
	if failure := response.Get("error"); failure.Exists() {
		lines = []string{failure.Get("code").Str() + ": " + failure.Get("message").Str()}
	}
	for it := range response.Get("output").All() {
		switch it.Get("type").Str() {
		case responses.Message:
			lines = append(lines, responses.Text(it.Get("content")))
		case responses.FunctionCall:
			id, _, _ := strings.Cut(it.Get("call_id").Str(), "_")
			lines = append(lines, fmt.Sprintf("%s=%s(%s)", id, it.Get("name").Str(), it.Get("arguments").Str()))
		default:
			t, _ := thought.Decode(it.Get("encrypted_content"), source.Owner)
			key, value := t.Member()
			lines = append(lines, fmt.Sprintf("<%s|%s%s%s%s>", responses.Text(it.Get("summary")), key, value, t.Part(), t.CallExtra(0, "")))
		}
	}
	return strings.Join(lines, " ")
}

func TestStreams(t *testing.T) {
	const a, b = `"index":0,"id":"a",`, `"index":1,"id":"b",`
	const zero, one = `"index":0,`, `"index":1,`
	hi, stop := delta(`"content":"Hi"`), finish("stop")
	for name, c := range map[string]struct{ body, want string }{
		"interleaved": {
			sse(toolCall(a, "f", `{"x"`), toolCall(b, "g", `{`), toolCall(zero, "", `:1}`), toolCall(one, "", `}`), stop),
			`completed a=f({"x":1}) b=g({})`,
		},
		"no index or id":     {sse(toolCall("", "f", `{"x":"}"`), toolCall("", "f", `}`), toolCall("", "f", `{}`), stop), `completed call=f({"x":"}"}) call=f({})`},
		"always index 0":     {sse(toolCall(a, "f", ``), toolCall(zero+`"id":"b",`, "f", `{}`), stop), `completed a=f({}) b=f({})`},
		"one id for two":     {sse(toolCall(a, "f", `{}`), toolCall(one+`"id":"a",`, "f", `{}`), stop), `completed a=f({}) call=f({})`},
		"all repeated":       {sse(toolCall(a, "f", `{`), toolCall(a, "f", `}`), toolCall(a, "f", ``), toolCall(a, "f", `{}`), stop), `completed a=f({})`},
		"a name in pieces":   {sse(toolCall(a, "re", ``), toolCall(zero, "ad", ``), toolCall(zero, "", `{}`), stop), `completed a=read({})`},
		"an id in each":      {sse(toolCall(a, "f", `{`), toolCall(zero+`"id":"z",`, "", `}`), stop), `completed a=f({})`},
		"an object":          {sse(delta(`"tool_calls":[{"id":"a","function":{"name":"f","arguments":{"x":1}}}]`), stop), `completed a=f({"x":1})`},
		"the old form":       {sse(delta(`"function_call":{"name":"f","arguments":"{}"}`), finish("function_call")), `completed call=f({})`},
		"no name":            {sse(toolCall(a, "", `{}`), stop), `server_error: The upstream sent a tool call with no name.`},
		"half a call":        {sse(toolCall(a, "f", `{"x`), finish("tool_calls")), `broken: The model's last call`},
		"only a name":        {sse(hi, toolCall(a, "f", `{}`), toolCall(b, "g", ``), finish("length")), `incompletemax_output_tokens Hi a=f({})`},
		"length, then stop":  {sse(hi, finish("length"), stop), `incompletemax_output_tokens Hi`},
		"a filter":           {sse(hi, finish("sensitive")), `incompletecontent_filter Hi`},
		"a full window":      {sse(finish(windowFull)), `context_length_exceeded: The input exceeds the context window of this model.`},
		"it filled up":       {sse(hi, finish(windowFull)), `incompletemax_output_tokens Hi`},
		"an unknown reason":  {sse(hi, finish("abort")), `server_error: The upstream ended its reply with the finish_reason "abort".`},
		"no reason":          {sse(hi, finish(""), `{"choices":[]}`, "[DONE]", stop), `broken: unexpected EOF`},
		"more after a stop":  {sse(hi, stop, hi), `broken: unexpected EOF`},
		"an error":           {sse(hi, `{"error":{"message":"No.","code":500}}`, stop), `500: No.`},
		"a late error":       {sse(hi, stop, `{"object":"error","message":"No."}`), `server_error: No.`},
		"a choice's error":   {sse(`{"choices":[{"error":{"message":"No."},"finish_reason":"stop"}]}`), `server_error: No.`},
		"not JSON":           {sse(hi, `{"choi`, stop), `server_error: The upstream sent a chunk that is not JSON.`},
		"comments, no blank": {"\ufeff: hello\r\n\r\n" + sse(hi) + "data: " + stop, `completed Hi`},
		"another choice":     {sse(hi, `{"choices":[{"index":1,"delta":{"content":"Ho"}}]}`, stop), `completed Hi`},
		"a split character":  {sse(delta(`"content":"\ud83d"`), delta(`"content":"\ude00"`), stop), `completed 😀`},
		"a refusal":          {sse(delta(`"refusal":"No"`), delta(`"refusal":"."`), stop), `completed No.`},
		"reasoning, twice": {
			sse(delta(`"reasoning_content":"H","reasoning":"H"`), hi, delta(`"reasoning_content":"m"`), stop), `completed <Hm|reasoning_content"Hm"> Hi`,
		},
		"blocks, signed late": {
			sse(delta(`"reasoning":"H","reasoning_details":[{"type":"reasoning.text","text":"H","signature":null,"index":0}]`),
				delta(`"reasoning_details":[{"type":"reasoning.text","text":"m","index":0}]`), hi,
				delta(`"reasoning_details":[{"type":"reasoning.text","signature":"S","index":0},{"type":"reasoning.encrypted","data":"D","index":0}]`), stop),
			`completed <Hm|reasoning_details[{"type":"reasoning.text","text":"Hm","signature":"S","index":0},{"type":"reasoning.encrypted","data":"D","index":0}]> Hi`,
		},
		"a signature alone": {sse(toolCall(a, "f", `{}`), delta(`"tool_calls":[{"extra_content":{"s":1}}]`), stop), `completed a=f({}) <|{"s":1}>`},
		"a thinking part": {
			sse(delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}],"signature":"S"},{"type":"text","text":"Hi"}]`), stop),
			`completed <Hm|{"type":"thinking","thinking":[{"type":"text","text":"Hm"}],"signature":"S"}> Hi`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := outline(translate(t, strings.NewReader(c.body)))
			if isBroken := strings.HasPrefix(c.want, "broken"); got != c.want && (!isBroken || !strings.HasPrefix(got, c.want)) {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestTheLastUsageCounts(t *testing.T) {
	want := `{"input_tokens":9,"input_tokens_details":{"cached_tokens":4},"output_tokens":5,"output_tokens_details":{"reasoning_tokens":2},"total_tokens":14}`
	for _, last := range []string{
		`{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":4},"completion_tokens_details":{"reasoning_tokens":2}}}`,
		`{"usage":{"prompt_tokens":9,"completion_tokens":3,"total_tokens":14,"prompt_cache_hit_tokens":4}}`,
		`{"choices":[{"usage":{"prompt_tokens":9,"completion_tokens":3,"total_tokens":14,"cached_tokens":4}}]}`,
	} {
		body := sse(`{"usage":{"prompt_tokens":9,"completion_tokens":1}}`, finish("stop"), last, `{"usage":null}`)
		response, _ := translate(t, io.MultiReader(strings.NewReader(body), iotest.ErrReader(io.ErrClosedPipe)))
		if got := response.Get("usage").Raw(); got != want {
			t.Errorf("%s gave %s", last, got)
		}
	}
}

func TestTextDoesNotWaitForTheNextChunk(t *testing.T) {
	stream := NewStream(io.MultiReader(strings.NewReader(sse(delta(`"content":"Hi"`))), iotest.ErrReader(io.ErrClosedPipe)), source)
	events := make([]byte, 4096)
	if n, err := stream.Read(events); err != nil || !strings.Contains(string(events[:n]), `"delta":"Hi"`) {
		t.Errorf("the first read gave %s and %v", events[:n], err)
	}
}

func FuzzStream(f *testing.F) {
	f.Add(sse(delta(`"reasoning":"Hm","content":"Hi"`), toolCall(`"index":0,"extra_content":{"a":1},`, "f", `{}`), finish("stop"), "[DONE]"))
	f.Add(sse(delta(`"reasoning_details":[{"text":"a"}],"content":[{"type":"thinking","thinking":"b"}]`), `{"error":{"code":1}}`))
	f.Add(`{"choices":[{"message":{"content":"Hi"},"finish_reason":"length"}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		atOnce := outline(translate(t, strings.NewReader(body)))
		if byBytes := outline(translate(t, iotest.OneByteReader(strings.NewReader(body)))); byBytes != atOnce {
			t.Errorf("it gave %s, but byte by byte %s", atOnce, byBytes)
		}
		if response, err := Response(responses.Read(body), source); err == nil && !responses.Read(response).IsObject() {
			t.Errorf("as a completion it gave %s", response)
		}
	})
}
