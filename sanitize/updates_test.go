package sanitize_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/internal/toolmap"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

func update(members string) string { return `{"type":"configuration_update",` + members + `}` }

func effort(level string) string { return update(`"reasoning":{"effort":"` + level + `"}`) }

var folding = sanitize.Options{Remedies: []sanitize.Remedy{quirk(responses.NoUpdates)}}

// inForce describes the tools on offer, and some settings.
func inForce(request *responses.Request) string {
	offered := map[string]string{}
	for tool := range request.Tools() {
		if name := tool.Namespace + "." + tool.Name; tool.Type != responses.NamespaceTool {
			offered[name] = name + ":" + tool.Definition.Get("description").Str()
		}
	}
	s := request.Settings()
	settings := []string{s.Effort(), s.Get("reasoning", "summary").Raw(), s.Format().Raw(), s.ToolChoice().Raw(), s.Get("temperature").Raw()}
	return strings.Join(append(settings, slices.Sorted(maps.Values(offered))...), " ")
}

func TestFoldingAndMergingKeepWhatIsInForce(t *testing.T) {
	const (
		f    = `{"type":"function","name":"f"}`
		newF = `{"type":"function","name":"f","description":"new"}`
		g    = `{"type":"custom","name":"g"}`
		crm  = `{"type":"namespace","name":"crm","tools":[` + f + `]}`
		more = `{"type":"namespace","name":"crm","tools":[` + g + `]}`
	)
	changed := func(change string) string { return update(`"tools":{` + change + `}`) }
	pool := items(ask, effort("high"), effort("max"), update(`"reasoning":{"effort":null},"temperature":0`),
		update(`"text":{"format":{"type":"json_object"}},"tool_choice":"required"`), `{"type":"compaction","encrypted_content":"x"}`,
		`{"type":"additional_tools","tools":[`+f+`,`+g+`]}`, changed(`"add":[{"definition":`+newF+`}]`), changed(`"add":[{"definition":`+more+`}]`),
		changed(`"remove":[`+f+`]`), changed(`"remove":[`+g+`,{"type":"namespace","name":"crm"}]`), changed(`"add":[{"reference":`+f+`}]`),
		changed(`"replace":[]`), changed(`"replace":[{"definition":`+g+`},{"reference":{"type":"function","namespace":"crm","name":"f"}}]`))
	testenv.Property(t, func(t *rapid.T) {
		history := rapid.SliceOfN(rapid.SampledFrom(pool), 1, 8).Draw(t, "history")
		body := `{"reasoning":{"effort":"low","summary":"auto"},"text":null,"tools":[` + f + `,` + crm + `],"input":` + responses.Array(history...) + `}`
		given, err := responses.Parse(body)
		if err != nil {
			t.Fatal(err)
		}
		merged, _ := sanitize.Mend(given, sanitize.Options{})
		folded, _ := sanitize.Mend(given, folding)
		for _, mended := range []*responses.Request{merged, folded} {
			if got, want := inForce(mended), inForce(given); got != want {
				t.Fatalf("got  %s\nwant %s\nin %s", got, want, mended)
			}
		}
		if folded.Has(responses.ConfigurationUpdate) || strings.Count(folded.Get("tools").Raw(), `"crm"`) > 1 {
			t.Fatalf("got %s", folded)
		}
	})
}

func TestAnUpdateThatCannotBeFoldedStays(t *testing.T) {
	for _, c := range []ruleCase{
		{items: items(ask, update(`"model":"other"`))},
		{items: items(ask, update(`"input":"other"`))},
		{items: items(ask, update(`"tools":{"remove":[{"type":"mcp","server_label":"db","name":"drop"}]}`))},
		{fields: `"previous_response_id":"resp_1",`, items: items(ask, effort("high"))},
	} {
		if mended, _ := mend(t, c.body(), folding); mended.String() != c.body() {
			t.Errorf("%s became %s", c.body(), mended)
		}
	}
}

func TestACallOfAnUpdatesToolComesBackInItsOwnKind(t *testing.T) {
	c := ruleCase{profile: "llamacpp", fields: tools, items: items(ask,
		update(`"tools":{"replace":[{"definition":{"type":"custom","name":"f"}}]}`))}
	given, err := responses.Parse(c.body())
	if err != nil {
		t.Fatal(err)
	}
	mended, _ := sanitize.Mend(given, c.options())
	offered := slices.Collect(mended.Tools())
	if len(offered) != 1 || offered[0].Type != "function" {
		t.Fatalf("got %s", mended)
	}
	made := with(with(call, "name", responses.Quote(offered[0].Name)), "arguments", `"{\"input\":\"date\"}"`)
	restored := toolmap.NewMap(given).Restore(responses.Read(made))
	if got := responses.NewItem(restored); got.Type != responses.CustomToolCall || got.Get("name").Str() != "f" {
		t.Errorf("got %s", restored)
	}
}
