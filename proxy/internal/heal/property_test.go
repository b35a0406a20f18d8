package heal_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/simulator/histories"
	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/proxy/internal/heal"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// complaints are wordings of OpenAI, pydantic, serde, zod, Google and others, of every kind.
// PATH is a place in the request, DOTS the same with no brackets, KEY its last key and VALUE what is there.
var complaints = []string{
	"Unknown parameter: 'PATH'.",
	"Unsupported parameter: 'PATH' is not supported with this model.",
	"DOTS: Extra inputs are not permitted",
	"Failed to deserialize the JSON body into the target type: PATH: unknown field `KEY` at line 1 column 90",
	`Invalid JSON payload received. Unknown name "KEY" at 'PATH': Cannot find field.`,
	"Argument not supported: KEY",
	"Missing required parameter: 'PATH'.",
	"DOTS: Field required",
	"missing field `KEY`",
	"Invalid 'PATH': empty string. Expected a string with minimum length 1, but got an empty string instead.",
	"Invalid value: 'VALUE'. Supported values are: 'low', 'function' and 'text'.",
	"Unsupported value: 'PATH' does not support 'VALUE' with this model.",
	"PATH: unknown variant `VALUE`, expected one of `message`, `function_call`",
	"DOTS: Input should be 'false'",
	"Invalid type for 'PATH': expected a string, but got an array instead.",
	"DOTS: Input should be a valid list",
	"Expected object, received null at PATH",
	"PATH: data did not match any variant of untagged enum ModelInput",
	"Invalid 'PATH': string too long. Expected a string with maximum length 1000, but got a string with length 3000 instead.",
	"Invalid 'PATH': string does not match pattern. Expected a string that matches the pattern '^[a-zA-Z0-9_-]+$'.",
	"Invalid 'PATH': array too long. Expected an array with maximum length 1, but got an array with length 3 instead.",
	"Invalid 'PATH': integer below minimum value. Expected a value >= 16, but got 1 instead.",
	"DOTS must be between 0 and 1",
	"Duplicate value 'VALUE' in PATH: names must be unique.",
	"'KEY' and 'tools' cannot both be specified.",
	"Invalid schema for function 'lookup': In context=('properties', 'q'), 'KEY' is not permitted.",
	"Invalid schema for response_format 'answer': In context=(), 'KEY' is not permitted.",
	"Tool 'VALUE' is not supported with this model.",
	"Too many images in request. Max is 1.",
	"This model does not support image input.",
	"PATH: The image data you provided does not represent a valid image.",
	"Conversation roles must alternate user/assistant/user/assistant/...",
	"System message must be at the beginning.",
	"Cannot determine type of 'item'",
}

// A spot is a value in a request, and the path to it.
type spot struct {
	path, key string
	value     responses.Value
}

func spots(at spot) []spot {
	found := []spot{at}
	if at.value.IsObject() {
		for _, absent := range []string{"id", "type", "strict"} {
			found = append(found, spot{path: at.path + "." + absent, key: absent})
		}
	}
	for index, member := range slices.Collect(at.value.All()) {
		next := spot{at.path + "." + member.Key(), member.Key(), member}
		if at.value.IsArray() {
			next = spot{at.path + "[" + strconv.Itoa(index) + "]", at.key, member}
		}
		found = append(found, spots(next)...)
	}
	return found
}

// reject words a complaint about a spot. With inParam, the error's `param` names it too.
func (s spot) reject(complaint string, inParam bool) rejection.Rejection {
	dots := strings.NewReplacer("[", ".", "]", "").Replace(s.path)
	text := strings.Trim(s.value.Raw(), `"`)
	message := strings.NewReplacer("PATH", s.path, "DOTS", dots, "KEY", s.key, "VALUE", text[:min(len(text), 60)]).Replace(complaint)
	if inParam {
		return rejectionOf(s.path, message)
	}
	return rejectionOf("", message)
}

const lookupSchema = `{"type":"object","properties":{"q":{"type":"string","pattern":"^a","format":"uri"},"n":{"type":"array"}},"required":["q"],"additionalProperties":false}`

