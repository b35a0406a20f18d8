package proxy_test

import (
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/sanitize"
)

func TestEveryEditIsNamedInHeaderMetricAndLog(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{})
	r := start(t, provider)
	history := append(unanswered(), simulator.Say("a").With("id", "msg_a"), simulator.Say("b").With("id", "msg_b"), simulator.User("And?"))
	got := r.turn(request(nil, history...)).ok().says("Repairs", "missing_output=1, detach_id=2").says("Healed", "")
	equal(t, "logged repairs", r.logOf(got).Get("repairs").Str, "missing_output=1, detach_id=2")
	equal(t, "counted repairs", r.metric("repairs_total", "detach_id", "applied"), 2)
	equal(t, "sends", len(provider.Requests()), 1)
	equal(t, "counted tokens", r.metric("tokens_total", "input"), got.response().Get("usage.input_tokens").Num)

	r.turn(request(nil, continued(history, "More.")...)).ok()
	first, second := provider.Requests()[0], provider.Requests()[1]
	equal(t, "tokens of the next turn that were cached", second.Cached, first.Tokens)
}

func TestOperatorCanSwitchEditsOff(t *testing.T) {
	t.Parallel()
	provider, body := play(accept()), request(nil, append(unanswered(), simulator.Say("a").With("id", "msg_a"))...)
	r := start(t, provider, upstream(func(u *proxy.Upstream) { u.RulesOff, u.IDs = []string{"missing_output"}, sanitize.IDsKeep }))
	r.turn(body).ok().says("Repairs", "")
	equal(t, "request", provider.last().body, body)
}

// A client has dropped its reasoning items and kept the ids that need them, and asks Azure for a summary.
func TestSummaryRequestToAzure(t *testing.T) {
	type mark struct {
		top     fields
		headers []string
	}
	each(t, map[string]mark{
		"header":   {headers: []string{"X-Turnmend-Purpose", "summary"}},
		"metadata": {top: fields{"metadata": fields{"purpose": "compaction"}}},
		"codex":    {headers: []string{"X-Codex-Turn-Metadata", `{"request_kind":"compaction"}`}},
		"pattern":  {top: fields{"instructions": "Write a recap."}},
	}, func(t *testing.T, m mark) {
		search := item{"type": "file_search_call", "id": "fs_1", "status": "completed", "queries": []string{"plan"}}
		history := []item{
			simulator.User("GOAL"), search, simulator.Say("Looking.").With("id", "msg_1"),
			simulator.Call("call_1", "run", `{"cmd": "ls"}`).With("id", "fc_1"), simulator.Output("call_1", "a.go"), simulator.User("Sum up."),
		}
		provider, knows := simulate(simulator.Options{Dialect: "azure"}), simulator.Knowledge{NeedsReasoning: map[string]string{"msg_1": "rs_1", "fc_1": "rs_1"}}
		provider.Know(knows)
		body := request(m.top, history...)
		if simulator.Validate([]byte(body), "azure", knows) == nil {
			t.Fatal("the provider takes this request without us")
		}
		r := start(t, provider, profile("azure"), upstream(func(u *proxy.Upstream) {
			u.SummaryPatterns, u.RequireTools = []*regexp.Regexp{regexp.MustCompile(`^Write a recap`)}, []string{"run"}
		}))

		got := r.turn(body, m.headers...).ok().says("Repairs", "summary_tool_choice=1, detach_id=2")
		equal(t, "reply", last(got.output()).Type(), "message")
		equal(t, "kind", r.logOf(got).Get("kind").Str, "summary")
		equal(t, "sends", len(provider.Requests()), 1)
		sent, want := provider.Requests()[0], slices.Clone(history)
		want[2], want[3] = want[2].Without("id"), want[3].Without("id")
		equal(t, "history", request(nil, sent.Items...), request(nil, want...))
		equal(t, "our header upstream", sent.Header.Get("X-Turnmend-Purpose"), "")
	})
}

func TestReportModeCountsAndChangesNothing(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Dialect: "generic"})
	provider.Know(simulator.Knowledge{UnsupportedParams: []string{"temperature"}})
	r := start(t, provider, reportMode(), window(smallWindow), upstream(func(u *proxy.Upstream) { u.RequireTools = []string{"run"} }))

	body := request(nil, unanswered()...)
	got := r.turn(body).is(http.StatusBadRequest).says("Repairs", "").says("Rejection", "missing_tool_output")
	equal(t, "request", lastBody(provider), body)
	equal(t, "log", r.logOf(got).Get("would_repair").Str, "require_tools=1, missing_output=1")
	equal(t, "reported", r.metric("repairs_total", "missing_output", "reported"), 1)
	equal(t, "applied", r.metric("repairs_total", "applied"), 0)

	r.turn(withHint).is(http.StatusBadRequest).says("Healed", "")
	r.turn(request(nil, longChat()...)).ok()
	r.turn(request(nil, hugeChat()...)).ok().says("Compaction", "")
	r.post(compactPath, request(nil, chat(3, 100)...)).is(http.StatusNotFound)
	equal(t, "compactions reported", r.metric("compactions_total", "reported"), 2)
	equal(t, "sends", len(provider.Requests()), 5)
}

func TestSignedRequestIsNeverEdited(t *testing.T) {
	t.Parallel()
	provider, body := play(accept()), request(nil, unanswered()...)
	start(t, provider, profile("bedrock")).turn(body, "Authorization", "AWS4-HMAC-SHA256 Credential=x").ok()
	equal(t, "request", provider.last().body, body)
}

func TestTurnWithoutARequiredToolIsRefused(t *testing.T) {
	t.Parallel()
	provider := play(accept())
	r := start(t, provider, upstream(func(u *proxy.Upstream) { u.RequireTools = []string{"run", "query"} }))
	message := r.turn(request(fields{"tools": tools}, simulator.User("hi"))).refused(http.StatusBadRequest, "missing_required_tools").json("error.message")
	contains(t, "message", message, ": query.")
	equal(t, "sends", len(provider.requests()), 0)

	added := item{"type": "additional_tools", "role": "developer", "tools": []fields{simulator.Tool("query")}}
	r.turn(request(fields{"tools": tools}, added, simulator.User("hi"))).ok()
	r.post("/v1/responses/input_tokens", hello).ok()
}

func TestServerHistoryIsRefusedWhereItWouldBeIgnored(t *testing.T) {
	each(t, map[string]option{"ollama": profile("ollama"), "deepseek": profile("deepseek")}, func(t *testing.T, profile option) {
		provider := play(accept())
		r := start(t, provider, profile, keeping(proxy.KeepNone))
		for _, input := range []item{simulator.User("And?"), simulator.Output("call_1", "done")} {
			r.turn(request(fields{"previous_response_id": "resp_1"}, input)).
				refused(http.StatusBadRequest, "previous_response_unsupported").says("Rejection", "previous_response_unsupported")
		}
		equal(t, "sends", len(provider.requests()), 0)
	})
}
