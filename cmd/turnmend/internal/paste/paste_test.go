package paste

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/testenv"
)

// A sample is an error, in the forms that programs print.
type sample struct {
	name    string // its reason, or our own code
	status  int
	message string
	code    string
}

var samples = []sample{
	{"missing_tool_output", 400, "No tool output found for function call call_abc123.", ""},
	{"missing_required_reasoning_item", 400, "Item 'msg_68a1' of type 'message' was provided without its required 'reasoning' item: 'rs_68a0'.", ""},
	{"context_length_exceeded", 400, "Your input exceeds the context window of this model.", "context_length_exceeded"},
	{"item_not_found", 404, "Item with id 'rs_68a0' not found.", ""},
	{"unknown_item_field", 400, "Unknown parameter: 'input[3].status'.", "unknown_parameter"},
	{"quota_exceeded", 429, "You exceeded your current quota, please check your plan and billing details.", "insufficient_quota"},
	{"unknown", 400, "Le guichet est ferme.", ""},
	{"upstream_timeout", 504, "turnmend: The upstream sent nothing for too long.", "upstream_timeout"},
	{"invalid_compaction_item", 400, "turnmend: The history cannot be restored: the compaction item at input[0] cannot be opened.", "invalid_compaction_item"},
}

func quote(text string) string {
	encoded, _ := json.Marshal(text) // a string always encodes
	return string(encoded)
}

// fill puts a sample into a form. «...» is quoted as a JSON string, and may nest.
func (s sample) fill(form string) string {
	inner := fmt.Sprintf(`{"message":%s,"type":"invalid_request_error","param":null,"code":%s}`, quote(s.message), quote(s.code))
	var pretty bytes.Buffer
	_ = json.Indent(&pretty, []byte(`{"error":`+inner+`}`), "", "  ") // it is valid
	text := strings.NewReplacer(
		"PYTHON", fmt.Sprintf(`openai.APIStatusError: Error code: %d - {'error': {'message': "%s", 'type': 'invalid_request_error', 'param': None, 'code': '%s'}}`, s.status, s.message, s.code),
		"TRACEBACK", "Traceback (most recent call last):\n  File \"/app/rate_limit.py\", line 429, in step\n    client.responses.create(input=history, timeout=500)\n",
		"BODY", `{"error":`+inner+`}`, "PRETTY", pretty.String(), "INNER", inner, "MESSAGE", s.message,
		"STATUS", strconv.Itoa(s.status), "PHRASE", http.StatusText(s.status), "TIME", "2026-03-02T07:00:00.429Z",
		"DECOY", "Error code: 429 - {'error': {'message': 'Rate limit reached for requests', 'code': 'rate_limit_exceeded'}}",
	).Replace(form)
	for strings.Contains(text, "«") {
		open := strings.LastIndex(text, "«")
		inside, after, _ := strings.Cut(text[open+len("«"):], "»")
		text = text[:open] + quote(inside) + after
	}
	return text
}

