package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// sparseCall returns a stream with one call, which leaves out all that it can.
func sparseCall(name, arguments string) string {
	call := fmt.Sprintf(`{"type":"function_call","call_id":"call_1","name":%q,"arguments":%q}`, name, arguments)
	return event("response.created", `"response":{"id":"resp_1"}`) +
		event("response.output_item.done", `"item":`+call) +
		event("response.completed", `"response":{"id":"resp_1","output":[]}`)
}

// sparseCallJSON returns a JSON reply with one call.
func sparseCallJSON(name, arguments string) string {
	call := item{"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": name, "arguments": arguments}
	return string(fields{"id": "resp_1", "object": "response", "status": "completed", "output": []item{call}}.JSON())
}

func TestEachReplyRepairIsNamedInTheLogAndTheMetric(t *testing.T) {
	t.Parallel()
	renamed := event("response.output_item.added", `"output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}`) +
		event("response.output_item.done", `"output_index":0,"item":{"type":"reasoning","id":"rs_2","summary":[]}`)
	provider := play(emit(sparseCall("exec", `{"input":"1+1"}`)), emit(created, renamed, completed), answer(http.StatusOK, sparseCallJSON("exec", `{"inp`)))
	r := start(t, provider, profile("vllm"))
	body := `{"model":"m","input":"hi","stream":true,"store":false,"tools":[{"type":"custom","name":"exec"}]}`

	logged := map[string]float64{}
	for range 3 {
		for repair := range strings.SplitSeq(r.logOf(r.turn(body).is(http.StatusOK)).Get("reply_repairs").Str, ", ") {
			var rule string
			var count float64
			must(fmt.Sscan(strings.Replace(repair, "=", " ", 1), &rule, &count))
			logged[rule] += count
		}
	}
	r.awaitIdle()
	equal(t, "rules in the log", len(logged), 10)
	for rule, count := range logged {
		equal(t, rule, r.metric("reply_repairs_total", rule), count)
	}
	equal(t, "other", r.metric("reply_repairs_total", "other"), 0)
}

func TestASparseStreamArrivesComplete(t *testing.T) {
	t.Parallel()
	got := start(t, play(emit(sparseCall("run", "{}")))).turn(helloStreaming).ok()
	equal(t, "events", got.eventTypes(), "created output_item.added function_call_arguments.delta output_item.done completed")
	equal(t, "response", got.response().Get("[id,model,output.0.call_id]").Raw, `["resp_1","gpt-sim","call_1"]`)
}

func TestRepliesThatAreLeftAlone(t *testing.T) {
	type setting struct {
		option  option
		body    string
		headers []string
	}
	each(t, map[string]setting{
		"openai":           {profile("openai"), helloStreaming, nil},
		"azure":            {profile("azure"), helloStreaming, nil},
		"complete_replies": {verbatimReplies(), helloStreaming, nil},
		"report mode":      {reportMode(), helloStreaming, nil},
		"skip":             {profile("generic"), helloStreaming, []string{"X-Turnmend-Skip", "repairs"}},
		"background":       {profile("generic"), `{"model":"m","input":"hi","stream":true,"background":true}`, nil},
	}, func(t *testing.T, s setting) {
		stream := sparseCall("run", "{}")
		r := start(t, play(emit(stream)), s.option)
		got := r.turn(s.body, s.headers...)
		equal(t, "stream", got.body, stream)
		equal(t, "logged", r.logOf(got).Get("reply_repairs").Exists(), false)
	})
}

func TestACallThatTheTokenLimitCutIsNeverFinished(t *testing.T) {
	t.Parallel()
	provider := play(emit(sparseCall("run", halfArguments)), answer(http.StatusOK, sparseCallJSON("run", halfArguments)))
	r := start(t, provider, profile("llamacpp"))

	got := r.turn(helloStreaming).is(http.StatusOK)
	equal(t, "events", got.eventTypes(), "created output_item.added error failed")
	equal(t, "aborted", got.err != nil, true)
	lacks(t, "stream", got.body, "rm -r")
	contains(t, "log", r.logOf(got).Raw, "cut_call=1", "call_cut")

	got = r.turn(hello).is(http.StatusOK)
	equal(t, "JSON", got.json("[status,incomplete_details.reason,output]"), `["incomplete","max_output_tokens",[]]`)
	equal(t, "sends", len(provider.requests()), 2)
}

func TestWholeNumbersInArgumentsAreIntegers(t *testing.T) {
	const given = `{"ms":120000.0, "share":2.0}`
	const whole = `{"ms":120000, "share":2.0}`
	properties := fields{"ms": fields{"type": "integer"}, "share": fields{"type": "number"}}
	tools := []fields{{"type": "function", "name": "wait", "parameters": fields{"type": "object", "properties": properties}}}
	for name, want := range map[string]string{"generic": whole, "xai": whole, "openai": given, "azure": given} {
		t.Run(name, func(t *testing.T) {
			r := start(t, play(callsFunction("wait", given)), profile(name))
			got := r.turn(request(fields{"tools": tools}, item{"role": "user", "content": "hi"})).ok()
			equal(t, "arguments", got.response().Get("output.0.arguments").Str, want)
			equal(t, "counted", strings.Contains(r.logOf(got).Raw, "integer_argument=1"), want == whole)
		})
	}
}
