package rejection

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const overflow = `{"code":"context_length_exceeded","type":"invalid_request_error","message":"Too much for us."}`

func TestEnvelopesGiveTheInnermostError(t *testing.T) {
	nested := `{"error":` + overflow + `}`
	for range maxWrappers {
		nested = `{"error":{"message":"Provider returned error","code":502,"metadata":{"raw":` + quoted(nested) + `}}}`
	}
	echo := quoted(strings.Repeat(`{"error":"Rate limit reached"} `, 20_000))
	for name, body := range map[string]string{
		"flat":          overflow,
		"list":          `[{"error":` + overflow + `}]`,
		"detail":        `{"detail":` + overflow + `}`,
		"heading":       `{"error":"Bad Request",` + overflow[1:],
		"LiteLLM twice": liteLLM(liteLLM(`{"error":` + overflow + `}`)),
		"six relays":    nested,
		"after an echo": `{"instructions":` + echo + `,"error":` + overflow + `}`,
		"Python":        `openai.BadRequestError: Error code: 400 - {'error': {'message': 'Too much for us.', 'type': 'invalid_request_error', 'param': None, 'code': 'context_length_exceeded'}}`,
		"traceback": "Traceback (most recent call last):\n" + strings.Repeat("  File \"a.py\", line 1, in f\n    retry_on_rate_limit()\n", 50) +
			"openai.BadRequestError: Error code: 400 - " + overflow,
		"Python bytes":   `AnthropicException - b'{"error":` + overflow + `}'`,
		"Node":           "APIError: 400 {\n  error: {\n    message: 'Too much for us.',\n    type: 'invalid_request_error',\n    code: 'context_length_exceeded'\n  }\n}",
		"escaped in log": `level=error status 400: ` + strings.Trim(quoted(`{"error":`+overflow+`}`), `"`),
		"cut short":      `{"error":` + strings.TrimSuffix(overflow, "}"),
		"transcript": ": ping\r\n\r\nevent: response.failed\r\ndata: {\"type\":\"response.failed\",\"response\":{\"status\":\"failed\"}}\r\n\r\n" +
			"event: error\r\ndata: {\"type\":\"error\",\r\ndata: \"error\":" + overflow + "}\r\n\r\n",
	} {
		r := Read(400, []byte(body))
		if r.Reason != ContextLengthExceeded || r.Message != "Too much for us." || r.Code != "context_length_exceeded" || r.Type != "invalid_request_error" {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}

func TestReadReadsDamagedTranscripts(t *testing.T) {
	const failed = `{"type":"response.failed","response":{"id":"resp_1","status":"failed"}}`
	for name, body := range map[string]string{
		"indented":          "  event: ping\n  data: {}\n  \n\tevent: error \n\tdata: " + overflow + "\n",
		"cut in the data":   "event: error\ndata: " + strings.TrimSuffix(overflow, "}"),
		"cut after it":      "event:error\ndata:" + overflow + "\n\nevent: respon",
		"details come late": "data: " + failed + "\n\nevent:  error\ndata: " + overflow,
		"long":              strings.Repeat("data: {}\n\n", 5000) + "event: error\ndata: " + overflow + "\n\ndata: [DONE]",
	} {
		r := Read(200, []byte(body))
		if r.Reason != ContextLengthExceeded || r.Message != "Too much for us." || r.Event != "error" {
			t.Errorf("%s: got %+v", name, r)
		}
		if strings.Contains(body, failed) && r.ResponseID != "resp_1" {
			t.Errorf("%s: the response's id is %q", name, r.ResponseID)
		}
	}
}

func TestReadEvent(t *testing.T) {
	echo := `"instructions":` + quoted(strings.Repeat(`"error":{"code":"rate_limit_exceeded"} `, 20_000)) + `,"output":[{"error":"tool failed"}]`
	failures := map[string]Rejection{
		`{"type":"error","error":` + overflow + `}`:             {Reason: ContextLengthExceeded, Event: "error"},
		`{"type":"error","message":"Too Many Requests"}`:        {Reason: RateLimit, Event: "error"},
		`{"error":"Overloaded"}`:                                {Reason: Overloaded},
		`{"id":"r","status":"failed","error":` + overflow + `}`: {Reason: ContextLengthExceeded, ResponseID: "r", ResponseStatus: "failed"},
		`{"response":{"id":"r",` + echo + `,"status":"failed","error":` + overflow + `},"type":"response.failed"}`: {
			Reason: ContextLengthExceeded, Event: "response.failed", ResponseID: "r", ResponseStatus: "failed",
		},
		`{"id":"r","status":"incomplete","incomplete_details":{"reason":"content_filter"}}`: {
			Reason: ContentPolicy, ResponseID: "r", ResponseStatus: "incomplete",
		},
	}
	for data, want := range failures {
		got, failed := Wordings(nil).ReadEvent([]byte(data))
		if !failed || got.Status != 200 || got.Reason != want.Reason || got.Event != want.Event ||
			got.ResponseID != want.ResponseID || got.ResponseStatus != want.ResponseStatus {
			t.Errorf("%.120s: got %+v, %t", data, got, failed)
		}
	}

	got, failed := Wordings(nil).ReadEvent([]byte(`{"type":"response.failed","response":{"status":"failed","error":null}}`))
	if !failed || got.Reason != Unknown || got.Message != "" || got.Code != "" || got.Item != -1 {
		t.Errorf("a failure with no error: got %+v, %t", got, failed)
	}

	for _, data := range []string{
		``, `[DONE]`, `null`,
		`{"type":"response.output_text.delta","delta":"{\"type\":\"error\"}"}`,
		`{"type":"response.mcp_call.failed","error":"the tool failed"}`,
		`{"type":"response.completed","response":{"status":"completed","error":null,` + echo + `}}`,
		`{"type":"response.incomplete","response":{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}}}`,
		`{"id":"r","status":"completed","error":{"code":"","message":""}}`,
		`{"object":"response.input_tokens","input_tokens":5}`,
	} {
		if got, failed := Wordings(nil).ReadEvent([]byte(data)); failed {
			t.Errorf("%.120s is no failure, but got %+v", data, got)
		}
	}
}

func TestRejectionOutlivesItsBody(t *testing.T) {
	const text = `{"type":"response.failed","response":{"id":"resp_1","status":"failed","error":` +
		`{"type":"t","code":"c","param":"input[1].id","message":"Item with id 'rs_1' not found."}}}`
	body := []byte(text)
	got := Read(200, body)
	clear(body)
	if want := Read(200, []byte(text)); !reflect.DeepEqual(got, want) || want.ItemID != "rs_1" {
		t.Errorf("after the body was reused: %+v, want %+v", got, want)
	}
}

// hugeBodies would each overflow the stack of a recursive parser, or make a
// careless scanner quadratic.
func hugeBodies(size int) map[string][]byte {
	bodies := map[string][]byte{}
	for _, unit := range []string{`[`, `{"error":`, `{"error":[`, `{"error":"`, `{'message':`, `'`, `\`, `<html><h1>`, "data: {\n", "data: {}\n\n", `Error: "`} {
		bodies[unit] = bytes.Repeat([]byte(unit), size/len(unit))
	}
	return bodies
}

func TestHugeBodiesGiveABoundedResult(t *testing.T) {
	for unit, body := range hugeBodies(8 << 20) {
		if unit != `[` && unit != `{"error":` {
			body = body[:256<<10]
		}
		checkBounds(t, body)
	}
}

func checkBounds(t *testing.T, body []byte) {
	t.Helper()
	fromEvent, _ := Wordings(nil).ReadEvent(body)
	fromBody := Read(400, body)
	if fromBody.Reason.Entry().Reason != fromBody.Reason || (fromBody.Reason == Unknown) != (fromBody.Fingerprint != "") {
		t.Errorf("reason %q, fingerprint %q", fromBody.Reason, fromBody.Fingerprint)
	}
	for _, r := range []Rejection{fromBody, fromEvent} {
		if len(r.Message) > maxMessage || r.Item < -1 || r.Limit < 0 || r.Tokens < 0 {
			t.Errorf("out of bounds: %d bytes of message, item %d, %d of %d tokens", len(r.Message), r.Item, r.Tokens, r.Limit)
		}
	}
}

func FuzzRead(f *testing.F) {
	for i, w := range readWordings(f) {
		if i%4 == 0 {
			f.Add([]byte(w.body))
		}
	}
	f.Add([]byte(`{"type":"response.failed","response":{"id":"r","error":` + overflow + `}}`))
	f.Add([]byte("event: error\ndata: " + liteLLM(overflow) + "\n\n"))
	f.Fuzz(checkBounds)
}

func BenchmarkRead(b *testing.B) {
	bodies := hugeBodies(8 << 20)
	bodies["typical"] = []byte(`{"error":{"message":"Unknown parameter: 'input[1].status'.","type":"invalid_request_error","param":"input[1].status"}}`)
	bodies["rate limit"] = []byte(`{"error":{"message":"Rate limit reached for m in organization o on tokens per min (TPM): Limit 30000, Used 22999."}}`)
	bodies["long and unknown"] = []byte(liteLLM(strings.Repeat("the input tool call is odd ", 2000)))
	for name, body := range bodies {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Read(400, body)
			}
		})
	}
}

