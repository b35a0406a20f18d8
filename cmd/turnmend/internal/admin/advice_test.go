package admin

import (
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

func fixFor(cause string, u proxy.Upstream) string {
	name, own := strings.CutPrefix(cause, "own ")
	return config{{Upstream: u}}.advise(diagnostics.Cause{Name: name, Own: own}, diagnostics.Parties{Model: "gpt-5-mini"}).Fix
}

func TestAdviceFitsTheConfig(t *testing.T) {
	openAI, _ := responses.ProfileNamed("openai")
	for _, test := range []struct {
		cause          string
		upstream       proxy.Upstream
		want, unwanted string
	}{
		{"context_length_exceeded", proxy.Upstream{}, "No window is known", "is set"},
		{"context_length_exceeded", proxy.Upstream{Windows: map[string]int{"o3": 1000}}, "No window is known", "is set"},
		{"context_length_exceeded", proxy.Upstream{Window: 128_000}, "set to 128,000", "--context-window"},
		{"context_length_exceeded", proxy.Upstream{Window: 1, Windows: map[string]int{"gpt-5*": 272_000}}, "set to 272,000", "--context-window"},
		{"context_length_exceeded", proxy.Upstream{NoCompaction: true}, "`--no-compaction` is set", "--context-window"},
		{"context_length_exceeded", proxy.Upstream{Report: true, Window: 1000}, "report mode", "--context-window"},
		{"own silent_truncation", proxy.Upstream{Window: 8000}, "set to 8,000", "Set `context_window`"},
		{"invalid_tool_schema", proxy.Upstream{}, "turnmend loosens", "report mode"},
		{"invalid_tool_schema", proxy.Upstream{Report: true}, "Correct the schema. This upstream is in report mode", "loosens"},
		{"invalid_tool_schema", proxy.Upstream{RulesOff: []string{"loosen_schema"}}, "switched off `loosen_schema`", "loosens"},
		{"invalid_tool_schema", proxy.Upstream{RulesOff: []string{"detach_id"}}, "turnmend loosens", "switched off"},
		{"invalid_item_id", proxy.Upstream{RulesOff: []string{"detach_id"}}, "switched off `detach_id`", "--ids"},
		{"invalid_item_id", proxy.Upstream{IDs: sanitize.IDsKeep}, "`--ids keep` forbids", "detaches"},
		{"item_from_other_account", proxy.Upstream{IDs: sanitize.IDsStrip}, "is in force", "use `--ids"},
		{"previous_response_not_found", proxy.Upstream{Profile: openAI}, "--keep-responses memory", "keeps responses"},
		{"previous_response_not_found", proxy.Upstream{}, "this replica's memory", "--keep-responses"},
		{"own previous_response_not_found", proxy.Upstream{KeepResponses: proxy.KeepInStore}, "in the store", "keep_responses"},
		{"own previous_response_unsupported", proxy.Upstream{}, "no `conversation`", "keep_responses"},
		{"own history_on_server", proxy.Upstream{KeepResponses: proxy.KeepNone}, "--keep-responses memory", "keeps responses"},
		{"own compaction_empty", proxy.Upstream{SummaryModel: "small"}, "than `small`", "set `summary_model`"},
	} {
		if got := fixFor(test.cause, test.upstream); !strings.Contains(got, test.want) || strings.Contains(got, test.unwanted) {
			t.Errorf("%s: %q should hold %q and not %q", test.cause, got, test.want, test.unwanted)
		}
	}
}

func TestAdviceFitsWhatWasFoundOut(t *testing.T) {
	c := Options{
		Config: func() proxy.Config { return proxy.Config{Upstreams: []proxy.Upstream{{Discovery: &proxy.Discovery{}}}} },
		Facts: func() []proxy.Facts {
			return []proxy.Facts{{Model: "m", Server: "vllm", Profile: "vllm", Window: 32_768, WindowSource: "listed"}}
		},
		BaseURL: func(proxy.Upstream) string { return "" },
	}.config()
	for _, test := range []struct{ reason, model, want string }{
		{"context_length_exceeded", "m", "32,768 tokens, listed by the server"},
		{"context_length_exceeded", "another", "No window is known"},
		{"unsupported_item_type", "m", "`vllm`, since the server says it is vllm"},
	} {
		if got := c.advise(diagnostics.Cause{Name: test.reason}, diagnostics.Parties{Model: test.model}).Fix; !strings.Contains(got, test.want) {
			t.Errorf("%+v: %s", test, got)
		}
	}
}

// A new sentence in the catalogue must not promise a repair in report mode.
func TestReportModePromisesNoRepair(t *testing.T) {
	harmless := strings.NewReplacer("turnmend check", "", "turnmend explain", "", "turnmend redact", "", "turnmend passes it through", "",
		"turnmend does not", "", "turnmend keeps no", "", "so that turnmend compacts", "")
	for _, entry := range rejection.Catalogue() {
		if fix := fixFor(string(entry.Reason), proxy.Upstream{Report: true}); strings.Contains(harmless.Replace(fix), "turnmend") {
			t.Errorf("%s: %s", entry.Reason, fix)
		}
	}
}

func TestAdviceNamesRealRules(t *testing.T) {
	for reason, names := range mendedBy {
		for _, name := range names {
			if !slices.ContainsFunc(sanitize.Rules(), func(r sanitize.Rule) bool { return r.Name == name }) {
				t.Errorf("%s: there is no rule %s", reason, name)
			}
		}
	}
}

func TestPageFollowsAReload(t *testing.T) {
	s := newScene(proxy.Upstream{Name: "a"})
	s.send(5, "search", diagnostics.Exchange{Outcome: diagnostics.Rejected, Reason: rejection.ContextLengthExceeded})
	url := serve(t, Options{Monitor: s.Monitor, Config: func() proxy.Config { return proxy.Config{Upstreams: s.upstreams} }})
	wantText(t, get(t, url, nil).body, "enforce mode", "No window is known")

	s.upstreams = []proxy.Upstream{{Name: "a", Window: 128_000, Report: true}}
	page := get(t, url, nil).body
	wantText(t, page, "Report mode on a.", "set to 128,000")
	wantNoText(t, page, "--context-window")

	s.upstreams = []proxy.Upstream{{Name: "b"}}
	wantText(t, get(t, url, nil).body, "a not in the config in force")
}
