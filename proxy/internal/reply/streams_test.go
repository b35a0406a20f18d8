package reply_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/toolmap"
	"github.com/turnmend/turnmend/proxy/internal/reply"
	"github.com/turnmend/turnmend/responses"
)

const asked = `{"model":"local","instructions":"Be brief.","temperature":0.5,"input":"hi","tools":[{"type":"function","name":"run","parameters":{"properties":{"n":{"type":"integer"}}}},` +
	`{"type":"custom","name":"exec"},{"type":"shell"},{"type":"namespace","name":"files","tools":[{"type":"function","name":"read"}]}]}`

// settings are the members that a response needs besides its id, status, output and usage.
const settings = `"object":"response","created_at":1,"completed_at":null,"incomplete_details":null,"error":null,"model":"local",` +
	`"instructions":null,"previous_response_id":null,"tools":[],"tool_choice":"auto","parallel_tool_calls":true,"max_tool_calls":null,` +
	`"text":{"format":{"type":"text"}},"reasoning":null,"truncation":"disabled","max_output_tokens":null,"temperature":1,"top_p":1,` +
	`"top_logprobs":0,"presence_penalty":0,"frequency_penalty":0,"store":false,"background":false,"service_tier":"default",` +
	`"metadata":{},"safety_identifier":null,"prompt_cache_key":null`

func response(status string, output ...string) string {
	return `{"id":"resp_1", "status":"` + status + `","output":[` + strings.Join(output, ",") + `],"usage":null,` + settings + `}`
}

func on(name, members string) string { return event("response."+name, members) }

func opening() string { return on("created", `"response":`+response("in_progress")) }

func ending(output ...string) string {
	return on("completed", `"response":`+response("completed", output...))
}

func added(index int, item string) string {
	return on("output_item.added", fmt.Sprintf(`"output_index":%d,"item":%s`, index, item))
}

func done(index int, item string) string {
	return on("output_item.done", fmt.Sprintf(`"output_index":%d,"item":%s`, index, item))
}

// inside returns an event about the first part of an item.
func inside(name, id string, index int, members string) string {
	list := "content"
	if strings.Contains(name, "summary") {
		list = "summary"
	}
	return on(name, fmt.Sprintf(`"item_id":%q,"output_index":%d,"%s_index":0,%s`, id, index, list, members))
}

func textPart(text string) string {
	return `{"type":"output_text","text":"` + text + `","annotations":[]}`
}

func message(id, text string) string {
	return `{"type":"message","id":"` + id + `","status":"completed","role":"assistant","content":[` + textPart(text) + `]}`
}

func emptyMessage(id string) string {
	return `{"type":"message","id":"` + id + `","status":"in_progress","role":"assistant","content":[]}`
}

func call(id, name, arguments string) string {
	return fmt.Sprintf(`{"type":"function_call","id":"fc_%s","call_id":"call_%[1]s","status":"completed","name":%q,"arguments":%q}`, id, name, arguments)
}

// saying returns the whole events of a message.
func saying(index int, id, text string) []string {
	return []string{
		added(index, emptyMessage(id)),
		inside("content_part.added", id, index, `"part":`+textPart("")),
		inside("output_text.delta", id, index, `"delta":"`+text+`"`),
		inside("output_text.done", id, index, `"text":"`+text+`"`),
		inside("content_part.done", id, index, `"part":`+textPart(text)),
		done(index, message(id, text)),
	}
}

// calling returns the whole events of a call.
func calling(index int, id, name, arguments string) []string {
	about := fmt.Sprintf(`"item_id":"fc_%s","output_index":%d,`, id, index)
	return []string{
		added(index, strings.Replace(call(id, name, ""), "completed", "in_progress", 1)),
		on("function_call_arguments.delta", about+fmt.Sprintf(`"delta":%q`, arguments)),
		on("function_call_arguments.done", about+fmt.Sprintf(`"name":%q,"arguments":%q`, name, arguments)),
		done(index, call(id, name, arguments)),
	}
}

// numbered returns a stream that opens, has the events and ends, with each event's sequence_number.
func numbered(events []string, last string) string {
	var stream strings.Builder
	for at, e := range slices.Concat([]string{opening()}, events, []string{last}) {
		stream.WriteString(strings.Replace(e, "data: {", fmt.Sprintf(`data: {"sequence_number": %d,`, at), 1))
	}
	return stream.String()
}

var wholeStream = numbered(slices.Concat(saying(0, "msg_1", "Hi."), calling(1, "1", "run", "{}")), ending(message("msg_1", "Hi."), call("1", "run", "{}")))

