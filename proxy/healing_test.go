package proxy_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/simulator"
)

// A poison is a fault that shows only in the provider's answer.
type poison struct {
	dialect string
	knows   simulator.Knowledge
	top     fields
	items   []item
}

func (p poison) provider(inStream bool) *simulator.Provider {
	provider := simulate(simulator.Options{Dialect: p.dialect, RejectInStream: inStream})
	provider.Know(p.knows)
	return provider
}

func (p poison) history() []item { return slices.Concat([]item{simulator.User("GOAL")}, p.items) }

func TestRejectionIsHealedOnceAndRemembered(t *testing.T) {
	old := thought("old")
	each(t, map[string]poison{
		"invalid_encrypted_content": {knows: simulator.Knowledge{BadBlobs: []string{"BLOB-old"}}, items: old},
		"item_from_other_account":   {dialect: "copilot", knows: simulator.Knowledge{ForeignIDs: []string{"msg_old"}}, items: old},
		"item_not_found":            {knows: simulator.Knowledge{UnknownIDs: []string{"rs_old"}}, items: old},
		"duplicate_item":            {knows: simulator.Knowledge{InChain: []string{"msg_old"}}, items: old},
		"missing_required_reasoning_item": {
			knows: simulator.Knowledge{NeedsReasoning: map[string]string{"msg_old": "rs_gone"}}, items: old,
		},
		"unknown_item_field": {
			knows: simulator.Knowledge{UnknownFields: []string{"mood"}},
			items: []item{simulator.Say("SAID-old").With("mood", "fine"), simulator.User("ASKED-old").With("mood", "fine")},
		},
		"unsupported_parameter": {
			knows: simulator.Knowledge{UnsupportedParams: []string{"prompt_cache_retention"}}, top: fields{"prompt_cache_retention": "24h"}, items: old,
		},
		"missing_tool_output": {items: slices.Concat([]item{{"type": "item_reference", "id": "fc_stored"}}, unanswered(), old)},
	}, func(t *testing.T, p poison) {
		reason := t.Name()[len("TestRejectionIsHealedOnceAndRemembered/"):]
		for _, stream := range []bool{false, true} {
			provider, top := p.provider(stream), p.top.With("stream", stream)
			r := start(t, provider)
			got := r.turn(request(top, p.history()...)).ok().says("Healed", reason).says("Rejection", "")
			equal(t, "log", r.logOf(got).Get("[outcome,sends,rejections.0.action]").Raw, `["healed",2,"resent"]`)
			equal(t, "rejections", r.metric("rejections_total", reason), 1)
			equal(t, "heals", r.metric("heals_total", reason, "healed"), 1)
			healed := last(provider.Requests())
			contains(t, "healed request", string(healed.Body), "GOAL", "SAID-old", "ASKED-old")

			next := r.turn(request(top, append(p.history(), thought("new")...)...)).ok().says("Healed", "")
			next.says("Repairs", got.Header.Get("X-Turnmend-Repairs"))
			equal(t, "sends", len(provider.Requests()), 3)
			equal(t, "tokens of the next turn that were cached", last(provider.Requests()).Cached, healed.Tokens)
			contains(t, "next request", lastBody(provider), "BLOB-new", "rs_new", "msg_new")
		}
	})
}

