package responses_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/responses"
)

func parse(tb testing.TB, body string) *responses.Request {
	tb.Helper()
	request, err := responses.Parse(body)
	if err != nil {
		tb.Fatal(err)
	}
	return request
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	var manyKeys strings.Builder
	for n := range 40 {
		fmt.Fprintf(&manyKeys, `"k%d":1,`, n)
	}
	for body, want := range map[string]string{
		" \r\n":                                  "empty",
		"\xff\xfe{\x00}\x00":                     "UTF-16",
		`[]`:                                     "not a JSON object",
		`{"input":[{"role":"user"`:               "ends after 24 bytes",
		"{\n  \"a\": 1,\n}":                      "line 3, column 1: expected a key",
		`{"a":1} x`:                              "expected the end of the body",
		"{\"a\":\"two\nlines\"}":                 "closing quote",
		`{"a":"\x"}`:                             "valid escape",
		`{"a":"\u12g4"}`:                         "valid escape",
		`{"a":01}`:                               "comma",
		`{"a":1,"a":2}`:                          `"a" is repeated at the top level`,
		`{"input":[{},{"id":1,"\u0069d":2}]}`:    `"id" is repeated in input[1]`,
		`{` + manyKeys.String() + `"k30":2}`:     `"k30" is repeated`,
		`{"input":` + strings.Repeat("[", 8<<20): "nested more than 256",
	} {
		if _, err := responses.Parse(body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40q) = %v, want an error with %q", body, err, want)
		}
	}
}

func TestParseLimits(t *testing.T) {
	nested := func(depth int) string {
		return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + `}`
	}
	parse(t, nested(responses.MaxDepth))
	if _, err := responses.Parse(nested(responses.MaxDepth + 1)); err == nil {
		t.Error("one level too many was taken")
	}
	if _, err := responses.Parse(`{"input":[` + strings.Repeat("0,", responses.MaxItems) + `0]}`); !errors.Is(err, responses.ErrTooLarge) {
		t.Errorf("one item too many gave %v", err)
	}
}

func TestAnUneditedRequestIsItsOwnBytes(t *testing.T) {
	body := "{ \"model\" :\"m\",\r\n\"n\":1e400,\"input\":[ {\"role\":\"user\",\"content\":\"caf\\u00e9\"} ]}\n"
	if got := parse(t, "\ufeff"+body).Pieces(); !slices.Equal(got, []string{body}) {
		t.Errorf("got %q", got)
	}
}

func TestEditsLeaveTheRestAsItWas(t *testing.T) {
	request := parse(t, `{"model":"m","big":12345678901234567890,"input":[{"a": 1} , {"b": "\/"},{"\u0069d":"x","c":3},{"d":4}],"gone":1}`)
	items := slices.Clone(request.Items())
	items[2] = items[2].Without("id").With("e.f", "true")
	edited := request.WithItems(append(items, responses.NewItem(`{}`))).Without("gone").With("store", "false").With("model", `"n"`)
	want := `{"model":"n","big":12345678901234567890,"input":[{"a": 1} , {"b": "\/"},{"c":3,"e.f":true},{"d":4},{}],"store":false}`
	if edited.String() != want {
		t.Errorf("got  %s\nwant %s", edited, want)
	}
	if items[2].Origin != 2 || request.Items()[2].ID != "x" || !request.Get("gone").Exists() {
		t.Error("an edit changed the original, or lost the item's origin")
	}
	if clone, err := edited.Clone(); err != nil || clone.String() != want {
		t.Errorf("the clone is %v, %v", clone, err)
	}
}

func TestAStringInputIsOneUserMessage(t *testing.T) {
	request := parse(t, `{"input":"Hi\n"}`)
	if items := request.Items(); len(items) != 1 || !items[0].IsUser() || responses.Text(items[0].Get("content")) != "Hi\n" {
		t.Fatalf("got %v", items)
	}
	if got := request.With("store", "false").String(); got != `{"input":"Hi\n","store":false}` {
		t.Errorf("got %s", got)
	}
}

