package redact

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/responses"
)

// A failer is a test, or a run of a property.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func parse(t failer, body string) *responses.Request {
	t.Helper()
	request, err := responses.Parse(body)
	if err != nil {
		t.Fatalf("%v in %s", err, body)
	}
	return request
}

// redacted is the same on every run.
func redacted(t failer, body string) Result {
	t.Helper()
	result, err := redactWith([32]byte{}, parse(t, body))
	if err != nil {
		t.Fatalf("%v in %s", err, body)
	}
	return result
}

// replacements redacts strings as those of one request.
func replacements(t failer, texts ...string) []string {
	t.Helper()
	var quoted, replaced []string
	for _, text := range texts {
		quoted = append(quoted, responses.Quote(text))
	}
	for _, text := range gjson.Get(redacted(t, `{"user":`+responses.Array(quoted...)+`}`).Body, "user").Array() {
		replaced = append(replaced, text.Str)
	}
	return replaced
}

func TestNothingPrivateIsLeft(t *testing.T) {
	// Each @ stands for a secret, and each # for a secret number.
	for _, members := range []string{
		`"instructions":"@","user":"@","prompt_cache_key":"@","previous_response_id":"resp_@","service_tier":"@"`,
		`"metadata":{"@":"@","type":"@","model":"@","purpose":"@","seed":#},"client_metadata":{"@":"@","x-codex-turn-metadata":"{\"@\":#}"}`,
		`"prompt":{"id":"pmpt_@","variables":{"@":{"type":"@"}}}`,
		`"new_field":["@",#,{"model":"@","status":"@","temperature":#,"properties":{"@":{"minimum":#}}}],"Odd @":{"@":1}`,
		`"tools":[{"type":"mcp","server_label":"@","server_url":"https://@.example/@?@=#","authorization":"@","headers":{"@":"@"}}]`,
		`"tools":[{"type":"function","name":"@","parameters":{"$defs":{"@":{"const":#}},"required":["@"],"patternProperties":{"^@":{}},` +
			`"properties":{"@":{"$ref":"@#/$defs/@","enum":["@",#],"default":{"@":#},"examples":[{"@":"@"}],"pattern":"^@\\d","format":"@"}}}}]`,
		`"tools":[{"type":"file_search","vector_store_ids":["vs_@"],"filters":{"type":"eq","key":"@","value":#}}]`,
		`"input":[{"role":"user","content":[{"type":"input_file","filename":"@.pdf","file_data":"data:@/@;name=@;base64,@"}]}]`,
		`"input":[{"type":"function_call","call_id":"call_@","namespace":"@","name":"@","arguments":"{\"@\":[#,\"{\\\"@\\\":#}\"],\"type\":\"@\"}"}]`,
		`"input":[{"arguments":"{\"@\":#"},{"arguments":{"@":#,"type":"@"}},{"input":{"@":#}},{"action":{"x":#,"env":{"@":"@"}}}]`,
		`"input":[{"output":#},{"output":"#"},{"output":{"@":#}},{"output":[{"@":#},{"type":"@","@":1},{"type":"text","@":"@","temperature":#}]}]`,
	} {
		for _, secret := range []string{"hunter", "HUNTER", "Пароль", "秘密の話", "كلمة", "🔑🔑🔑", `\u0068unter`} {
			if strings.Contains(secret, `\`) && strings.Contains(members, `\"`) {
				continue
			}
			body := "{" + strings.NewReplacer("@", secret, "#/", "#/", "#", "73914428").Replace(members) + "}"
			result := redacted(t, body)
			var decoded any
			if err := json.Unmarshal([]byte(result.Body), &decoded); err != nil {
				t.Fatalf("%v in %s", err, result.Body)
			}
			seen := fmt.Sprint(result, decoded)
			if strings.Contains(seen, secret) || strings.Contains(seen, "unter") || strings.Contains(seen, "73914428") {
				t.Errorf("%s became\n%s", body, result.Body)
			}
		}
	}
}

