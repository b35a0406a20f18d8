package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")) // the command line still wins
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// texts are short and alike, so that they are often equal, or nearly JSON, or nearly base64.
func texts() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{
		"a", "b", "Q", "0", "7", "e", "é", "語", "🔑", " ", "\n", "-", "_", ".", "=", "==", "/", "%", `"`, `\`, "{", "}", "[", "]", ":", ",",
		"null", "nul", `{"a":`, `"\u00e9"`, `"\ud83d\ude00"`, "rs", "msg_", "fc_", "functions.", "gAAAA", "QUJD", "iVBORw0KGgoA",
		"data:image/png;base64,", "data:text/plain;base64,", "data:,", strings.Repeat("Ab1", 22),
		"You are performing a CONTEXT CHECKPOINT COMPACTION", "You are a context summarization assistant",
	})
	return rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(all []string) string { return strings.Join(all, "") })
}

// traits lists what a replacement must share with its text.
func traits(text string) string {
	_, afterHead, isURL := strings.Cut(text, ";base64,")
	if !isURL || !strings.HasPrefix(text, "data:") {
		afterHead = ""
	}
	_, lenient := base64.StdEncoding.DecodeString(afterHead)
	_, strict := base64.StdEncoding.Strict().DecodeString(afterHead)
	punctuation := strings.Map(func(r rune) rune {
		if classOf(r) != kept {
			return 'x'
		}
		return r
	}, text)
	return fmt.Sprint(len(text), utf8.RuneCountInString(text), json.Valid([]byte(text)), lenient == nil, strict == nil, punctuation)
}

func TestStringsKeepTheirTraitsAndTheirEquality(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.SliceOfN(texts(), 1, 40).Draw(t, "texts")
		after := replacements(t, before...)
		for i := range before {
			if traits(before[i]) != traits(after[i]) {
				t.Fatalf("%q became %q", before[i], after[i])
			}
			for j := range i {
				if (before[i] == before[j]) != (after[i] == after[j]) {
					t.Fatalf("%q and %q became %q and %q", before[i], before[j], after[i], after[j])
				}
			}
		}
	})
}

// findings returns what the rules would edit, on every profile.
func findings(request *responses.Request) string {
	var found strings.Builder
	fmt.Fprintln(&found, "summary:", sanitize.IsSummary(request, nil, nil))
	for _, profile := range responses.Profiles() {
		_, repairs := sanitize.Mend(request, sanitize.Options{Profile: profile})
		for _, repair := range repairs {
			fmt.Fprintln(&found, profile.Name, repair.Rule, repair.Item)
		}
	}
	return found.String()
}

func TestTheRulesFindTheSameFaults(t *testing.T) {
	// Each @ stands for a string.
	items := rapid.SampledFrom([]string{
		`{"role":"user","content":@}`,
		`{"role":"system","content":[{"type":"input_image","image_url":@},{"type":"input_file","file_data":@}]}`,
		`{"role":"user","content":[{"type":"output_text","text":@},{"type":"input_image","image_url":@}]}`,
		`{"role":"assistant","id":@,"content":[{"type":"text","text":@}],"status":null}`,
		`{"type":"reasoning","id":@,"encrypted_content":@}`,
		`{"type":"item_reference","id":@}`,
		`{"type":"function_call","id":@,"call_id":@,"name":@,"arguments":@}`,
		`{"type":"function_call_output","call_id":@,"output":@}`,
		`{"type":"function_call_output","call_id":@,"output":[{"type":@,"text":@}]}`,
		`{"type":"function_call_output","call_id":@,"output":[{"type":"input_image","image_url":@}]}`,
		`{"type":"custom_tool_call","call_id":@,"name":@,"input":@}`,
		`{"type":"custom_tool_call_output","call_id":@,"output":{@:@}}`,
		`{"type":"agent_message","author":@,"content":[{"type":"encrypted_content","encrypted_content":@}]}`,
		`{"type":"additional_tools","tools":[{"type":"namespace","name":@,"tools":[{"type":"function","name":@}]}]}`,
		`{"type":"additional_tools","tools":[{"type":"function","name":@,"parameters":{"properties":{@:{"type":"array"}}}}]}`,
		`{"type":"next_year_call","id":@}`,
	})
	rapid.Check(t, func(t *rapid.T) {
		strs := rapid.SampledFrom(rapid.SliceOfN(texts(), 1, 6).Draw(t, "texts"))
		first, rest, _ := strings.Cut(`{"instructions":@,"input":`+responses.Array(rapid.SliceOfN(items, 1, 8).Draw(t, "items")...)+`}`, "@")
		body := first
		for piece := range strings.SplitSeq(rest, "@") {
			body += responses.Quote(strs.Draw(t, "text")) + piece
		}
		after := redacted(t, body).Body
		if want, got := findings(parse(t, body)), findings(parse(t, after)); got != want {
			t.Fatalf("%s has\n%s\n%s has\n%s", body, want, after, got)
		}
	})
}

// outline returns the kinds of a value and of all that it holds.
func outline(v responses.Value) string {
	kind := v.Raw()[:1]
	if strings.ContainsAny(kind, digits) {
		return "0"
	}
	for inner := range v.All() {
		kind += outline(inner)
	}
	return kind + ";"
}

func FuzzRequest(f *testing.F) {
	f.Add(`{"input":"\ud83d \ud83d\ude00 \u00e9\/","metadata":{"\u0061":-0.5e3}}`)
	f.Add(`{"input":[{"arguments":"{\"a\":\"\\u00e9\",\"b\":007","output":[{"type":"x","image_url":"data:a;base64,QQ=="}]}]}`)
	f.Add(`{"tools":[{"parameters":{"$ref":"a#/$defs/%41~1/0","pattern":"\\d{2}[a-z]é","properties":{"a":{"enum":[1]}}}}]}`)
	f.Add("\ufeff" + `{"user":"` + "\xff\xe8\ufeff" + `","x":"\ufeff[1]"}`)
	f.Fuzz(func(t *testing.T, body string) {
		request, err := responses.Parse(body)
		if err != nil {
			return
		}
		result, err := redactWith([32]byte{}, request)
		if errors.Is(err, ErrTooDeep) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		parse(t, result.Body)
		before, _ := responses.ParseValue(request.String())
		after, _ := responses.ParseValue(result.Body)
		// A $ref is spelled anew.
		if outline(before) != outline(after) || len(result.Body) != len(request.String()) && !strings.Contains(body, "$") && !strings.Contains(body, `\u0024`) {
			t.Fatalf("it became %q", result.Body)
		}
	})
}
