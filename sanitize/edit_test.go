package sanitize

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/responses"
)

func value(t *testing.T, raw string) responses.Value {
	t.Helper()
	v, err := responses.ParseValue(raw)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func request(t *testing.T, body string) *responses.Request {
	t.Helper()
	r, err := responses.Parse(body)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// unchanged is the want of a case whose JSON must come back byte for byte.
const unchanged = ""

var applyCases = []struct {
	name        string
	edit        Edit
	given, want string
}{
	{"drop", Edit{Op: Drop, Path: "a"}, `{"a":1,"b":2}`, `{"b":2}`},
	{"drop what is absent", Edit{Op: Drop, Path: "c.d"}, `{ "a": 1 }`, unchanged},
	{"drop through an array", Edit{Op: Drop, Path: "a.b"}, `{"a":[{"b":1,"c":2},"b",{"b":3}]}`, `{"a":[{"c":2},"b",{}]}`},
	{"drop one value", Edit{Op: Drop, Path: "a.b", If: "null"}, `{"a":[{"b":null},{"b":1}]}`, `{"a":[{},{"b":1}]}`},
	{"set", Edit{Op: Set, Path: "a", If: `"x"`, To: `"y"`}, `{"a":"x"}`, `{"a":"y"}`},
	{"set another value", Edit{Op: Set, Path: "a", If: `"x"`, To: `"y"`}, `{"a":"z"}`, unchanged},
	{"set what is absent", Edit{Op: Set, Path: "a", To: `"y"`}, `{}`, unchanged},
	{"raise", Edit{Op: AtLeast, Path: "a", Bound: 16}, `{"a":1}`, `{"a":16}`},
	{"raise what is enough", Edit{Op: AtLeast, Path: "a", Bound: 16}, `{"a":1.6e1}`, unchanged},
	{"lower", Edit{Op: AtMost, Path: "a", Bound: 1e6}, `{"a":2e6}`, `{"a":1000000}`},
	{"lower a string", Edit{Op: AtMost, Path: "a", Bound: 1}, `{"a":"2"}`, unchanged},
	{"hash a long key", Edit{Op: Hash, Path: "user", Bound: 8}, `{"user":"123456789"}`, `{"user":"15e2b0d3"}`},
	{"hash a key that fits", Edit{Op: Hash, Path: "user", Bound: 8}, `{"user":"a b"}`, unchanged},
	{"hash an odd call id", Edit{Op: Hash, Path: "call_id", Bound: 8}, `{"call_id":"a b"}`, `{"call_id":"c8687a08"}`},
	{"hash to nine letters", Edit{Op: Hash, Path: "call_id", Bound: 9}, `{"call_id":"abc"}`, `{"call_id":"ba7816bf8"}`},
	{"hash an empty key", Edit{Op: Hash, Path: "call_id", Bound: 9}, `{"call_id":""}`, unchanged},
	{"cut a text that fits", Edit{Op: Cut, Path: "a", Bound: 2}, `{"a":"\u0061\u0062"}`, unchanged},
	{"cut a list", Edit{Op: Cut, Path: "a", Bound: 2}, `{"a":["long"]}`, unchanged},
	{"to text", Edit{Op: ToText, Path: "content"}, `{"content":[{"type":"input_text","text":"a"}]}`, `{"content":"a"}`},
	{"a refusal to text", Edit{Op: ToText, Path: "content"}, `{"content":[{"type":"refusal","refusal":"No"}]}`, `{"content":"No"}`},
	{"an image to text", Edit{Op: ToText, Path: "content"}, `{"content":[{"text":"a"},{"type":"input_image"}]}`, unchanged},
	{"a user's parts", Edit{Op: ToParts, Path: "content"}, `{"role":"user","content":"a"}`, `{"role":"user","content":[{"type":"input_text","text":"a"}]}`},
	{
		"the assistant's parts", Edit{Op: ToParts, Path: "content"}, `{"role":"assistant","content":"a"}`,
		`{"role":"assistant","content":[{"type":"output_text","text":"a","annotations":[]}]}`,
	},
	{"a summary's parts", Edit{Op: ToParts, Path: "summary"}, `{"summary":"a"}`, `{"summary":[{"type":"summary_text","text":"a"}]}`},
	{
		"reasoning's parts", Edit{Op: ToParts, Path: "content"}, `{"type":"reasoning","content":"a"}`,
		`{"type":"reasoning","content":[{"type":"reasoning_text","text":"a"}]}`,
	},
	{"a later release's operation", Edit{Op: "invert", Path: "a"}, `{"a":1}`, unchanged},
}

func TestApply(t *testing.T) {
	for _, c := range applyCases {
		if c.want == unchanged {
			c.want = c.given
		}
		if got := c.edit.apply(value(t, c.given), 0); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestCutKeepsBothEnds(t *testing.T) {
	given := `{"output":"start` + strings.Repeat("é", 2000) + `end"}`
	got := value(t, Edit{Op: Cut, Path: "output", Bound: 1000}.apply(value(t, given), 0)).Get("output").Str()
	if len(got) > 1000 || !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") || !strings.Contains(got, "were cut") {
		t.Errorf("got %d bytes: %s", len(got), got)
	}
}

func TestFill(t *testing.T) {
	for _, c := range []struct {
		area              Area
		given, path, want string // want is the JSON at the path, or "" if there is still none
	}{
		{InItem, `{"role":"user"}`, "type", `"message"`},
		{InItem, `{"id":"msg_1"}`, "type", `"item_reference"`},
		{InItem, `{"type":"reasoning","summary":null}`, "summary", `[]`},
		{InItem, `{"type":"function_call","arguments":""}`, "arguments", `"{}"`},
		{InItem, `{"type":"function_call"}`, "status", `"completed"`},
		{InItem, `{"type":"function_call","status":"incomplete"}`, "status", `"incomplete"`},
		{InItem, `{"type":"function_call"}`, "name", ""},
		{InItem, `{"type":"from_the_future"}`, "status", ""},
		{InItem, `{"type":"function_call_output","output":""}`, "output", `"[turnmend: this was empty]"`},
		{InItem, `{"type":"computer_call_output"}`, "output", ""},
		{InItem, `{"type":"reasoning"}`, "id", ""},
		{InItem, `{"type":"web_search_call"}`, "id", ""},
		{InItem, `{"type":"web_search_call","action":{"query":"a"}}`, "action.type", `"search"`},
		{InItem, `{"action":{"type":"search","query":"a"}}`, "action.queries", `["a"]`},
		{InItem, `{"action":{"type":"search"}}`, "action.queries", `[]`},
		{InItem, `{"action":{"type":"search","queries":["a","b"]}}`, "action.query", `"a"`},
		{InItem, `{"action":{"type":"open_page"}}`, "action.query", ""},
		{InItem, `{"content":{"type":"input_file","file_data":"data:application/pdf;base64,AA=="}}`, "content.filename", `"file.pdf"`},
		{InItem, `{"content":{"type":"input_file","file_id":"f"}}`, "content.filename", ""},
		{InItem, `{"content":{"type":"input_image"}}`, "content.detail", `"auto"`},
		{InItem, `{"content":{"type":"input_image"}}`, "content.text", ""},
		{InTool, `{"name":"f","parameters":{}}`, "type", `"function"`},
		{InTool, `{"type":"function","name":"f"}`, "description", `"f"`},
		{InTool, `{"type":"web_search","user_location":{"city":"Oslo"}}`, "user_location.type", `"approximate"`},
	} {
		got := value(t, Edit{Op: Fill, Area: c.area, Path: c.path}.apply(value(t, c.given), 0))
		for key := range strings.SplitSeq(c.path, ".") {
			got = got.Get(key)
		}
		if got.Raw() != c.want {
			t.Errorf("%s of %s: got %q, want %q", c.path, c.given, got.Raw(), c.want)
		}
	}
}

func TestFilledIDsAreStableAndDistinct(t *testing.T) {
	id := func(ordinal int) string {
		return value(t, Edit{Op: Fill, Area: InItem, Path: "id"}.apply(value(t, `{"role":"assistant"}`), ordinal)).Get("id").Str()
	}
	if first, again, second := id(1), id(1), id(2); !strings.HasPrefix(first, "msg_") || first != again || first == second {
		t.Errorf("got %s, %s and %s", first, again, second)
	}
}

func TestApplyToParam(t *testing.T) {
	given := request(t, `{"seed":1,"reasoning":{"effort":"max"},"text":{"verbosity":"low","format":{"type":"json_schema"}}}`)
	for _, c := range []struct {
		edit        Edit
		param, want string
	}{
		{Edit{Op: Drop, Path: "seed"}, "seed", ""},
		{Edit{Op: Drop, Path: "reasoning.effort"}, "reasoning", ""},
		{Edit{Op: Drop, Path: "text.verbosity"}, "text", `{"format":{"type":"json_schema"}}`},
		{Edit{Op: Set, Path: "reasoning.effort", To: `"high"`}, "reasoning", `{"effort":"high"}`},
		{Edit{Op: Fill, Path: "text.format.name"}, "text", `{"verbosity":"low","format":{"type":"json_schema","name":"response"}}`},
	} {
		if got := c.edit.applyToParam(given).Get(c.param).Raw(); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.edit, got, c.want)
		}
	}
	if got := (Edit{Op: Drop, Path: "reasoning.summary"}).applyToParam(given); got != given {
		t.Errorf("an edit that does not apply made %s", got)
	}
}

func TestHolds(t *testing.T) {
	for _, c := range []struct {
		is, body string
		want     bool
	}{
		{`"high"`, `{"reasoning":{"effort":"high"}}`, true},
		{`"high"`, `{"reasoning":{"effort":"low"}}`, false},
		{`"high"`, `{}`, false},
		{"null", `{}`, true},
		{"null", `{"reasoning":{"effort":"low"}}`, false},
		{Present, `{"reasoning":{"effort":"low"}}`, true},
		{Present, `{"reasoning":{"effort":null}}`, false},
	} {
		if (Edit{When: "reasoning.effort", Is: c.is}).holds(request(t, c.body)) != c.want {
			t.Errorf("%s in %s: want %t", c.is, c.body, c.want)
		}
	}
}

func TestTokenSpellsOutOnlyAShortWord(t *testing.T) {
	for raw, want := range map[string]string{`"low"`: `"low"`, `0.5`: `0.5`, `null`: `null`, `""`: `""`, `[ ]`: `[]`, `{ }`: `{}`} {
		if got := Token(value(t, raw)); got != want {
			t.Errorf("%s: got %s", raw, got)
		}
	}
	seen := map[string]bool{}
	for _, raw := range []string{`"two words"`, `"two  words"`, `["a"]`, `{"a":1}`, `"` + strings.Repeat("a", 41) + `"`} {
		token := Token(value(t, raw))
		if !strings.HasPrefix(token, "#") || seen[token] {
			t.Errorf("%s: got %s", raw, token)
		}
		seen[token] = true
	}
}

// FuzzEdit requires valid JSON, and no panic, from any operation on any value.
func FuzzEdit(f *testing.F) {
	for _, c := range applyCases {
		f.Add(c.given, string(c.edit.Op), c.edit.Path, uint16(c.edit.Bound))
	}
	f.Add(`{"type":"web_search_call","action":{"type":"search","query":null}}`, "fill", "action.queries", uint16(0))
	f.Add(`{"role":"user","a":1,"a":2,"\u0061":3}`, "drop", "a", uint16(0))
	f.Fuzz(func(t *testing.T, raw, op, path string, bound uint16) {
		given, err := responses.ParseValue(raw)
		if err != nil || !isPath.MatchString(path) {
			return
		}
		e := Edit{Op: Op(op), Area: InItem, Path: path, To: `"x"`, Bound: float64(bound)}
		if got := e.apply(given, 0); !json.Valid([]byte(got)) {
			t.Fatalf("made %s", got)
		}
		if r, err := responses.Parse(raw); err == nil && !json.Valid([]byte(e.applyToParam(r).String())) {
			t.Fatalf("made the request %s", e.applyToParam(r))
		}
	})
}

// isPath matches the paths that proxy/internal/heal makes.
var isPath = regexp.MustCompile(`^[A-Za-z_][\w-]*(\.[A-Za-z_][\w-]*)*$`)
