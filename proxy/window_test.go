package proxy_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/simulator"
)

// task returns a tool loop that no other name shares. A step is about 260 tokens.
func task(name string, steps int) string {
	items := toolLoop(steps, 1000)
	items[0] = simulator.User(name)
	return request(nil, items...)
}

// counted answers with a count of input tokens.
func counted(tokens int, output ...item) http.HandlerFunc {
	return answer(http.StatusOK, string(fields{"status": "completed", "output": output, "usage": fields{"input_tokens": tokens}}.JSON()))
}

func TestConfiguredWindowIsNotLoweredForOtherConversations(t *testing.T) {
	t.Parallel()
	provider := play(reject(llamaOverflow), accept(), reject(llamaOverflow), accept())
	r := start(t, provider, window(100_000))
	for _, name := range []string{"first", "second"} {
		got := r.turn(task(name, 36)).ok().says("Healed", "context_length_exceeded").compactedBy("mask")
		warning := r.logLine("level", "WARN", "window", "100000", "stated_window", "8000", "request_id", got.Header.Get("X-Turnmend-Request-Id"))
		contains(t, "warning", warning.Get("msg").Str, "below the configured window")
	}
	r.turn(task("unrelated", 60)).ok()
	equal(t, "an unrelated request", provider.last().body, task("unrelated", 60))
	r.turn(task("first", 37)).ok().says("Healed", "").compactedBy("mask")
}

func TestTenantsWindowTakesTwoConversationsAndOutlastsARestart(t *testing.T) {
	t.Parallel()
	base, dir, key := serve(t, simulate(simulator.Options{Dialect: "xai", Window: smallWindow})), t.TempDir(), keyring.Generate()
	disk := openStore(t, dir, key)
	r := startAt(t, base, storedIn(disk))
	r.turn(task("first", 36)).ok().says("Healed", "context_length_exceeded")
	r.turn(task("second", 36)).ok().says("Healed", "context_length_exceeded")
	equal(t, "shutdown", r.proxy.Shutdown(t.Context()), nil)
	equal(t, "closing the store", disk.Close(), nil)

	r = startAt(t, base, storedIn(openStore(t, dir, key)))
	r.turn(task("third", 36)).ok().says("Healed", "").compactedBy("mask")
	r.turn(task("third", 36), "Authorization", "Bearer other").ok().says("Healed", "context_length_exceeded")
	r.turn(strings.Replace(task("fourth", 36), "gpt-sim", "other", 1)).ok().says("Healed", "context_length_exceeded")
}

func TestOverflowsThatShowNoWindowLeaveOtherConversationsAlone(t *testing.T) {
	const noNumbers = "Your input exceeds the context window of this model."
	type overflows struct{ first, second, secondTask string }
	each(t, map[string]overflows{
		"one conversation twice": {llamaOverflow, llamaOverflow, "first"},
		"limits that differ":     {llamaOverflow, strings.Replace(llamaOverflow, "8000", "7900", 1), "second"},
		"no numbers":             {noNumbers, noNumbers, "second"},
	}, func(t *testing.T, c overflows) {
		provider := play(reject(c.first), accept(), reject(c.second), counted(0, simulator.Say(summaryText)))
		r := start(t, provider)
		r.turn(task("first", 36)).ok().says("Healed", "context_length_exceeded")
		r.turn(task(c.secondTask, 45)).ok().says("Healed", "context_length_exceeded")
		r.turn(task("unrelated", 60)).ok()
		equal(t, "an unrelated request", provider.last().body, task("unrelated", 60))
	})
}

func TestTenantsWindowIsNeverBelowAnAcceptedCount(t *testing.T) {
	search := item{"type": "web_search_call", "id": "ws_1", "status": "completed"}
	each(t, map[string]item{"plain": simulator.Say("Done."), "hosted tool": search}, func(t *testing.T, output item) {
		provider := play(counted(30_000, output), reject(llamaOverflow), accept(), reject(llamaOverflow), accept())
		base, shared := serve(t, provider), openStore(t, "memory:")
		r := startAt(t, base, storedIn(shared))
		r.logOf(r.turn(task("large", 115)).ok())
		r.turn(task("first", 36)).ok().says("Healed", "context_length_exceeded")
		r.turn(task("second", 36)).ok().says("Healed", "context_length_exceeded")
		equal(t, "shutdown", r.proxy.Shutdown(t.Context()), nil)

		// What a hosted tool read is in the count, and says nothing of the window.
		startAt(t, base, storedIn(shared)).turn(task("third", 40)).ok()
		equal(t, "a history over the stated limit goes whole", provider.last().body == task("third", 40), caseName(t) == "plain")
	})
}