var forms = map[string]string{
	"a body":             `BODY`,
	"a message":          `MESSAGE`,
	"a string":           `«BODY»`,
	"an event":           `{"type":"response.failed","response":{"status":"failed","instructions":«DECOY»,"error":INNER}}`,
	"a transcript":       "event: error\ndata: BODY\n\n",
	"curl":               "HTTP/2 STATUS\ncontent-type: application/json\nx-ratelimit-remaining-requests: 0\n\nPRETTY",
	"slog":               `{"time":"TIME","level":"ERROR","msg":"rate limit middleware: turn failed","err":«PYTHON»}`,
	"slog with Go's SDK": `{"time":"TIME","level":"ERROR","msg":"failed","err":«send request: POST "https://h/v1/responses": STATUS PHRASE INNER»}`,
	"only the message":   `{"time":"TIME","level":"ERROR","msg":"turn failed","pid":401,"error":«MESSAGE»}`,
	"logfmt":             `time=TIME level=ERROR msg="turn failed" prompt=«DECOY» err=«PYTHON» attempt=429`,
	"pino":               `{"level":50,"pid":401,"err":{"type":"Error","message":«STATUS MESSAGE»,"stack":«Error: STATUS MESSAGE` + "\n" + `    at timeout (a.js:429:1)»,"error":INNER},"msg":"failed"}`,
	"axios":              `{"level":"error","err":{"message":"Request failed with status code STATUS","code":"ERR_BAD_REQUEST","config":{"data":«DECOY»},"response":{"data":BODY}}}`,
	"structlog":          `{"event":"turn failed","level":"error","exception":«TRACEBACKPYTHON»}`,
	"a Python dict":      `{'event': 'turn failed', 'level': 'error', 'exception': «PYTHON»}`,
	"zap":                `{"level":"error","ts":1772434800.4,"caller":"a.go:429","msg":"failed","error":«BODY»,"stacktrace":"main.timeout\n\ta.go:503"}`,
	"zap's console":      "TIME\tERROR\tagent/a.go:429\tturn failed\t{\"request\": {\"input\": «DECOY»}, \"error\": «PYTHON»}",
	"ECS":                `{"@timestamp":"TIME","message":"failed","error":{"type":"APIError","message":«PYTHON»,"stack_trace":«TRACEBACKPYTHON»}}`,
	"no logger's keys":   `{"message":"turn failed","context":{"cause":«TRACEBACKPYTHON»}}`,
	"OpenTelemetry":      `{"attributes":[{"key":"gen_ai.prompt","value":{"stringValue":«DECOY»}},{"key":"exception.message","value":{"stringValue":«PYTHON»}}]}`,
	"Cloud Logging":      "[\n  {\n    \"severity\": \"ERROR\",\n    \"jsonPayload\": {\"a\": {\"b\": [BODY]}}\n  }\n]",
	"Docker around pino": `{"log":«{"level":50,"msg":"failed","body":«BODY»}` + "\n" + `»,"stream":"stderr","time":"TIME"}`,
	"three strings deep": `{"message":«{"line":«{"level":"error","err":«PYTHON»}»}»}`,
	"fifty deep":         strings.Repeat(`{"a":`, 50) + `«PYTHON»` + strings.Repeat(`}`, 50),
	"an echo first":      `{"request":{"input":«DECOY»},"msg":"turn failed","err":«PYTHON»}`,
	"an echo last":       `{"level":"error","err":«PYTHON»,"sent":«{"model":"m","input":[{"role":"user","content":«BODY DECOY»}]}»}`,
	"an echo on a line":  "TIME ERROR PYTHON\nTIME DEBUG Request options: {'json_data': {'input': «DECOY»}}",
	"a cut line":         `{"level":"error","err":«PYTHON»,"stack":"at tim`,
	"JSON lines":         `{"level":"info","msg":"rate limit is 60"}` + "\n" + `{"level":"warn","err":«DECOY»}` + "\n" + `{"level":"error","err":«PYTHON»}` + "\n" + `{"level":"info","msg":"request timed out","status":500}`,
	"a traceback":        "TRACEBACKPYTHON\n\nDuring handling of the above exception, another exception occurred:\n\nTRACEBACKRuntimeError: turn failed",
	"Python's logging":   "2026-03-02 07:00:00,429 - agent - ERROR - turn failed\nTRACEBACKPYTHON\nINFO:httpx:HTTP Request: POST http://h/v1 \"HTTP/1.1 500 Internal Server Error\"",
	"Node":               "/app/error.js:429\n    throw err;\n\nAPIError: STATUS MESSAGE\n    at timeout (a.js:429:1) {\n  status: STATUS,\n  headers: { 'x-ratelimit': '0' }\n}\n\nNode.js v22.1.0",
	"Compose":            "agent-1  | \x1b[32mINFO\x1b[0m rate limit is 60\nagent-1  | \x1b[31mERROR\x1b[0m PYTHON\ndb-1     | ready",
	"a fence":            "I'm getting this. Is it a rate limit?\r\n\r\n```json\r\nPRETTY\r\n```\r\nIt's not my API key.",
	"carriage returns":   "Is it a rate limit?\r```\rBODY\r```\r",
	"a quoted fence":     "> Is it a rate limit?\n> ```\n> MESSAGE\n> ```",
	"code in a fence":    "```python\nclient.responses.create(timeout=429)\n```\ngives\n\nPYTHON",
	"inline code":        "Is it a rate limit? I get `PYTHON` each time.",
	"no fence":           "Is it a rate limit? I get:\n\nPYTHON\n\nIt's not my API key.",
	"Codex":              "TIME  WARN codex_core::codex: stream disconnected - retrying turn (1/5 in 429ms)...\nTIME  INFO codex_core::codex: Turn error: unexpected status STATUS PHRASE: PRETTY\nTIME  INFO codex_core::codex: Shutting down",
	"Codex's API log":    `TIME ERROR codex_api::endpoint::responses: error=http STATUS PHRASE: Some(«PRETTY»)`,
	"Codex's terminal":   `■ unexpected status STATUS PHRASE: MESSAGE, url: http://h/v1/responses, request id: req_429`,
	"Codex's stream":     `TIME ERROR codex_core::codex: Turn error: stream disconnected before completion: MESSAGE`,
	"codex exec --json":  `{"type":"item.completed","item":{"type":"agent_message","text":"Rate limit reached"}}` + "\n" + `{"type":"turn.failed","error":{"message":«BODY»}}`,
}