// llamaStream has no indexes, numbers, reasoning part or call id, and finishes its items together.
func llamaStream(arguments ...string) string {
	const thought = `{"type":"reasoning","id":"rs_1","summary":[],"content":[{"type":"reasoning_text","text":"Hm."}]}`
	stream := on("created", `"response":{"id":"resp_1","object":"response","status":"in_progress"}`) +
		on("output_item.added", `"item":{"type":"reasoning","id":"rs_1","summary":[],"content":[]}`) +
		on("reasoning_text.delta", `"item_id":"rs_1","delta":"Hm."`) +
		on("output_item.added", `"item":`+emptyMessage("msg_1")) +
		on("content_part.added", `"item_id":"msg_1","part":{"type":"output_text","text":""}`) +
		on("output_text.delta", `"item_id":"msg_1","delta":"Hi."`)
	output := []string{thought, message("msg_1", "Hi.")}
	for at, text := range arguments {
		item := fmt.Sprintf(`{"type":"function_call","call_id":"fc_%d","name":"run",`, at)
		stream += on("output_item.added", `"item":`+item+`"status":"in_progress","arguments":""}`) +
			on("function_call_arguments.delta", fmt.Sprintf(`"item_id":"fc_%d","delta":%q`, at, text))
		output = append(output, item+fmt.Sprintf(`"status":"completed","arguments":%q}`, text))
	}
	for _, item := range output {
		stream += on("output_item.done", `"item":`+item)
	}
	return stream + on("completed", `"response":{"id":"resp_1","status":"completed","output":[`+strings.Join(output, ",")+`],"usage":{"input_tokens":7,"output_tokens":3}}`)
}

// editors returns the editors of a translated turn, in the proxy's order.
func editors(t testing.TB, repairs reply.Repairs) []reply.Editor {
	request, err := responses.Parse(asked)
	if err != nil {
		t.Fatal(err)
	}
	return []reply.Editor{
		reply.NewCompleter(request, repairs), &reply.CutCallGuard{Repairs: repairs},
		&reply.IntegerArguments{Integers: toolmap.IntegersOf(request), Repairs: repairs},
		&reply.ToolCalls{Map: toolmap.NewMap(request), Repairs: repairs}, &reply.Numbering{Repairs: repairs},
	}
}

// repaired is what a client gets of a stream.
type repaired struct {
	text    string
	events  gjson.Result // the data of each, in one array
	repairs reply.Repairs
	err     error
}

func repair(t *testing.T, stream string) repaired {
	t.Helper()
	got := repaired{repairs: reply.Repairs{}}
	r := readStream(t, strings.NewReader(stream))
	for _, editor := range editors(t, got.repairs) {
		r.Edit(editor)
	}
	got.text, _, got.err = deliver(r)
	var data []string
	for _, e := range split(got.text) {
		data = append(data, string(e.Data))
	}
	got.events = gjson.Parse(responses.Array(data...))
	return got
}

func repairBody(t *testing.T, body string) (string, reply.Repairs) {
	repairs := reply.Repairs{}
	r := reply.JSON(body)
	for _, editor := range editors(t, repairs) {
		r.Edit(editor)
	}
	return string(r.Finish()), repairs
}

func split(stream string) (events []*responses.Event) {
	reader := responses.NewEventReader(strings.NewReader(stream))
	for {
		e, err := reader.Next()
		if err != nil {
			return events
		}
		events = append(events, e.Clone())
	}
}

// types lists the events' types, without "response.".
func (r repaired) types() string {
	var types []string
	for _, eventType := range r.events.Get("#.type").Array() {
		types = append(types, strings.TrimPrefix(eventType.Str, "response."))
	}
	return strings.Join(types, " ")
}

// first reads a path in the first event of a type.
func (r repaired) first(name, path string) string {
	return r.events.Get(`#(type=="response.` + name + `")`).Get(path).Raw
}

// followStrictly builds the response from its events, as the strictest SDKs do,
// and fails where they would.
func followStrictly(t *testing.T, got repaired) {
	t.Helper()
	var ids []string
	parts := map[string]int64{}
	finished := 0
	number := int64(-1)
	for _, e := range got.events.Array() {
		need := func(holds bool, what string) {
			t.Helper()
			if !holds {
				t.Fatalf("%s: %s", what, e.Raw)
			}
		}
		eventType := e.Get("type").Str
		need(e.Get("sequence_number").Exists() && e.Get("sequence_number").Int() > number, "the number does not rise")
		number = e.Get("sequence_number").Int()
		if r := e.Get("response"); r.Exists() {
			for key := range gjson.Parse(response("")).Map() {
				need(r.Get(key).Exists(), "the response lacks "+key)
			}
			need(r.Get("output.#.id").Raw == responses.Array(ids...), "the output is not what was streamed")
			need(finished == len(ids), "an item is not done")
			continue
		}
		id := e.Get("item_id").Raw + e.Get("item.id").Raw
		if eventType == "response.output_item.added" {
			ids = append(ids, id)
		}
		if eventType == responses.EventItemDone {
			finished++
		}
		index := e.Get("output_index")
		need(index.Exists() && int(index.Int()) < len(ids) && len(id) > len(`""`) && ids[index.Int()] == id, "no such item")
		if !strings.Contains(eventType, "_text.") && !strings.Contains(eventType, "_part.") {
			continue
		}
		key := "content_index"
		if strings.Contains(eventType, "summary") {
			key = "summary_index"
		}
		if strings.HasSuffix(eventType, "_part.added") {
			parts[id+key]++
		}
		need(e.Get(key).Exists() && e.Get(key).Int() == parts[id+key]-1, "no such part")
	}
}