// someTools maps each tool to a text that shows it is on offer, in its own form or as a function.
var someTools = map[string]string{
	`{"type":"function","name":"lookup","strict":true,"parameters":` + lookupSchema + `}`:                  "lookup",
	`{"type":"function","name":"bare","description":"","parameters":null}`:                                 "bare",
	`{"type":"custom","name":"patcher","format":{"type":"grammar","syntax":"regex","definition":"a+"}}`:    "patcher",
	`{"type":"namespace","name":"db","description":"Data","tools":[{"type":"function","name":"member"}]}`:  "member",
	`{"type":"web_search","search_context_size":"low","filters":{"allowed_domains":["allowed.example"]}}`:  "allowed.example",
	`{"type":"mcp","server_label":"wiki","server_url":"https://wiki.example","require_approval":"always"}`: `"require_approval":"always"`,
	`{"type":"image_generation","quality":"low"}`:                                                          "image_generation",
	`{"type":"shell"}`: "shell",
}

var someFormats = []string{
	`{"type":"json_object"}`,
	`{"type":"json_schema","name":"answer","description":"The answer","strict":true,"schema":` + lookupSchema + `}`,
}

const newestImage = "https://example.com/newest.png"

// conversation draws a request, and returns with it the texts that only the client may take out of it.
func conversation(t *rapid.T) (*responses.Request, []histories.Text) {
	history := histories.Valid(histories.Options{MinTurns: 1, MaxTurns: 2}).Draw(t, "history")
	var tools []json.RawMessage
	for _, tool := range rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(someTools))), 1, 4, rapid.ID).Draw(t, "tools") {
		tools = append(tools, json.RawMessage(tool))
	}
	withImage := func(text, url string) item {
		return item{"role": "user", "content": []fields{{"type": "input_text", "text": text}, {"type": "input_image", "image_url": url, "detail": "high"}}}
	}
	long := strings.Repeat("so ", 500)
	items := slices.Concat(
		[]item{simulator.Message("developer", "@rule@"), simulator.User(long + "@middle@" + long), withImage("@first@", "https://example.com/old.png")},
		history.Items, []item{withImage("@last@", newestImage)})
	request := parse(t, fields{
		"store": history.Store, "tools": tools, "instructions": "@instructions@", "temperature": 1.5, "max_output_tokens": 100,
		"reasoning": fields{"effort": "minimal", "summary": "auto"}, "metadata": fields{"a": "b"}, "include": []string{"reasoning.encrypted_content"},
		"text": fields{"verbosity": "low", "format": json.RawMessage(rapid.SampledFrom(someFormats).Draw(t, "format"))},
	}, items...)
	// The provider's record of its own search may lose a rejected field, and a search for tools goes once all are on offer.
	lasting := slices.DeleteFunc(slices.Clone(history.Items), func(it item) bool { return it.Type() == "web_search_call" || it.Str("execution") == "server" })
	return request, append(histories.Texts(lasting),
		histories.Text{Marker: "@instructions@", Role: "system"}, histories.Text{Marker: "@rule@", Role: "developer"},
		histories.Text{Marker: "@first@", Role: "user"}, histories.Text{Marker: "@middle@", Role: "user"}, histories.Text{Marker: "@last@", Role: "user"},
		histories.Text{Marker: newestImage, Role: "user"})
}

// harm returns what a mended request has lost, or "".
func harm(sent, mended *responses.Request, texts []histories.Text) string {
	body := mended.String()
	if !json.Valid([]byte(body)) {
		return "its syntax"
	}
	for _, text := range texts {
		byUser := func(it *responses.Item) bool { return it.IsUser() && strings.Contains(it.Raw(), text.Marker) }
		if !strings.Contains(body, text.Marker) || text.Role == "user" && !slices.ContainsFunc(mended.Items(), byUser) {
			return fmt.Sprintf("the %s's text %s", text.Role, text.Marker)
		}
	}
	for tool := range sent.Get("tools").All() {
		if !strings.Contains(mended.Get("tools").Raw(), someTools[tool.Raw()]) {
			return "the tool " + tool.Raw()
		}
	}
	for _, param := range []string{"text.format", "model"} {
		if sanitize.ParamAt(mended, param).Raw() != sanitize.ParamAt(sent, param).Raw() {
			return param
		}
	}
	if sent.Get("store").IsFalse() && !mended.Get("store").IsFalse() {
		return "store:false"
	}
	if !mended.Get("max_output_tokens").Exists() {
		return "its token cap"
	}
	return ""
}