func nameOf(find Find) string {
	if find.Own != nil {
		return find.Own.Code
	}
	return string(find.Reason)
}

func TestErrorIsFoundInEveryForm(t *testing.T) {
	for name, form := range forms {
		for _, s := range samples {
			find := Read(s.fill(form), 0, nil)
			if nameOf(find) != s.name {
				t.Errorf("%s: %s is read as %s, from %q", name, s.name, nameOf(find), find.Message)
			}
			// It must lead to the same group as the proxy's own diagnostic.
			if want := rejection.Read(s.status, []byte(s.fill("BODY"))); s.name == "unknown" && find.Fingerprint != want.Fingerprint {
				t.Errorf("%s: the fingerprint is that of %q", name, find.Message)
			}
		}
	}
}

func TestErrorByItselfIsReadAsTheProxyReadsIt(t *testing.T) {
	corpus, err := os.ReadFile(filepath.Join(testenv.Root(t), "diagnostics/rejection/testdata/wordings.txt"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(corpus)) {
		labels, body, isCase := strings.Cut(line, " | ")
		if !isCase || strings.HasPrefix(line, "#") {
			continue
		}
		var reason rejection.Reason
		var status int
		if _, err := fmt.Sscan(labels, &reason, &status); err != nil {
			t.Fatal(err)
		}
		if find := Read(body, status, nil); find.Reason != reason {
			t.Errorf("read as %s: %s", find.Reason, line)
		}
	}
}

func TestOurOwnLogIsRead(t *testing.T) {
	rejected := func(reason rejection.Reason, action diagnostics.Action) diagnostics.Diagnostic {
		return diagnostics.NewDiagnostic(rejection.Rejection{Reason: reason, Status: 400, Fingerprint: "0123abcd"}, diagnostics.Context{ItemIndex: -1, Action: action})
	}
	resent := rejected(rejection.ItemNotFound, diagnostics.Resent)
	for want, ending := range map[string][]any{
		"missing_tool_output": {"outcome", "rejected", "rejections", []diagnostics.Diagnostic{resent, rejected(rejection.MissingToolOutput, diagnostics.Relayed)}},
		"unknown":             {"outcome", "rejected", "rejections", []diagnostics.Diagnostic{rejected(rejection.Unknown, diagnostics.Relayed)}},
		"upstream_dropped":    {"outcome", "upstream_failed", "error", "upstream_dropped", "rejections", []diagnostics.Diagnostic{resent}},
		"item_not_found":      {"outcome", "ok"},
	} {
		var log bytes.Buffer
		for _, handler := range []slog.Handler{slog.NewJSONHandler(&log, nil), slog.NewTextHandler(&log, nil)} {
			log.Reset()
			logger := slog.New(handler).With("request_id", "tm_1", "kind", "turn")
			logger.Warn("request", ending...)
			logger.Info("request", "outcome", "healed", "rejections", []diagnostics.Diagnostic{resent})
			logger.Info("request", "outcome", "ok")
			find := Read(log.String(), 0, nil)
			if nameOf(find) != want || find.Healed != (want == "item_not_found") || want == "unknown" && find.Fingerprint != "0123abcd" {
				t.Errorf("want %s, got %+v from\n%s", want, find, &log)
			}
		}
	}
}

func TestProvidersCodeIsNotTakenForOurs(t *testing.T) {
	for _, text := range []string{
		`{"error":{"code":"upstream_timeout","message":"The upstream sent nothing for too long."}}`,
		`{"request_id":"tm_1","kind":"turn","reason":"provider_error","error_code":"internal_error"}`,
	} {
		if find := Read(text, 0, nil); find.Own != nil {
			t.Errorf("%s is read as our %s", text, find.Own.Code)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, form := range forms {
		f.Add(samples[1].fill(form))
	}
	f.Add(`{"request_id":"tm_1","kind":"turn","outcome":"rejected","rejections":[{"reason":"unknown"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		find := Read(text, 0, nil)
		if find.Own == nil && find.Reason.Entry().Reason != find.Reason || find.Item < -1 {
			t.Errorf("got %+v", find)
		}
	})
}

// BenchmarkRead shows that the bytes read each second do not fall as a text grows.
func BenchmarkRead(b *testing.B) {
	for name, piece := range map[string]string{
		"log": `{"time":"TIME","level":"INFO","msg":"turn began","n":1}` + "\n", "lines": "ERROR a b\n", "blank": "\n",
		"open": `{"a":`, "quotes": `a="b c" '`, "escapes": `{\"`, "prefixes": `ERROR {"err":"`,
	} {
		for _, size := range []int{1 << 20, 4 << 20} {
			text := strings.Repeat(piece, size/len(piece))
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Read(text, 0, nil)
				}
			})
		}
	}
}
