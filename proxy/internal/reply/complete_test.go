package reply_test

import (
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

const summarized = `{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hm."}]}`

// gaps are streams that lack something. Want is the value at a path in the first event of a type.
var gaps = map[string]struct{ stream, rules, event, path, want string }{
	"llama-server": {
		llamaStream(`{"cmd":"ls"}`), "event_fields item_fields missing_event response_fields sequence_number",
		"completed", "response.[model,instructions,temperature,usage.total_tokens,output.#.id]", `["local","Be brief.",0.5,10,["rs_1","msg_1","fc_0"]]`,
	},
	"Ollama announces no summary part": {
		numbered([]string{
			added(0, `{"type":"reasoning","id":"rs_1","summary":[]}`),
			inside("reasoning_summary_text.delta", "rs_1", 0, `"delta":"Hm."`),
			done(0, summarized),
		}, ending(summarized)),
		"missing_event sequence_number", "reasoning_summary_part.added", "part", `{"type":"summary_text","text":""}`,
	},
	"vLLM has new ids in the final output": {
		numbered(slices.Concat(saying(0, "msg_1", "Hi."), calling(1, "1", "run", "{}")), ending(message("msg_9", "Hi."), call("9", "run", "{}"))),
		"item_id", "completed", "response.output.1.call_id", `"call_1"`,
	},
	"vLLM has its own name for a reasoning part": {
		numbered([]string{
			added(0, `{"type":"reasoning","id":"rs_1"}`),
			inside("reasoning_part.added", "rs_1", 0, `"part":{"type":"reasoning_text","text":""}`),
			inside("reasoning_text.delta", "rs_1", 0, `"delta":"Hm."`),
			done(0, summarized),
		}, ending(summarized)),
		"item_fields", "output_item.added", "item.summary", `[]`,
	},
	"Copilot has a new id in each event": {
		numbered([]string{
			added(0, emptyMessage("A")),
			inside("content_part.added", "B", 0, `"part":`+textPart("")),
			inside("output_text.delta", "C", 0, `"delta":"Hi."`),
			done(0, message("D", "Hi.")),
		}, ending(message("E", "Hi."))),
		"item_id", "output_text.delta", "[item_id,delta]", `["A","Hi."]`,
	},
	"an empty final output": {
		numbered(saying(0, "msg_1", "Hi."), ending()), "final_output", "completed", "response.output.0", message("msg_1", "Hi."),
	},
	"only a final output": {
		numbered(nil, ending(call("1", "run", "{}"))), "missing_event sequence_number", "output_item.added", "item.[status,arguments]", `["in_progress",""]`,
	},
	"only deltas": {
		numbered([]string{on("output_text.delta", `"delta":"Hi."`)}, ending(message("msg_1", "Hi."))),
		"event_fields item_fields item_id missing_event sequence_number", "output_item.done", "item.content.0.text", `"Hi."`,
	},
	"null counts": {
		numbered(nil, strings.Replace(ending(), `"usage":null`, `"usage":{"input_tokens":7,"output_tokens":null,"input_tokens_details":null}`, 1)),
		"response_fields", "completed", "response.usage.[output_tokens,total_tokens,input_tokens_details.cached_tokens]", `[0,7,0]`,
	},
}

func rulesOf(repairs reply.Repairs) string {
	return strings.Join(slices.Sorted(maps.Keys(repairs)), " ")
}

func TestGapsInAStreamAreFilled(t *testing.T) {
	for name, c := range gaps {
		t.Run(name, func(t *testing.T) {
			got := repair(t, c.stream)
			equal(t, "error", got.err, nil)
			followStrictly(t, got)
			equal(t, "rules", rulesOf(got.repairs), c.rules)
			equal(t, c.path, got.first(c.event, c.path), c.want)
			equal(t, "a second repair", repair(t, got.text).text, got.text)
		})
	}
}

func TestWhatIsCompleteGoesByteForByte(t *testing.T) {
	stream := ": ping\r\n\r\n" + event("codex.rate_limits", `"used":1`) + wholeStream + "data: [DONE]\n\n"
	got := repair(t, stream)
	equal(t, "stream", got.text, stream)
	equal(t, "repairs", got.repairs.String(), "")

	for _, body := range []string{response("completed", message("msg_1", "Hi."), call("1", "run", "{}")), `{"object":"response.input_tokens"}`, `<html>`} {
		edited, repairs := repairBody(t, body)
		equal(t, "body", edited, body)
		equal(t, "repairs", repairs.String(), "")
	}
}

// BenchmarkDeltas times each delta of a burst, from the provider's bytes to the client's.
func BenchmarkDeltas(b *testing.B) {
	for name, delta := range map[string]string{
		"untouched": inside("output_text.delta", "msg_1", 0, `"delta":"word "`),
		"whole":     inside("output_text.delta", "msg_1", 0, `"delta":"word "`),
		"sparse":    on("output_text.delta", `"item_id":"msg_1","delta":"word "`),
	} {
		b.Run(name, func(b *testing.B) {
			r := readStream(b, strings.NewReader(opening()+added(0, emptyMessage("msg_1"))+strings.Repeat(delta, b.N)+ending()))
			if name != "untouched" {
				for _, editor := range editors(b, reply.Repairs{}) {
					r.Edit(editor)
				}
			}
			b.ReportAllocs()
			b.ResetTimer()
			_ = r.WriteSSE(io.Discard) // a long run is too large to rebuild
		})
	}
}

// BenchmarkEcho times a short reply whose three responses are given 65 KB of instructions and tools.
func BenchmarkEcho(b *testing.B) {
	tool := `{"type":"function","name":"run","description":"` + strings.Repeat("Run it. ", 120) + `","parameters":{"type":"object"}}`
	tools := responses.Array(slices.Repeat([]string{tool}, 40)...)
	request, err := responses.Parse(responses.NewObject().Str("instructions", strings.Repeat("Be brief.\n", 2000)).Raw("tools", tools).String())
	if err != nil {
		b.Fatal(err)
	}
	stream := llamaStream(`{"cmd":"ls"}`)
	b.ReportAllocs()
	for b.Loop() {
		r := readStream(b, strings.NewReader(stream))
		r.Edit(reply.NewCompleter(request, reply.Repairs{}))
		if err := r.WriteSSE(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}

func TestNoDeltaWaitsForAResponseToBeKept(t *testing.T) {
	var out strings.Builder
	var before string
	r := readStream(t, strings.NewReader(numbered(saying(0, "msg_1", "Hi."), ending(message("msg_1", "Hi.")))))
	r.OnResponse(func(reply.End) { before = out.String() })
	equal(t, "error", r.WriteSSE(&out), nil)
	equal(t, "the delta was written", strings.Contains(before, `"delta":"Hi."`), true)
	equal(t, "the end was written", strings.Contains(before, responses.EventCompleted), false)
}

func TestGapsInJSONAreFilled(t *testing.T) {
	for _, c := range []struct{ body, path, want string }{
		{`{"output":[]}`, "[object,status,model,tools.0.strict]", `["response","completed","local",null]`},
		{`{"output":[],"error":{"message":"No."}}`, "status", `"failed"`},
		{`{"output":[],"incomplete_details":{"reason":"max_output_tokens"}}`, "status", `"incomplete"`},
		{`{"output":[],"model":"theirs","novel":1}`, "[model,novel]", `["theirs",1]`},
		{`{"output":[{"type":"message","content":"Hi."}]}`, "output.0.[role,status,content]", `["assistant","completed",[` + textPart("Hi.") + `]]`},
		{`{"output":[{"type":"function_call","id":"fc_1","name":"run","arguments":{"a":1}}]}`, "output.0.[call_id,arguments]", `["fc_1","{\"a\":1}"]`},
		{`{"output":[{"type":"reasoning","id":"rs_1"}]}`, "output.0.summary", `[]`},
	} {
		edited, _ := repairBody(t, c.body)
		equal(t, c.body, gjson.Get(edited, c.path).Raw, c.want)
	}
}

func TestAFlatErrorGetsItsNestedForm(t *testing.T) {
	got := repair(t, opening()+event("error", `"code":"busy","message":"Later."`))
	equal(t, "error", got.events.Get("1.[code,error.code,error.message,error.param]").Raw, `["busy","busy","Later.",null]`)
}