func TestNoRemedyLosesWordsAToolOrAFormat(t *testing.T) {
	edited := 0
	testenv.Property(t, func(t *rapid.T) {
		sent, texts := conversation(t)
		for range 3 {
			// A parameter is drawn first, since most spots are in the history.
			param := rapid.SampledFrom([]string{
				"input", "tools", "text", "input", "tools", "input", "instructions", "reasoning", "store", "model", "max_output_tokens", "temperature", "metadata", "include",
			}).Draw(t, "param")
			all := spots(spot{param, param, sent.Get(param)})
			at := all[evenly(t, "spot", len(all))]
			r := at.reject(complaints[evenly(t, "complaint", len(complaints))], rapid.Bool().Draw(t, "in param"))
			for _, remedy := range heal.Remedies(r, sent, sent) {
				mended, _ := sanitize.Mend(sent, sanitize.Options{Remedies: []sanitize.Remedy{remedy}})
				if mended == sent {
					continue
				}
				edited++
				lesson, err := json.Marshal(remedy)
				if err != nil || strings.Contains(string(lesson), "@") {
					t.Fatalf("%q (param %q) stores text in %s: %v", r.Message, r.Path, lesson, err)
				}
				if lost := harm(sent, mended, texts); lost != "" {
					t.Fatalf("%q (param %q) lost %s by %s\n%s", r.Message, r.Path, lost, lesson, mended)
				}
			}
		}
	})
	if edited < 50 {
		t.Errorf("only %d remedies changed a request", edited)
	}
}

// evenly draws an index without rapid's preference for small ones.
func evenly(t *rapid.T, label string, count int) int {
	return int(rapid.Uint32().Draw(t, label) * 2654435761 >> 8 % uint32(count))
}

// FuzzRemedies requires that any error, about any request, gives remedies that can be stored and make valid JSON.
func FuzzRemedies(f *testing.F) {
	body := `{"temperature":2,"reasoning":{"effort":"max"},"include":["a.b"],"text":{"format":` + someFormats[1] + `},` +
		`"tools":` + responses.Array(slices.Sorted(maps.Keys(someTools))...) + `,` + input(string(showing("data:image/png;base64,AAAA").JSON()), call, result, said, ask) + `}`
	paths := []string{"input[0].content[0].image_url", "input[1].call_id", "input[2].output", "tools[0].format", "tools[2].parameters.properties.q", "reasoning.effort", "include[0]"}
	for at, complaint := range complaints {
		path := paths[at%len(paths)]
		f.Add(body, path, spot{path: path, key: "type"}.reject(complaint, false).Message)
	}
	f.Add(`{"input":[null,1,[],{},{"type":5,"content":[3,{"image_url":7}]}],"tools":[7,{"tools":{}}],"include":[1,""],"text":[]}`, "input[4].content[1]", "invalid type at line 1 column 14")
	f.Fuzz(func(t *testing.T, body, param, message string) {
		sent, err := responses.Parse(body)
		if err != nil {
			return
		}
		for _, remedy := range heal.Remedies(rejectionOf(param, message), sent, sent) {
			if _, err := json.Marshal(remedy); err != nil {
				t.Fatalf("%+v cannot be stored: %v", remedy, err)
			}
			if mended, _ := sanitize.Mend(sent, sanitize.Options{Remedies: []sanitize.Remedy{remedy}}); !json.Valid([]byte(mended.String())) {
				t.Fatalf("%+v made %s", remedy, mended)
			}
		}
	})
}