func BenchmarkReadEventOfASuccess(b *testing.B) {
	data := []byte(`{"type":"response.completed","response":{"status":"completed","error":null,"instructions":"` + strings.Repeat("words ", 4000) + `"}}`)
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		Wordings(nil).ReadEvent(data)
	}
}

func TestReadGivesTheComplaint(t *testing.T) {
	r := Read(400, []byte(`{"error":{"param":"reasoning.effort","message":"Invalid value: 'max'. Supported values are: 'low' and 'high'."}}`))
	if r.Kind != BadValue || !slices.Equal(r.Allowed, []string{"low", "high"}) || !slices.Equal(r.Paths[0], []string{"reasoning", "effort"}) {
		t.Errorf("got %+v", r)
	}
}

func TestOnlyALineThatWasCutIsLeftOut(t *testing.T) {
	const line = "One whole fault.\n"
	if got := Read(400, []byte(line+"Another.")).WholeLines(); got != line+"Another." {
		t.Errorf("a short message became %q", got)
	}
	if got := Read(400, []byte(strings.Repeat(line, 400))).WholeLines(); !strings.HasSuffix(got, "fault.") || len(got) < maxMessage-len(line) {
		t.Errorf("a long message has %d bytes and ends in %q", len(got), got[len(got)-20:])
	}
}
