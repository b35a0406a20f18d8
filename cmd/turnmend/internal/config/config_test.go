package config

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
)

func repositoryFile(tb testing.TB, name string) string {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(tb), name))
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

func example(tb testing.TB) string { return repositoryFile(tb, "deploy/turnmend.yaml") }

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, text string, flags Settings) *Config {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", "/state")
	c, err := Load(write(t, t.TempDir(), "turnmend.yaml", text), flags)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestTheExampleReachesTheProxy(t *testing.T) {
	upstreams := load(t, example(t), Settings{}).Proxy.Upstreams
	openai, azure, local := upstreams[0], upstreams[1], upstreams[2]
	equal(t, "windows", openai.Windows, map[string]int{"gpt-5*": 272_000, "gpt-4.1": 1_000_000})
	equal(t, "by host", []string{openai.Profile.Name, azure.Profile.Name}, []string{"openai", "azure"})
	equal(t, "azure", []string{azure.Prefix, azure.Profile.TenantHeader, azure.SummaryModel, azure.RequireTools[0]}, []string{"/azure", "X-Tenant-Id", "gpt-5-mini", "query_orders"})
	equal(t, "pattern", azure.SummaryPatterns[0].MatchString("Summarise the conversation so far"), true)
	equal(t, "compaction", azure.Compaction, compaction.Settings{
		Start: compaction.DefaultStart, Target: compaction.DefaultTarget, Tail: compaction.DefaultTail, KeepTools: []string{"read_plan"},
	})
	equal(t, "quirks", []bool{local.Profile.Has(responses.NoSystemRole), local.Profile.Has(responses.NeedsStringContent)}, []bool{true, false})
	equal(t, "dropped", slices.Contains(local.Profile.DropParams, "prompt_cache_key"), true)
	equal(t, "protocols", []responses.Support{local.Profile.Compact, local.Profile.Trigger, local.Profile.ContextManagement}, slices.Repeat([]responses.Support{responses.Unsupported}, 3))
	equal(t, "timeouts", []time.Duration{local.ConnectTimeout, local.HeaderTimeout, local.IdleTimeout}, []time.Duration{2 * time.Second, 20 * time.Minute, 5 * time.Minute})
	equal(t, "report", []bool{openai.Report, local.Report}, []bool{false, true})
}

func TestTheExampleAndTheManualShowEveryKey(t *testing.T) {
	uncommented := regexp.MustCompile(`(?m)^( *)# ( *\w+:)`).ReplaceAllString(example(t), "$1$2")
	s, err := parse("turnmend.yaml", uncommented)
	if err != nil {
		t.Fatal("with its comments taken out: ", err)
	}
	if _, err := s.compaction(s.Upstreams[2]); err != nil {
		t.Error(err)
	}
	manual := repositoryFile(t, "docs/configuration.md")
	for _, section := range []any{file{}, upstream{}, shares{}, overrides{}} {
		for _, key := range keys(reflect.ValueOf(section)) {
			if otherSpelling := key == "upstream" || key == "admin_token"; !otherSpelling && !strings.Contains(uncommented, key+":") {
				t.Errorf("the example lacks %s", key)
			}
			if !strings.Contains(manual, "`"+key+"`") && !strings.Contains(manual, "`--"+strings.ReplaceAll(key, "_", "-")) {
				t.Errorf("the manual lacks %s", key)
			}
		}
	}
	load(t, regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(manual)[1], Settings{})
}

const twoUpstreams = `
context_window: 10k
rules_off: [tool_name]
no_compaction: yes
compaction: {start: 90%, target: 0.4, tail: 0.1}
upstreams:
  - {name: a, url: "https://a.example"}
  - name: b
    prefix: /b/
    url: https://b.example
    context_window: 20k
    windows: {m: 5k}
    rules_off: []
    no_compaction: false
    compaction: {start: 0.7}
`

func TestPricesAreCheckedAndCachedDefaultsToInput(t *testing.T) {
	c := load(t, "upstream: http://a\nprices:\n  m*: {input: 2, output: 8}", Settings{})
	if got := c.Proxy.Upstreams[0].Prices["m*"]; got != (proxy.Price{Input: 2, Cached: 2, Output: 8}) {
		t.Errorf("the price is %+v", got)
	}
	c = load(t, "upstream: http://a\nprices:\n  m: {input: 2, cache_write: 4, output: 8}", Settings{})
	if got := c.Proxy.Upstreams[0].Prices["m"]; got.CacheWrite != 4 {
		t.Errorf("the price is %+v", got)
	}
	for setting, want := range map[string]string{
		"prices: {m: {input: -1, output: 1}}":                `f.yaml:2: input: "-1" is not a price`,
		"prices: {m: {input: 1, cache_write: 0, output: 1}}": `f.yaml:2: cache_write: this is the whole price`,
		"prices: {m: {input: $1, output: 1}}":                `f.yaml:2: input: "$1" is not a price`,
		"prices: {m: {input: NaN, output: 1}}":               `f.yaml:2: input: "NaN" is not a price`,
		"prices: {m: {input: 1}}":                            `f.yaml:2: prices: "m" needs both`,
		"client_header: Authorization":                       `f.yaml:2: client_header: this header holds a credential`,
	} {
		_, err := Load(write(t, t.TempDir(), "f.yaml", "upstream: http://a\n"+setting), Settings{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", setting, err, want)
		}
	}
}

func TestAnEntryWinsOverTheTopLevel(t *testing.T) {
	upstreams := load(t, twoUpstreams, Settings{}).Proxy.Upstreams
	a, b := upstreams[0], upstreams[1]
	equal(t, "a", []any{a.Window, a.RulesOff, a.NoCompaction, a.Compaction.Start, a.Compaction.Target}, []any{10_000, []string{"tool_name"}, true, 0.9, 0.4})
	equal(t, "b", []any{b.Window, b.RulesOff, b.NoCompaction, b.Compaction.Start, b.Compaction.Target}, []any{20_000, []string(nil), false, 0.7, 0.4})
}

func TestAFlagAppliesToEveryUpstream(t *testing.T) {
	c := load(t, twoUpstreams, Settings{Treatment: Treatment{Mode: new(Mode("report")), ContextWindow: new(Tokens(30_000)), RulesOff: []Rule{"part_type"}}})
	for _, u := range c.Proxy.Upstreams {
		equal(t, u.Name, []any{u.Report, u.Window, u.RulesOff}, []any{true, 30_000, []string{"part_type"}})
	}
	equal(t, "windows", c.Proxy.Upstreams[1].Windows, map[string]int{"m": 5000})
}

func TestUpstreamAndProfileFlagsNeedASingleUpstream(t *testing.T) {
	var url URL
	equal(t, "URL", url.UnmarshalText([]byte("https://api.x.ai/v1")), nil)
	u := load(t, "upstreams: [{url: 'https://api.openai.com', ids: keep}]", Settings{Upstream: &url}).Proxy.Upstreams[0]
	equal(t, "single", []string{u.Name, u.URL.Host, u.Profile.Name, string(u.IDs)}, []string{"default", "api.x.ai", "xai", "keep"})

	for _, flags := range []Settings{{Upstream: &url}, {Treatment: Treatment{Profile: new(Profile("xai"))}}} {
		if _, err := Load(write(t, t.TempDir(), "f.yaml", twoUpstreams), flags); err == nil || !strings.Contains(err.Error(), "has several upstreams") {
			t.Error(err)
		}
	}
}

func TestOverridesLeaveTheRestOfAProfile(t *testing.T) {
	got := load(t, "upstream: https://chatgpt.com\nprofile_overrides: {keep_params: [temperature], compact: unknown}", Settings{}).Proxy.Upstreams[0].Profile
	want, _ := responses.ProfileNamed("codex")
	want.Compact, want.DropParams = responses.SupportUnknown, slices.DeleteFunc(want.DropParams, func(p string) bool { return p == "temperature" })
	want.KeepParams = []string{"temperature"}
	equal(t, "profile", got, want)
}

func TestPathsStartAtTheFileAndATokenFlagReplacesATokenFile(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "token", "\ufefffrom-file\r\n")
	path := write(t, dir, "f.yaml", "upstream: http://a\nstore: state\nadmin_token_file: token")
	for want, flag := range map[Token]*Token{"from-file": nil, "from-flag": new(Token("from-flag"))} {
		c, err := Load(path, Settings{Process: Process{AdminToken: flag}})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "token and store", []string{string(c.AdminToken), string(c.Store)}, []string{string(want), filepath.Join(dir, "state")})
	}
}

func TestDefaults(t *testing.T) {
	c := load(t, "upstream: http://a", Settings{})
	equal(t, "fixed", c.Fixed, Fixed{Listen: "127.0.0.1:8080", AdminListen: "127.0.0.1:9464", Store: "/state/turnmend", ResponsesSize: proxy.DefaultResponsesSize, ClientTimeout: proxy.DefaultClientTimeout, LogFormat: "json"})
}

func TestEveryFixedSettingIsReportedWhenItChanges(t *testing.T) {
	all := Fixed{"a:1", "a:2", true, "dir", 1, 1, 1, "text"}
	equal(t, "changes", len(Fixed{}.Changes(all)), reflect.TypeFor[Fixed]().NumField())
	equal(t, "none", all.Changes(all), nil)
}
