package proxy_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/simulator"
)

// conversation requires an id, and the same one in the log.
func (got reply) conversation() string {
	got.rig.t.Helper()
	id := got.Header.Get("X-Turnmend-Conversation")
	if !regexp.MustCompile(`^cv_[0-9a-f]{12}$`).MatchString(id) {
		got.rig.t.Fatalf("X-Turnmend-Conversation is %q", id)
	}
	equal(got.rig.t, "the log's conversation", got.rig.logOf(got).Get("conversation").Str, id)
	return id
}

func (r *rig) conversation(id string) diagnostics.Conversation {
	r.t.Helper()
	r.awaitIdle()
	c, found := r.options.Monitor.Conversations().Find(id)
	equal(r.t, id+" is kept", found, true)
	return c
}

func said(role, text string) item { return item{"role": role, "content": text} }

func TestAResentHistoryKeepsItsID(t *testing.T) {
	system := said("system", "Be brief.")
	each(t, map[string][]item{
		"a system prompt":      {system},
		"a shared first note":  {system, said("user", "<environment>")},
		"the model's greeting": {system, said("assistant", "How can I help?")},
	}, func(t *testing.T, shared []item) {
		r := start(t, simulate(simulator.Options{}))
		first := append(slices.Clone(shared), said("user", "Plan a trip."))
		id := r.turn(request(nil, first...)).ok().conversation()
		second := append(slices.Clone(first), said("assistant", "Where to?"), said("user", "Rome."))
		second[0] = said("system", "Be brief. It is noon.")
		equal(t, "the second turn", r.turn(request(fields{"stream": true, "model": "other"}, second...)).ok().conversation(), id)
		for what, got := range map[string]reply{
			"task":       r.turn(request(nil, append(slices.Clone(shared), said("user", "Fix a bug."))...)),
			"credential": r.turn(request(nil, first...), "Authorization", "Bearer sk-two"),
			"end user":   r.turn(request(fields{"user": "ann"}, first...)),
		} {
			equal(t, "another "+what+" has the same id", got.conversation() == id, false)
		}
		equal(t, "turns", r.conversation(id).Totals.Turns, 2)
	})
}

func TestOnlyReplicasThatShareAKeyAgreeOnAnID(t *testing.T) {
	idWith := func(key byte) string {
		base := "http://127.0.0.1:1/v1" // an error has the id too
		return startAt(t, base, keys(slices.Repeat([]byte{key}, 32))).turn(chained("", "Hello")).conversation()
	}
	id := idWith(1)
	equal(t, "with the same key", idWith(1), id)
	equal(t, "another key gives the same", idWith(2) == id, false)
}

func TestAChainKeepsItsID(t *testing.T) {
	each(t, map[string]option{"the provider holds it": profile("openai"), "we hold it": profile("generic"), "report mode": reportMode()}, func(t *testing.T, o option) {
		r := start(t, simulate(simulator.Options{}), o)
		var ids []string
		for _, task := range []string{"Plan a trip.", "Fix a bug."} {
			got := r.turn(chained("", task)).ok()
			id := got.conversation()
			for _, stream := range []bool{true, false, false} {
				got = r.turn(request(fields{"previous_response_id": got.response().Get("id").Str, "stream": stream}, simulator.User("Go on."))).ok()
				equal(t, "a later turn", got.conversation(), id)
			}
			turns := r.conversation(id).Turns
			equal(t, "the size grows", turns[3].Sent > turns[0].Sent && turns[0].Sent > 0, true)
			ids = append(ids, id)
		}
		equal(t, "two chains have one id", ids[0] == ids[1], false)
	})
}

func TestASocketsTurnsHaveOneID(t *testing.T) {
	r := start(t, simulate(simulator.Options{}))
	id := r.turn(request(nil, simulator.User("Plan a trip.")), "Authorization", "Bearer sk-one").ok().conversation()
	w := r.socket()
	parent := w.send(`{"type":"response.create","model":"m","store":false,"generate":false,"input":[]}`).completes()
	for _, text := range []string{"Plan a trip.", "Go on."} {
		frames := w.create(text, fields{"previous_response_id": parent}).until()
		equal(t, "the id in the first frame", frames[0].Get("headers.x-turnmend-conversation").Str, id)
		parent = last(frames).Get("response.id").Str
	}
	_ = w.CloseNow()
	equal(t, "turns", r.conversation(id).Totals.Turns, 3)
}

func TestACompactionItemKeepsTheID(t *testing.T) {
	each(t, protocols(), func(t *testing.T, compact func(*rig, []item) reply) {
		for _, name := range []string{"openai", "llamacpp"} {
			r := start(t, simulate(simulator.Options{Model: summarizing()}), profile(name), keys(make([]byte, 32)))
			id := r.turn(request(nil, chat(3, 100)...)).ok().conversation()
			compacted := compact(r, chat(3, 100))
			sealed := compacted.compactionItem()
			equal(t, name+": the item is ours", ours(sealed), name == "llamacpp")
			equal(t, name+": the request for it", compacted.conversation(), id)
			equal(t, name+": the turn after it", r.turn(request(nil, sealed, simulator.User("And?"))).ok().conversation(), id)
			equal(t, name+": cuts", r.conversation(id).Totals.Cuts, 1)
		}
	})
}

func TestCodexKeepsItsIDOverItsOwnSummary(t *testing.T) {
	r := start(t, simulate(simulator.Options{}))
	ask := func(thread string, items ...item) string {
		return r.turn(request(fields{"prompt_cache_key": thread}, items...), "X-Codex-Turn-Metadata", "{}").ok().conversation()
	}
	id := ask("one", chat(3, 100)...)
	equal(t, "after the summary", ask("one", simulator.User("A summary.")), id)
	equal(t, "another thread has the same id", ask("two", chat(3, 100)...) == id, false)
	equal(t, "items that the client dropped", last(r.conversation(id).Turns).ItemsDropped, len(chat(3, 100))-1)
}

func TestACutIsKeptOnceWithItsSizes(t *testing.T) {
	r := start(t, simulate(simulator.Options{Window: smallWindow, Model: summarizing()}), window(smallWindow))
	id := r.turn(request(nil, chat(1, 1000)...)).ok().conversation()
	got := r.turn(request(nil, hugeChat()...)).ok().compactedBy("summary")
	equal(t, "the compacted turn", got.conversation(), id)
	r.turn(request(nil, continued(hugeChat(), "And?")...)).ok().conversation()
	r.dryRun(request(nil, hugeChat()...))

	c := r.conversation(id)
	cut := c.Turns[1]
	equal(t, "forwarded", int64(cut.Forwarded), got.response().Get("usage.input_tokens").Int())
	if !cut.NewCut || cut.Compaction != "summary" || cut.Sent <= smallWindow || cut.Window != smallWindow || cut.Covered == 0 {
		t.Errorf("the turn is %+v", cut)
	}
	equal(t, "totals", c.Totals, diagnostics.ConversationTotals{Turns: 3, Cuts: 1, Rescued: 2, Stalls: 1, Stalled: cut.Stalled})
}
