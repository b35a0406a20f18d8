package rejection

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/testenv"
)

// A wording is one line of testdata/wordings.txt.
type wording struct {
	line, status int
	reason       Reason
	fields       []string
	body         string
}

func readWordings(tb testing.TB) []wording {
	tb.Helper()
	data, err := os.ReadFile("testdata/wordings.txt")
	if err != nil {
		tb.Fatal(err)
	}
	var all []wording
	for n, line := range strings.Split(string(data), "\n") {
		head, body, ok := strings.Cut(line, " | ")
		if !ok || strings.HasPrefix(line, "#") {
			continue
		}
		words := strings.Fields(head)
		status, err := strconv.Atoi(words[1])
		if err != nil {
			tb.Fatalf("line %d: %v", n+1, err)
		}
		all = append(all, wording{line: n + 1, status: status, reason: Reason(words[0]), fields: words[2:], body: body})
	}
	return all
}

func TestWordingsGetTheirReasonAndBlame(t *testing.T) {
	covered := map[Reason]bool{}
	for _, w := range readWordings(t) {
		covered[w.reason] = true
		r := Read(w.status, []byte(w.body))
		if r.Reason != w.reason {
			t.Errorf("line %d: reason is %s, want %s: %s", w.line, r.Reason, w.reason, r.Message)
			continue
		}
		got := map[string]string{
			"param": r.Param, "item": strconv.Itoa(r.Item), "field": r.Field, "id": r.ItemID,
			"limit": strconv.Itoa(r.Limit), "tokens": strconv.Itoa(r.Tokens), "status": strconv.Itoa(r.Status),
		}
		for _, field := range w.fields {
			if name, want, _ := strings.Cut(field, "="); got[name] != want {
				t.Errorf("line %d: %s is %q, want %q: %s", w.line, name, got[name], want, r.Message)
			}
		}
	}
	for _, entry := range Catalogue() {
		if !covered[entry.Reason] {
			t.Errorf("no wording has the reason %s", entry.Reason)
		}
	}
}

// TestReasonSurvivesRelays also reads the reported errors beside the checkout,
// when they are there.
func TestReasonSurvivesRelays(t *testing.T) {
	cases := readWordings(t)
	for _, path := range testenv.Shared(t, "rejections/errors.jsonl") {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(data) {
			var row struct {
				Reason Reason
				Status int
				Body   string
			}
			if err := json.Unmarshal(line, &row); err != nil {
				t.Fatal(err)
			}
			cases = append(cases, wording{status: row.Status, reason: row.Reason, body: row.Body})
		}
	}
	for _, w := range cases {
		forms := map[string]string{"as it is": w.body, "BOM and CRLF": "\uFEFF" + strings.ReplaceAll(w.body, "\n", "\r\n") + "\r\n"}
		if w.status != 200 {
			forms["LiteLLM"] = liteLLM(w.body)
			forms["OpenRouter"] = fmt.Sprintf(`{"error":{"message":"Provider returned error","metadata":{"raw":%s}}}`, quoted(w.body))
		}
		var indented bytes.Buffer
		if json.Indent(&indented, []byte(w.body), "", "\t") == nil {
			forms["indented"] = indented.String()
		}
		for form, body := range forms {
			if r := Read(w.status, []byte(body)); r.Reason != w.reason {
				t.Errorf("%s: reason is %s, want %s: %.200s", form, r.Reason, w.reason, w.body)
			}
		}
	}
}

func quoted(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}

func liteLLM(inner string) string {
	message := "litellm.BadRequestError: OpenAIException - " + inner + ". Received Model Group=m\nAvailable Model Group Fallbacks=None"
	return `{"error":{"message":` + quoted(message) + `,"type":null,"param":null,"code":"400"}}`
}

func TestQuotedConversationDoesNotChooseTheReason(t *testing.T) {
	frames := []string{
		`Invalid value: '%s'. Supported values are: 'output_text' and 'refusal'.`,
		`Invalid type for 'input[1].arguments': expected an object, but got '%s' instead.`,
		`Invalid 'input[3].id': '%s'. Expected an ID that begins with 'fc'.`,
		`Invalid schema for function '%s': object schema missing properties.`,
		`The model could not make sense of "%s".`,
		`1 validation error: {'type': 'string_type', 'loc': ('body', 'input', 2, 'content'), 'msg': 'Input should be a valid string', 'input': '%s'}`,
		`input.2.content Input should be a valid string [type=string_type, input_value=%s, input_type=list]`,
		`Something odd happened. Request body: %s`,
	}
	baits := []string{
		"Your input exceeds the context window of this model.",
		"context_length_exceeded",
		"overloaded",
		"it's said that 'Rate limit reached' isn't rare",
		"No tool output found for function call call_1.",
		"Unsupported parameter: temperature",
		"see input[9].call_id",
		"Error code: 429 RateLimitError",
		`{"error":{"message":"Incorrect API key provided","code":"invalid_api_key"}}`,
	}
	classify := func(frame, text string) Rejection {
		return Read(400, []byte(`{"error":{"message":`+quoted(fmt.Sprintf(frame, text))+`}}`))
	}
	for _, frame := range frames {
		want := classify(frame, "some words")
		for _, bait := range baits {
			if got := classify(frame, bait); got.Reason != want.Reason || got.Item != want.Item || got.Param != want.Param {
				t.Errorf("%q turned %s (item %d) into %s (item %d, param %q) in %q", bait, want.Reason, want.Item, got.Reason, got.Item, got.Param, frame)
			}
		}
	}
}

func TestFingerprintFollowsTheWording(t *testing.T) {
	of := func(message string) string { return Read(400, []byte(`{"error":`+quoted(message)+`}`)).Fingerprint }
	first := of("Widget 12 of req_abc is askew: 'one thing'")
	if first == "" || first != of("Widget 9000 of req_XYZ is askew: 'other'") {
		t.Errorf("numbers, ids or quoted text changed the fingerprint %q", first)
	}
	if first == of("Widget 12 of req_abc is upside down: 'one thing'") {
		t.Error("two wordings share a fingerprint")
	}
	if got := of("Rate limit reached"); got != "" {
		t.Errorf("a known reason has the fingerprint %q", got)
	}
}