func TestItemsKnowTheirKind(t *testing.T) {
	type traits struct {
		itemType                          string
		detachable, byModel, call, output bool
	}
	for raw, want := range map[string]traits{
		`{"role":"assistant","content":"x"}`:                               {"message", true, true, false, false},
		`{"id":"msg_1"}`:                                                   {"item_reference", false, true, false, false},
		`{"type":null,"id":"msg_1"}`:                                       {"item_reference", false, true, false, false},
		`{"type":"function_call_output","name":"f"}`:                       {"function_call_output", true, false, false, false},
		`{"type":"local_shell_call_output","id":"c"}`:                      {"local_shell_call_output", false, false, false, true},
		`{"type":"tool_search_call","call_id":"c"}`:                        {"tool_search_call", true, true, true, false},
		`{"type":"tool_search_output","call_id":"c","execution":"server"}`: {"tool_search_output", false, true, false, false},
		`{"type":"file_search_call","id":"fs_1"}`:                          {"file_search_call", false, true, false, false},
		`{"type":"next_year_call","call_id":"c"}`:                          {"next_year_call", false, true, false, false},
		`{"type":5,"role":"user"}`:                                         {},
		`7`:                                                                {},
	} {
		it := responses.NewItem(raw)
		if got := (traits{it.Type, it.Detachable(), it.ByModel(), it.IsCall(), it.IsOutput()}); got != want {
			t.Errorf("%s: got %+v, want %+v", raw, got, want)
		}
	}
}

func TestProfileFollowsTheHost(t *testing.T) {
	for host, want := range map[string]string{
		"API.OpenAI.com.": "openai", "mine.openai.azure.com": "azure", "bedrock-mantle.us-east-1.api.aws": "bedrock",
		"api.openai.com.example.org": "generic", "localhost": "generic",
	} {
		if got := responses.ProfileForHost(host).Name; got != want {
			t.Errorf("%s: got %s, want %s", host, got, want)
		}
	}
	for _, profile := range responses.Profiles() {
		for _, quirk := range profile.Quirks {
			if !slices.Contains(responses.Quirks(), quirk) {
				t.Errorf("%s has the unlisted quirk %s", profile.Name, quirk)
			}
		}
	}
}

func TestCutMiddleKeepsWholeCharacters(t *testing.T) {
	text := "start" + strings.Repeat("é€", 200) + "end"
	for limit := 100; limit < 110; limit++ {
		cut := responses.CutMiddle(text, limit)
		var back string
		if err := json.Unmarshal([]byte(responses.Quote(cut)), &back); err != nil || back != cut || len(cut) > limit ||
			!strings.HasPrefix(cut, "start") || !strings.HasSuffix(cut, "end") || !strings.Contains(cut, "were cut") {
			t.Errorf("limit %d: got %q", limit, cut)
		}
	}
}

func TestSettingInputReplacesTheHistory(t *testing.T) {
	parsed := parse(t, `{"model":"m","input":[{"role":"user","content":"old"}]}`)
	starts := map[string]*responses.Request{
		"parsed":       parsed,
		"items edited": parsed.WithItems([]*responses.Item{responses.NewMessage("user", "edited")}),
		"string input": parse(t, `{"model":"m","input":"old"}`),
		"no input":     parse(t, `{"model":"m"}`),
	}
	sameItem := func(a, b *responses.Item) bool { return a.Raw() == b.Raw() && a.Origin == b.Origin }
	for name, start := range starts {
		before := start.String()
		check := func(got *responses.Request, body string) {
			t.Helper()
			want := parse(t, body)
			if got.String() != body || got.Get("input").Raw() != want.Get("input").Raw() || !slices.EqualFunc(got.Items(), want.Items(), sameItem) {
				t.Errorf("%s: got %s with input %s and %d items, want %s", name, got, got.Get("input").Raw(), len(got.Items()), body)
			}
		}
		for _, input := range []string{`[{"role":"user","content":"a"},{"id":"msg_1"}]`, `"new"`, `[]`, `null`} {
			check(start.With("input", input), `{"model":"m","input":`+input+`}`)
		}
		check(start.Without("input"), `{"model":"m"}`)
		check(start.Filter(func(name string) bool { return name == "model" }), `{"model":"m"}`)
		if start.String() != before {
			t.Errorf("%s: an edit changed the request that it started from", name)
		}
	}
}

func TestEditingOtherFieldsKeepsTheHistory(t *testing.T) {
	item := responses.NewMessage("user", "edited")
	got := parse(t, `{"model":"m","input":"old"}`).WithItems([]*responses.Item{item}).With("store", "false").Without("model")
	if want := `{"input":[` + item.Raw() + `],"store":false}`; got.String() != want || len(got.Items()) != 1 {
		t.Errorf("got %s with %d items, want %s", got, len(got.Items()), want)
	}
}

func TestAnEditLeavesOtherKeysAsTheyWereSpelled(t *testing.T) {
	const others = "{\"\xed\":1,\"\xf9\":2," + `"\ud800":3,"caf\u00e9":4`
	request, err := responses.Parse(others + "}")
	if err != nil {
		t.Fatal(err)
	}
	if got := request.With("store", "false").String(); got != others+`,"store":false}` {
		t.Errorf("got %q", got)
	}
}