func TestHostedToolsCountIsNotTheSizeOfTheHistory(t *testing.T) {
	search := item{"type": "web_search_call", "id": "ws_1", "status": "completed"}
	each(t, map[string]item{"plain": simulator.Say("Done."), "hosted tool": search}, func(t *testing.T, output item) {
		provider := play(counted(7900, output), accept())
		r := start(t, provider, window(smallWindow))
		r.logOf(r.turn(task("research", 13)).ok())
		r.turn(task("research", 14)).ok()
		equal(t, "the next turn goes whole", provider.last().body == task("research", 14), caseName(t) == "hosted tool")
	})
}

func TestOutputCapThatDoesNotFitIsLoweredAndNothingIsCut(t *testing.T) {
	const limit = "This model's maximum context length is 40000 tokens"
	each(t, map[string]string{
		"deepseek": limit + ". However, you requested 42000 tokens (10000 in the messages, 32000 in the completion). " +
			"Please reduce the length of the messages or completion.",
		"openrouter": "This endpoint's maximum context length is 40000 tokens. However, you requested about 42000 tokens " +
			"(9000 of text input, 1000 of tool input, 32000 in the output). Please reduce the length of either one.",
		"vllm": "'max_tokens' or 'max_completion_tokens' is too large: 32000. " + limit +
			" and your request has 10000 input tokens (32000 > 40000 - 10000).",
		"newer vllm": limit + ". However, you requested 32000 output tokens and your prompt contains 10000 input tokens, " +
			"for a total of 42000 tokens. Please reduce the length of the input prompt or the number of requested output tokens.",
		"sglang": "Requested token count exceeds the model's maximum context length of 40000 tokens. You requested a total of 42000 tokens: " +
			"10000 tokens from the input messages and 32000 tokens for the completion.",
		"anthropic": "input length and `max_tokens` exceed context limit: 10000 + 32000 > 40000, decrease input length or `max_tokens` and try again",
	}, func(t *testing.T, wording string) {
		provider, history := play(reject(wording), accept()), toolLoop(38, 1000)
		r := start(t, provider)
		r.turn(request(fields{"max_output_tokens": 32_000}, history...)).ok().says("Compaction", "")
		equal(t, "second send", provider.last().body, request(fields{"max_output_tokens": 29_984}, history...))

		unrelated := request(fields{"max_output_tokens": 32_000}, simulator.User("hi"))
		r.turn(unrelated).ok()
		equal(t, "an unrelated request", provider.last().body, unrelated)
	})
}

func TestServerThatTruncatesIsReportedOnce(t *testing.T) {
	each(t, map[string]int{"truncates": 2000, "reads all": 100_000}, func(t *testing.T, serverWindow int) {
		r := start(t, simulate(simulator.Options{Dialect: "ollama", Window: serverWindow}))
		for steps := 4; steps <= 32; steps += 4 {
			r.logOf(r.turn(task("long", steps)).ok())
		}
		want := 0
		if caseName(t) == "truncates" {
			want = 1
		}
		equal(t, "warnings", strings.Count(r.logText(), "read only a part"), want)
		found := slices.DeleteFunc(r.options.Monitor.Recent(diagnostics.Filter{}), func(d diagnostics.Diagnostic) bool { return d.Code != "silent_truncation" })
		equal(t, "diagnostics", len(found), want)
	})
}

func TestOllamaIsNeverSentAHistoryThatItWouldCut(t *testing.T) {
	each(t, map[string][]item{
		"one message": {simulator.User(filler(50_000))},
		"no summary":  hugeChat(),
	}, func(t *testing.T, history []item) {
		provider := simulate(simulator.Options{Dialect: "ollama", Window: smallWindow, Model: onSummary(simulator.Always(simulator.Say("No.")))})
		r := start(t, provider, profile("ollama"), window(smallWindow))
		got := r.turn(request(nil, history...)).refused(http.StatusBadRequest, "context_length_exceeded").says("Rejection", "context_length_exceeded")
		isOverflow(t, gjson.Get(got.body, "error"), "silently drop")
		equal(t, "turns sent", len(provider.Requests())-len(summaries(provider)), 0)
		r.turn(task("can be masked", 40)).ok().compactedBy("mask")
	})
}

func TestCountIsStoredOnlyWhereAWindowMayBeLearnt(t *testing.T) {
	each(t, map[string][]option{"default": nil, "report mode": {reportMode()}, "configured": {window(100_000)}}, func(t *testing.T, options []option) {
		r := start(t, play(counted(9000, simulator.Say("Done."))), options...)
		r.logOf(r.turn(task("long", 36)).ok())
		equal(t, "shutdown", r.proxy.Shutdown(t.Context()), nil) // waits for lessons to be stored
		stored, _, err := r.proxy.Lessons(t.Context())
		equal(t, "listing", err, nil)
		equal(t, "a count is stored", len(stored) == 1, caseName(t) == "default")
	})
}