func TestGenericProfileLearnsADialectFromItsWording(t *testing.T) {
	reasoning := item{"type": "reasoning", "summary": []fields{{"type": "summary_text", "text": "Hm."}}}
	said := []item{simulator.Say("SAID"), simulator.User("And?")}
	custom := []item{simulator.CustomCall("call_1", "patch", "SAID"), simulator.CustomOutput("call_1", "done")}
	choice := fields{"tool_choice": "auto"}
	each(t, map[string]poison{
		"codex":             {dialect: "codex", items: append([]item{simulator.Message("system", "RULES")}, said...)},
		"codex hint":        {dialect: "codex", top: fields{"temperature": 0}, items: said},
		"copilot":           {dialect: "copilot", top: choice, items: said},
		"xai":               {dialect: "xai", top: choice, items: said},
		"vllm":              {dialect: "vllm", top: choice, items: said},
		"groq":              {dialect: "groq", top: fields{"prompt_cache_key": "k", "include": []string{"reasoning.encrypted_content"}}, items: said},
		"bedrock":           {dialect: "bedrock", items: append([]item{{"type": "additional_tools", "role": "developer", "tools": tools}}, said...)},
		"deepseek":          {dialect: "deepseek", items: append([]item{reasoning}, said...)},
		"deepseek pairs":    {dialect: "deepseek", items: []item{simulator.Call("call_1", "run", "{}"), simulator.User("SAID"), simulator.Output("call_1", "done")}},
		"llamacpp":          {dialect: "llamacpp", items: custom},
		"llamacpp thoughts": {dialect: "llamacpp", items: append([]item{reasoning}, said...)},
		"ollama":            {dialect: "ollama", items: custom},
		"openrouter":        {dialect: "openrouter", knows: simulator.Knowledge{BadBlobs: []string{"BLOB-a"}}, items: thought("a")},
		"no blobs":          {knows: simulator.Knowledge{NoEncryptedContent: true}, top: fields{"include": []string{"reasoning.encrypted_content"}}, items: said},
		"azure": {dialect: "azure", items: append([]item{
			{"type": "computer_call", "call_id": "call_1", "status": "completed", "action": fields{"type": "screenshot"}, "pending_safety_checks": []fields{}},
			{"type": "computer_call_output", "call_id": "call_1", "output": fields{"type": "computer_screenshot", "file_id": "file_1"}},
		}, said...)},
	}, func(t *testing.T, p poison) {
		provider := p.provider(false)
		r, body := start(t, provider), request(p.top, p.history()...)
		got := r.turn(body).ok()
		equal(t, "content type", got.Header.Get("Content-Type"), "application/json")
		equal(t, "outcome", r.logOf(got).Get("outcome").Str, "healed")
		contains(t, "healed request", lastBody(provider), "GOAL", "SAID")
		equal(t, "sends of the next turn", sends(provider, func() { r.turn(body).ok() }), 1)
	})
}

func TestLongArgumentsAreCutOnlyForAProviderThatRejectsThem(t *testing.T) {
	arguments := `{"patch":"` + filler(2<<20) + `"}`
	body := request(nil, simulator.User("GOAL"), simulator.Call("call_1", "edit", arguments), simulator.Output("call_1", "done"))

	lenient := play(accept())
	start(t, lenient).turn(body).ok().says("Repairs", "")

	strict := simulate(simulator.Options{Window: 4 << 20})
	r := start(t, strict)
	r.turn(body).ok().says("Healed", "item_too_large").says("Repairs", "oversized=1")
	contains(t, "healed request", lastBody(strict), "GOAL", "bytes were cut")
	equal(t, "sends of the next turn", sends(strict, func() { r.turn(body).ok() }), 1)

	start(t, strict, profile("openai")).turn(body).ok().says("Healed", "").says("Repairs", "oversized=1")
}

func TestNothingThatMeansSomethingIsDroppedToForceA200(t *testing.T) {
	unsupported := func(name string, value any) poison {
		return poison{knows: simulator.Knowledge{UnsupportedParams: []string{name}}, top: fields{name: value}}
	}
	each(t, map[string]poison{
		"store":          unsupported("store", false),
		"tools":          unsupported("tools", tools),
		"output format":  unsupported("text", fields{"format": fields{"type": "json_object"}}),
		"token cap":      unsupported("max_output_tokens", 100),
		"conversation":   unsupported("conversation", "conv_1"),
		"lost response":  {knows: simulator.Knowledge{UnknownIDs: []string{"resp_1"}}, top: fields{"previous_response_id": "resp_1"}},
		"lost reference": {knows: simulator.Knowledge{UnknownIDs: []string{"msg_1"}}, items: []item{simulator.Reference("msg_1"), simulator.User("And?")}},
		"compaction":     {items: []item{simulator.Compaction("xai", "cmp_1"), simulator.User("And?")}},
		"user's words":   {knows: simulator.Knowledge{UnknownFields: []string{"content"}}},
		"newest picture": {items: []item{{"role": "user", "content": []fields{{"type": "input_image", "image_url": "data:image/png;base64,"}}}}},
	}, func(t *testing.T, p poison) {
		provider := p.provider(false)
		got := start(t, lookingUp(http.NotFound, provider)).turn(request(p.top, p.history()...))
		refusal := provider.Requests()[0].Error
		if refusal == nil {
			t.Fatal("the provider took the request")
		}
		equal(t, "message", got.is(refusal.Status).json("error.message"), refusal.Message)
		equal(t, "a reason is given", got.Header.Get("X-Turnmend-Rejection") != "", true)
		equal(t, "sends", len(provider.Requests()), 1)
	})
}

func TestTurnHasThreeSendsAndARetryGoesOnFromThere(t *testing.T) {
	t.Parallel()
	p := poison{
		knows: simulator.Knowledge{UnsupportedParams: []string{"temperature", "metadata", "prompt_cache_key", "seed"}},
		top:   fields{"temperature": 0, "metadata": fields{"a": "b"}, "prompt_cache_key": "k", "seed": 1},
	}
	provider := p.provider(false)
	r, body := start(t, provider), request(p.top, p.history()...)
	equal(t, "sends", sends(provider, func() { r.turn(body).is(http.StatusBadRequest).says("Healed", "") }), 3)
	equal(t, "sends of the retry", sends(provider, func() { r.turn(body).ok() }), 3)
	equal(t, "sends after that", sends(provider, func() { r.turn(body).ok() }), 1)
}

