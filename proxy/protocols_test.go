package proxy_test

import (
	"bufio"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

const compactPath = "/v1/responses/compact"

// compactionItem requires a reply to hold exactly one, as its last item.
func (got reply) compactionItem() item {
	got.rig.t.Helper()
	output := got.is(http.StatusOK).output()
	if at := slices.IndexFunc(output, func(it item) bool { return it.Type() == "compaction" }); at < 0 || at != len(output)-1 {
		got.rig.t.Fatalf("the reply does not end in its only compaction item: %.1000s", got.body)
	}
	return last(output)
}

func ours(it item) bool { return strings.HasPrefix(it.Str("encrypted_content"), "turnmend.") }

// protocols are the ways in which a client asks for a compaction item.
func protocols() map[string]func(*rig, []item) reply {
	byTrigger := func(stream bool) func(*rig, []item) reply {
		return func(r *rig, history []item) reply {
			return r.turn(request(fields{"stream": stream}, append(slices.Clone(history), trigger)...))
		}
	}
	return map[string]func(*rig, []item) reply{
		"endpoint":         func(r *rig, history []item) reply { return r.post(compactPath, request(nil, history...)) },
		"trigger":          byTrigger(false),
		"streamed trigger": byTrigger(true),
	}
}

func TestProvidersOwnCompactionIsPassedThrough(t *testing.T) {
	each(t, protocols(), func(t *testing.T, compact func(*rig, []item) reply) {
		for _, name := range []string{"openai", "generic"} {
			provider := simulate(simulator.Options{})
			r := start(t, provider, profile(name))
			theirs := compact(r, chat(3, 100)).compactionItem()
			equal(t, name+": the item is ours", ours(theirs), false)
			body := request(nil, theirs, simulator.User("And?"))
			r.turn(body).ok()
			equal(t, name+": next request", lastBody(provider), body)
			equal(t, name+": sends", len(provider.Requests()), 2)
		}
	})
}

func TestWeAnswerForAProviderThatCannotCompact(t *testing.T) {
	each(t, protocols(), func(t *testing.T, compact func(*rig, []item) reply) {
		for name, tries := range map[string]int{"llamacpp": 0, "generic": 1} {
			provider := simulate(simulator.Options{Dialect: name, Model: summarizing()})
			r := start(t, provider, profile(name))
			got := compact(r, chat(6, 1000))
			sealed := got.compactionItem()
			equal(t, name+": the item is ours", ours(sealed), true)
			equal(t, name+": usage is given", got.response().Get("usage.total_tokens").Int() > 0, true)
			equal(t, name+": tries of the provider", len(provider.Requests())-len(summaries(provider)), tries)
			lacks(t, "reply", got.body, summaryText)

			// Clients keep nothing before the item, or what the reply gave them, or everything.
			for _, kept := range [][]item{{sealed}, got.output(), append(chat(6, 1000), sealed)} {
				next := r.turn(request(nil, append(kept, simulator.User("NEXT"))...)).ok().says("Repairs", "unseal=1")
				lacks(t, "next reply", next.body, "compaction")
				lacks(t, "next request", lastBody(provider), "turnmend.", "ANSWER-0.")
				for _, once := range []string{"RULES", "GOAL", "QUESTION-0.", "QUESTION-5.", summaryText, "NEXT"} {
					equal(t, name+": copies of "+once, strings.Count(lastBody(provider), once), 1)
				}
			}
			equal(t, name+": sends of another compaction", sends(provider, func() { compact(r, chat(6, 900)).compactionItem() }), 1)
		}
	})
}

func TestCompactionOfAHistoryOverTheWindow(t *testing.T) {
	each(t, protocols(), func(t *testing.T, compact func(*rig, []item) reply) {
		for _, name := range []string{"llamacpp", "openai"} {
			r := start(t, simulate(simulator.Options{Dialect: name, Window: smallWindow, Model: summarizing()}), profile(name))
			r.turn(request(nil, compact(r, chat(36, 1000)).compactionItem(), simulator.User("And?"))).ok()
		}
	})
}

func TestCompactionIsAnsweredAtOnceFromACheckpoint(t *testing.T) {
	each(t, protocols(), func(t *testing.T, compact func(*rig, []item) reply) {
		provider := simulate(simulator.Options{Dialect: "llamacpp", Model: summarizing()})
		r := start(t, provider, profile("llamacpp"), window(smallWindow))
		r.checkpoint(request(nil, longChat()...))
		equal(t, "sends", sends(provider, func() { compact(r, continued(longChat(), "More.")).compactionItem() }), 0)
	})
}

func TestFailedCompactionKeepsItsStatus(t *testing.T) {
	each(t, protocols(), func(t *testing.T, compact func(*rig, []item) reply) {
		const refusal = `{"error":{"message":"Incorrect API key provided.","code":"invalid_api_key"}}`
		for _, name := range []string{"llamacpp", "generic", "openai"} {
			r := start(t, play(answer(http.StatusUnauthorized, refusal)), profile(name))
			equal(t, name+": body", compact(r, chat(6, 1000)).is(http.StatusUnauthorized).body, refusal)
		}
		compact(start(t, play(accept()), profile("llamacpp")), chat(6, 1000)).refused(http.StatusBadGateway, "compaction_empty")
		compact(start(t, play(accept()), profile("llamacpp"), keys()), chat(6, 1000)).refused(http.StatusBadRequest, "no_sealing_key")
	})
}

func TestCompactEndpointsContract(t *testing.T) {
	t.Parallel()
	r := start(t, simulate(simulator.Options{Dialect: "llamacpp", Model: summarizing()}), profile("llamacpp"), keeping(proxy.KeepNone))
	got := r.post(compactPath, request(nil, append(chat(1, 2000), simulator.Say("So."), item{"role": "user", "content": "PLAIN"})...)).is(http.StatusOK)
	equal(t, "object", got.json("object"), "response.compaction")
	equal(t, "types", got.json("output.#.type"), `["message","message","message","compaction"]`)
	equal(t, "messages", got.json("output.#.content.0.text"), `["GOAL","QUESTION-0.","PLAIN"]`)
	r.post(compactPath, `{"input":"hi"}`).refused(http.StatusBadRequest, "missing_required_parameter")
	r.post(compactPath, `{"model":"m","previous_response_id":"resp_1"}`).refused(http.StatusBadRequest, "history_on_server")
}

func TestTriggerThatAProviderIgnoresIsAnsweredByUs(t *testing.T) {
	t.Parallel()
	chatter := event("response.completed", `"response":`+string(fields{"status": "completed", "output": []item{simulator.Say("CHATTER " + summaryText)}}.JSON()))
	got := protocols()["streamed trigger"](start(t, play(emit(created, chatter))), chat(6, 1000))
	equal(t, "the item is ours", ours(got.compactionItem()), true)
	lacks(t, "reply", got.body, "CHATTER")
}

func TestSlowCompactionKeepsTheClientAlive(t *testing.T) {
	t.Parallel()
	writing := newGate()
	r := start(t, simulate(simulator.Options{Dialect: "llamacpp", Model: slowSummaries(writing)}), profile("llamacpp"))
	response := r.stream(request(fields{"stream": true}, append(chat(6, 1000), trigger)...))
	var seen strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(response.Body, &seen)); lines.Scan() && lines.Text() != "event: keepalive"; {
		lacks(t, "stream before the summary", lines.Text(), "output_item")
	}
	writing.open()
	got := r.finish(response, nil)
	got.body = seen.String() + got.body
	equal(t, "events", got.ok().eventTypes(), "created in_progress keepalive output_item.added output_item.done completed")
	for at, e := range got.events() {
		equal(t, "sequence number", e.Get("sequence_number").Int(), int64(at))
	}
	equal(t, "response id", got.response().Get("id").Str, got.events()[0].Get("response.id").Str)
	equal(t, "item", got.events()[4].Get("item.encrypted_content").Str, got.compactionItem().Str("encrypted_content"))
}