func TestTheProtocolStaysAsItWasWritten(t *testing.T) {
	const body = "{\r\n" + `  "model": "gpt-5.5", "store": false, "temperature": 0.70, "include": ["reasoning.encrypted_content"],
  "reasoning": {"effort": "high"}, "metadata": {"purpose": "Summary"}, "tool_choice": "auto", "user": null,
  "tools": [{"type": "namespace", "name": "functions", "tools": [{"parameters": {"type": ["array", "null"], "minItems": 2, "format": "uuid"}}]}],
  "input": [{"\u0072ole": "user", "content": "?! \ud83d\/\n"}, {"output": [{"type": "input_image", "detail": "low"}]}] }` + "\n"
	if got := redacted(t, body); got.Body != body || len(got.Unknown) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestUnknownNamesAreKeptAndListed(t *testing.T) {
	got := redacted(t, `{"newField":{"deep":true},"input":[{"type":"next_year"},{"role":"critic"},{"role":"Ada Lovelace"}]}`)
	want := []string{"critic", "deep", "newField", "next_year"}
	if !slices.Equal(got.Unknown, want) || strings.Contains(got.Body, "Lovelace") {
		t.Errorf("got %+v", got)
	}
	for _, name := range want {
		if !strings.Contains(got.Body, name) {
			t.Errorf("%s is gone from %s", name, got.Body)
		}
	}
}

func TestWhatAReplacementShows(t *testing.T) {
	for text, want := range map[string]string{
		"Dear Ada, it's 42.":                   `[A-Z][a-z]{3} [A-Z][a-z]{2}, [a-z]{2}'[a-z] \d\d\.`,
		"é、語":                                  `\p{Latin}、\p{Han}`,
		"fc_turnmendAB":                        `fc_turnmend[A-Z]{2}`,
		"call_a1":                              `call_[a-z]\d`,
		"functions.run":                        `functions\.[a-z]{3}`,
		"gAAAAblob":                            `gAAAA[a-z]{4}`,
		"https://a.example/b":                  `https://[a-z]\.[a-z]{7}/[a-z]`,
		`{"a": [-1.5e10, true, "\u00e9"]}`:     `\{"[a-z]": \[-\d\.\de10, true, "\\u01[0-7][0-9a-f]"\]\}`,
		"data:image/png;base64,iVBORw0KGgoAAA": `data:image/png;base64,iVBORw0KGgo\w{3}`,
		"data:image/png;base64,data:;base64,":  `data:image/png;base64,data:;base64,`,
	} {
		if got := replacements(t, text)[0]; !regexp.MustCompile("^" + want + "$").MatchString(got) {
			t.Errorf("%q became %q, want %s", text, got, want)
		}
	}
}

func TestNoReplacementGivesAwayAnother(t *testing.T) {
	words := strings.Fields(replacements(t, strings.Repeat("aaaaaaaa ", 50))[0])
	slices.Sort(words)
	if len(slices.Compact(words)) != 50 {
		t.Errorf("a word has one replacement throughout: %q", words)
	}
	request := parse(t, `{"input":"The same text, redacted twice."}`)
	first, firstErr := Request(request)
	second, secondErr := Request(request)
	if firstErr != nil || secondErr != nil || first.Body == second.Body {
		t.Errorf("got %v (%v), and %v (%v)", first, firstErr, second, secondErr)
	}
}

// A picture of one colour is one letter again and again, and must not look it.
func TestBase64ShowsNoPatternOfItsData(t *testing.T) {
	flat := base64.StdEncoding.EncodeToString(make([]byte, 300))
	for _, got := range replacements(t, flat, "data:image/bmp;base64,"+flat) {
		if data := got[len(got)-len(flat):]; strings.ToUpper(data) == data {
			t.Errorf("got %s", got)
		}
	}
}

func TestACrowdedShapeIsFilledToItsLastString(t *testing.T) {
	var texts []string
	for r := range rune(0x800) {
		texts = append(texts, string(r))
	}
	for n := range 1000 {
		texts = append(texts, fmt.Sprintf("%03d", n))
	}
	for n := range 26 * 26 * 26 { // among them msg, and all that start with rs or fc
		texts = append(texts, string([]byte{lowerLetters[n%26], lowerLetters[n/26%26], lowerLetters[n/26/26]}))
	}
	got := replacements(t, texts...)
	slices.Sort(got)
	if distinct := len(slices.Compact(got)); distinct != len(texts) {
		t.Errorf("%d strings became %d", len(texts), distinct)
	}
}

func TestASchemaStillHoldsTogether(t *testing.T) {
	got := gjson.Parse(redacted(t, `{"tools":[{"name":"book","parameters":{"$defs":{"items":{},"a b/c":{}},"required":["city"],"properties":{"city":{"anyOf":[
		{"$ref":"#/$defs/items"},{"$ref":"#/$defs/a%20b~1c"},{"$ref":"#/properties/city/anyOf/0"},{"pattern":"^(?!admin)[a-z0-9]{2,8}\\d\\p{Lu}$"}]}}}}],
		"input":[{"name":"book","arguments":"{\"city\":1}"}]}`).Body)
	schema := got.Get("tools.0.parameters")
	defs := schema.Get("$defs.@keys").Array()
	city := schema.Get("properties.@keys.0").Str
	choices := schema.Get("properties." + city + ".anyOf")
	for _, pair := range [][2]string{
		{schema.Get("required.0").Str, city},
		{got.Get("input.0.arguments.@fromstr.@keys.0").Str, city},
		{got.Get("input.0.name").Str, got.Get("tools.0.name").Str},
		{choices.Get("0.$ref").Str, "#/$defs/" + defs[0].Str},
		{choices.Get("1.$ref").Str, "#/$defs/" + strings.NewReplacer(" ", "%20", "/", "~1").Replace(defs[1].Str)},
		{choices.Get("2.$ref").Str, "#/properties/" + city + "/anyOf/0"},
		{regexp.MustCompile(`!\w+`).ReplaceAllString(choices.Get("3.pattern").Str, "!"), `^(?!)[a-z0-9]{2,8}\d\p{Lu}$`},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q in %s", pair[0], pair[1], got)
		}
	}
}

func TestDepthIsLimited(t *testing.T) {
	text := "words"
	for range MaxNesting {
		text = "[" + responses.Quote(text) + "]"
	}
	replacements(t, text)
	deeper := responses.Quote("[" + responses.Quote(text) + "]")
	if _, err := Request(parse(t, `{"user":`+deeper+`,"input":"more"}`)); !errors.Is(err, ErrTooDeep) {
		t.Errorf("got %v", err)
	}
	brackets := strings.Repeat("[", 1<<20) + "a"
	if got := replacements(t, brackets)[0]; len(got) != len(brackets) || got == brackets {
		t.Errorf("a text that is too deep to be JSON ends in %q", got[len(got)-3:])
	}
}

func BenchmarkRequest(b *testing.B) {
	for _, steps := range []int{1000, 10_000} {
		items := make([]string, steps)
		for n := range items {
			items[n] = fmt.Sprintf(`{"call_id":"call_%d","arguments":"{\"line\":%[1]d}","output":"%[1]d %s"}`, n, strings.Repeat("some words ", 90))
		}
		request := parse(b, `{"input":`+responses.Array(items...)+`}`)
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			b.SetBytes(int64(request.Size()))
			for b.Loop() {
				if _, err := Request(request); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