func TestRateLimitsAndServerErrorsAreLeftToTheClient(t *testing.T) {
	// A 500 that finds fault with the request would fail on each retry.
	each(t, map[string][2]int{"429": {429, 429}, "500": {500, 400}, "503": {503, 503}}, func(t *testing.T, status [2]int) {
		provider := play(answer(status[0], `{"error":`+badHint+`}`), accept())
		start(t, provider).turn(request(fields{"temperature": 0}, unanswered()...)).is(status[1])
		equal(t, "sends", len(provider.requests()), 1)
	})
}

func TestAttachmentThatTheProviderCannotReadLeavesANote(t *testing.T) {
	t.Parallel()
	const picture = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAAB" // cut short
	provider := play(reject("The image data you provided does not represent a valid image. Please check your input and try again."), accept())
	old := item{"role": "user", "content": []fields{{"type": "input_text", "text": "LOOK"}, {"type": "input_image", "image_url": picture}}}
	r, body := start(t, provider), request(nil, continued([]item{old}, "And?")...)
	r.turn(body).ok().says("Healed", "invalid_attachment").says("Repairs", "attachment=1")
	contains(t, "request", provider.last().body, "LOOK", "turnmend")
	lacks(t, "request", provider.last().body, picture)
	r.turn(body).ok().says("Healed", "").says("Repairs", "attachment=1")
}

func TestPairsWithHistoryOnTheServerAreMendedOnlyWhenItObjects(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{})
	r := start(t, provider, profile("openai"))
	called := r.turn(request(fields{"tools": tools}, simulator.User("Run it."))).ok()
	top, callID := fields{"previous_response_id": called.json("id")}, last(called.output()).Str("call_id")

	r.turn(request(top, simulator.Output(callID, "done"))).ok().says("Repairs", "")
	r.turn(request(top, simulator.User("Never mind."))).ok().says("Healed", "missing_tool_output")
	r.turn(request(top, simulator.Output(callID, "done"), simulator.Output("call_stray", "STRAY"))).ok().
		says("Healed", "orphan_tool_output").says("Repairs", "orphan_output=1")
	contains(t, "request", lastBody(provider), "STRAY", called.json("id"))
}

func TestDiagnosticBlamesTheItemAsTheClientNumbersIt(t *testing.T) {
	t.Parallel()
	r := start(t, play(answer(http.StatusBadRequest,
		`{"error":{"type":"invalid_request_error","code":"unknown_parameter","param":"input[3].mood","message":"Unknown parameter: 'input[3].mood'."}}`,
		"Apim-Request-Id", "req_1"), accept()))
	history := unanswered() // a stand-in output moves the last item from 2 to 3
	history[2] = history[2].With("mood", "fine")
	id := r.turn(request(nil, history...)).ok().Header.Get("X-Turnmend-Request-Id")
	found := r.options.Monitor.Recent(diagnostics.Filter{RequestID: id})
	if len(found) != 1 || found[0].ItemIndex == nil {
		t.Fatalf("diagnostics: %+v", found)
	}
	got := found[0]
	equal(t, "index", *got.ItemIndex, 2)
	equal(t, "diagnostic", got, diagnostics.Diagnostic{
		Time: got.Time, RequestID: id, Upstream: "main", Kind: diagnostics.KindTurn, Reason: rejection.UnknownItemField, Status: 400,
		Code: "unknown_parameter", Type: "invalid_request_error", ProviderRequestID: "req_1", Client: "other", Model: "gpt-sim",
		ItemType: "message", ItemIndex: got.ItemIndex, Action: diagnostics.Resent,
	})
}

func TestRejectionThatPointsNowhereGetsThePlainestForm(t *testing.T) {
	t.Parallel()
	provider := play(reject("Computer says no."), accept())
	top := fields{"visibility": "private", "reasoning": fields{"effort": "high"}, "text": fields{"format": fields{"type": "json_object"}}}
	r, body := start(t, provider), request(top.With("seed", 1), simulator.User("GOAL").With("mood", "fine"))
	r.turn(body).ok().says("Repairs", "plainest_form=2")
	equal(t, "second send", provider.last().body, request(top, simulator.User("GOAL")))
	equal(t, "repairs", r.metric("repairs_total", "plainest_form"), 2)
	r.turn(body).ok().says("Repairs", "plainest_form=2").says("Healed", "")
}