func TestSlowCompactionThatFailsSaysSoInTheStream(t *testing.T) {
	t.Parallel()
	writing := newGate()
	r := start(t, play(inTurn(writing.step, accept())), profile("llamacpp"))
	response := r.stream(request(fields{"stream": true}, append(chat(6, 1000), trigger)...))
	writing.open()
	got := r.finish(response, nil)
	equal(t, "events", got.eventTypes(), "created in_progress error failed")
	equal(t, "code", got.response().Get("error.code").Str, "compaction_empty")
}

func TestContextManagement(t *testing.T) {
	managed := fields{"context_management": []fields{{"type": "compaction", "compact_threshold": 4000}}}
	each(t, map[string]bool{"openai": true, "azure": false, "llamacpp": false}, func(t *testing.T, native bool) {
		name := last(strings.Split(t.Name(), "/"))
		provider := simulate(simulator.Options{Dialect: name, Model: summarizing()})
		r := start(t, provider, profile(name))
		got := r.turn(request(managed, longChat()...)).ok()
		equal(t, "the reply has a compaction item", got.output()[0].Type() == "compaction", native)
		if native {
			equal(t, "request", lastBody(provider), request(managed, longChat()...))
			return
		}
		history := continued(longChat(), "More.")
		r.checkpoint(request(managed, history...)) // the first may only have shown that it is ours to serve
		r.turn(request(managed, continued(history, "Again.")...)).ok().says("Healed", "").compactedBy("summary")
		lacks(t, "request", lastBody(provider), "context_management")
	})
}

