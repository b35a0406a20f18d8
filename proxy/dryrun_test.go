package proxy_test

import (
	"net/http"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

const dryRunHeader = "X-Turnmend-Dry-Run"

func (r *rig) dryRun(body string, headers ...string) reply {
	r.t.Helper()
	got := r.turn(body, append(headers, dryRunHeader, "1")...).is(http.StatusOK)
	equal(r.t, "object", got.json("object"), "turnmend.dry_run")
	return got
}

func TestDryRunShowsWhatIsThenSent(t *testing.T) {
	t.Parallel()
	provider := refusingTemperature()
	provider.SetModel(summarizing())
	r, top := start(t, provider, window(smallWindow)), fields{"temperature": 0, "stream": true}
	r.checkpoint(request(top, longChat()...))
	body := request(top, append(longChat(), simulator.Call("call_1", "run", "{}"), simulator.User("Go on."))...)

	var shown reply
	equal(t, "sends", sends(provider, func() { shown = r.dryRun(body) }), 0)
	equal(t, "content type", shown.Header.Get("Content-Type"), "application/json")
	equal(t, "edits", shown.json("edits"),
		`[{"rule":"compaction","param":"input"},{"rule":"drop_param","param":"temperature"},{"rule":"missing_output","item":42}]`)
	equal(t, "logged as a dry run", r.logOf(shown).Get("dry_run").Bool(), true)
	equal(t, "repairs counted as applied", r.metric("repairs_total", "missing_output", "applied"), 0)
	r.turn(body).ok()
	equal(t, "request", shown.json("request"), lastBody(provider))

	skipped := r.dryRun(body, skipHeader, "all")
	equal(t, "request with all skipped", skipped.json("request"), body)
	equal(t, "edits with all skipped", skipped.json("edits"), "[]")
}

func TestDryRunSendsAndStartsNothing(t *testing.T) {
	each(t, map[string][]item{
		"due for a mask":    toolLoop(20, 1000),
		"due for a summary": longChat(),
		"over the window":   hugeChat(),
		"a trigger":         append(longChat(), trigger),
	}, func(t *testing.T, history []item) {
		provider := play(accept())
		r := start(t, provider, window(smallWindow))
		for _, body := range []string{request(nil, history[:len(history)-2]...), request(nil, history...)} {
			equal(t, "request", r.dryRun(body).json("request"), body)
		}
		equal(t, "shutdown", r.proxy.Shutdown(t.Context()), nil) // it waits for any work that was started
		equal(t, "sends", len(provider.requests()), 0)
		equal(t, "compactions", r.metric("compactions_total"), 0)
	})
}

func TestDryRunIsNeverTakenForARealRequest(t *testing.T) {
	t.Parallel()
	provider := play(accept())
	r := start(t, provider)
	for _, path := range []string{compactPath, "/v1/responses/input_tokens"} {
		equal(t, path, r.post(path, hello, dryRunHeader, "yes").is(http.StatusOK).json("object"), "turnmend.dry_run")
	}
	r.post("/v1/chat/completions", hello, dryRunHeader, "1").refused(http.StatusBadRequest, "invalid_header")
	r.get("/v1/responses/resp_1", dryRunHeader, "1").refused(http.StatusBadRequest, "invalid_header")
	r.finish(r.open(http.MethodDelete, "/v1/responses/resp_1", nil, dryRunHeader, "1")).refused(http.StatusBadRequest, "invalid_header")
	equal(t, "sends", len(provider.requests()), 0)

	r.turn(hello, dryRunHeader, "0").ok()
	equal(t, "sends with the value 0", len(provider.requests()), 1)
}