// seal returns a compaction item that a proxy made under a key.
func seal(t *testing.T, key []byte) item {
	r := start(t, simulate(simulator.Options{Dialect: "llamacpp", Model: summarizing()}), profile("llamacpp"), keys(key))
	return r.post(compactPath, request(nil, chat(6, 1000)...)).compactionItem()
}

func TestSealedItemOpensWhereverItsKeyIsKnown(t *testing.T) {
	t.Parallel()
	key, provider := keyring.Generate(), play(accept())
	sealed := seal(t, key)
	for _, elsewhere := range []option{keys(key), keys(keyring.Generate(), key)} {
		r := start(t, provider, elsewhere, noCompaction())
		for _, path := range []string{"/v1/responses", compactPath, "/v1/responses/input_tokens"} {
			r.post(path, request(nil, sealed.Without("id"), simulator.User("And?"))).ok()
			contains(t, "request to "+path, provider.last().body, summaryText, "GOAL")
			lacks(t, "request to "+path, provider.last().body, "encrypted_content")
		}
	}
}

func TestSealedItemThatWillNotOpenIsA400ThatSaysWhy(t *testing.T) {
	t.Parallel()
	key, provider := keyring.Generate(), play(accept())
	sealed := seal(t, key)
	blob, r := sealed.Str("encrypted_content"), start(t, provider, keys(key))
	for why, bad := range map[string]item{
		"changed":             sealed.With("encrypted_content", blob[:100]+blob[104:]),
		"not in the key list": seal(t, keyring.Generate()),
		"newer version":       sealed.With("encrypted_content", strings.Replace(blob, ".1.", ".2.", 1)),
	} {
		got := r.turn(request(nil, simulator.User("hi"), bad)).refused(http.StatusBadRequest, "invalid_compaction_item")
		contains(t, "message", got.json("error.message"), why, "input[1]")
	}
	start(t, provider, keys()).turn(request(nil, sealed)).refused(http.StatusBadRequest, "invalid_compaction_item")
	equal(t, "sends", len(provider.requests()), 0)
}

func TestReportModeStillOpensItems(t *testing.T) {
	t.Parallel()
	key, provider := keyring.Generate(), play(accept())
	r := start(t, provider, keys(key), reportMode())
	got := r.turn(request(nil, seal(t, key), simulator.User("And?"))).ok().says("Repairs", "unseal=1")
	contains(t, "request", provider.last().body, summaryText)
	equal(t, "log", r.logOf(got).Get("repairs").Str, "unseal=1")
}
