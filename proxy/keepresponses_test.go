package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/proxy"
)

const parentLost = `{"error":{"type":"invalid_request_error","code":"previous_response_not_found","param":"previous_response_id","message":"Previous response not found."}}`

func keeping(where proxy.Keeping) option {
	return upstream(func(u *proxy.Upstream) { u.KeepResponses = where })
}

// saying answers with the response resp_NAME, whose one item is msg_NAME and says NAME.
func saying(name, members string) http.HandlerFunc {
	return answer(http.StatusOK, fmt.Sprintf(`{"id":"resp_%[1]s","object":"response","status":"completed",%[2]s"output":[`+
		`{"type":"message","id":"msg_%[1]s","role":"assistant","content":[{"type":"output_text","text":%[1]q}]}]}`, name, members))
}

func chained(parent, text string) string {
	if parent == "" {
		return `{"model":"m","input":"` + text + `"}`
	}
	return `{"model":"m","previous_response_id":"` + parent + `","input":"` + text + `"}`
}

// heard returns the parent that a request named, and its texts.
func heard(r received) string {
	body := gjson.Parse(r.body)
	texts := body.Get("input").Str
	if body.Get("input").IsArray() {
		texts = strings.Trim(strings.ReplaceAll(body.Get("input.#.content.0.text").Raw, `"`, ""), "[]")
	}
	return body.Get("previous_response_id").Str + ":" + texts
}

func TestAChainIsExpandedForAProviderThatKeepsNone(t *testing.T) {
	provider := play(saying("a", ""), saying("b", ""), saying("c", ""))
	r := start(t, provider, profile("llamacpp"))
	r.turn(chained("", "One")).ok()
	got := r.turn(chained("resp_a", "Two")).ok()
	contains(t, "the repairs", got.Header.Get("X-Turnmend-Repairs"), "expand=1")
	equal(t, "the reply's parent", got.json("previous_response_id"), "resp_a")
	r.turn(chained("resp_b", "Three")).ok()
	equal(t, "the request", heard(provider.last()), ":One,a,Two,b,Three")
	r.turn(`{"model":"m","input":[{"type":"item_reference","id":"msg_b"}]}`).ok()
	equal(t, "the request", heard(provider.last()), ":b")
}

func TestAMissReachesNoProviderThatKeepsNone(t *testing.T) {
	provider := play(emit(event("response.completed", `"response":{"id":"resp_a","status":"completed","output":[],"usage":{"input_tokens":7}}`)))
	r := start(t, provider, profile("codex"))
	owner := []string{"Chatgpt-Account-Id", "one", "Authorization", "Bearer mine"}
	r.turn(chained("", "One"), owner...).ok()
	r.get("/v1/responses/resp_a", owner...).ok()

	// Anyone can send the profile's tenant header, so it does not stand for the credential.
	stranger := []string{"Chatgpt-Account-Id", "one", "Authorization", "Bearer theirs"}
	r.turn(chained("resp_a", "Two"), stranger...).refused(400, "previous_response_not_found").says("Rejection", "previous_response_not_found")
	r.get("/v1/responses/resp_a", stranger...).refused(404, "response_not_found")
	r.turn(`{"model":"m","input":[{"type":"item_reference","id":"msg_0"}]}`).refused(404, "item_not_found")
	r.turn(`{"model":"m","conversation":"conv_1","input":"Hi"}`).refused(400, "previous_response_unsupported")
	equal(t, "requests", len(provider.requests()), 1)
}

func TestTheOperatorsTenantHeaderCarriesAChainAcrossCredentials(t *testing.T) {
	provider := play(saying("a", ""), saying("b", ""))
	r := start(t, provider, profile("llamacpp"), upstream(func(u *proxy.Upstream) { u.Profile.TenantHeader = "X-Team" }))
	r.turn(chained("", "One"), "X-Team", "red", "Authorization", "Bearer old").ok()
	r.turn(chained("resp_a", "Two"), "X-Team", "red", "Authorization", "Bearer new").ok()
	r.turn(chained("resp_a", "Two"), "X-Team", "blue", "Authorization", "Bearer new").refused(400, "previous_response_not_found")
}

func TestOnlyAProviderThatKeepsHistoryIsAskedFirst(t *testing.T) {
	provider := play(saying("a", ""), saying("b", ""), answer(http.StatusBadRequest, parentLost), saying("c", ""))
	r := start(t, provider, profile("openai"), keeping(proxy.KeepInMemory))
	r.turn(chained("", "1")).ok()
	r.turn(chained("resp_a", "2")).ok().says("Repairs", "")
	r.turn(chained("resp_b", "3")).ok().says("Healed", "previous_response_not_found")
	equal(t, "the request", heard(provider.last()), ":1,a,2,b,3")

	unknown := play(saying("a", `"store":true,`), saying("b", ""))
	r = start(t, unknown)
	r.turn(chained("", "1")).ok()
	r.turn(chained("resp_a", "2")).ok()
	equal(t, "the request", heard(unknown.last()), ":1,a,2")
}

func TestAChainIsExpandedWithoutAsking(t *testing.T) {
	each(t, map[string]string{
		"when the parent was not stored": `"store":false,`,
		"when it is due for compaction":  `"usage":{"input_tokens":60000,"output_tokens":10},`,
	}, func(t *testing.T, members string) {
		provider := play(saying("a", members), saying("b", ""))
		r := start(t, provider, window(100_000), profile("openai"), keeping(proxy.KeepInMemory))
		r.turn(chained("", "One")).ok()
		r.turn(chained("resp_a", "Two")).ok()
		equal(t, "the request", heard(provider.last()), ":One,a,Two")
	})
}

func TestNothingIsKept(t *testing.T) {
	each(t, map[string]option{"by default where the provider does it": profile("openai"), "when off": keeping(proxy.KeepNone), "in report mode": reportMode()},
		func(t *testing.T, setting option) {
			provider := play(saying("a", ""), answer(http.StatusBadRequest, parentLost))
			r := start(t, lookingUp(saying("a", ""), provider), setting)
			r.turn(chained("", "One")).ok()
			equal(t, "the reply", r.turn(chained("resp_a", "Two")).is(400).body, parentLost)
			equal(t, "requests", len(provider.requests()), 2)
		})
}

func TestDeleteErasesOurCopyAndTheProviders(t *testing.T) {
	provider := play(saying("a", ""), answer(http.StatusOK, `{"deleted":true}`), answer(http.StatusBadRequest, parentLost))
	r := start(t, provider, profile("openai"), keeping(proxy.KeepInMemory))
	r.turn(chained("", "One")).ok()
	r.finish(r.open(http.MethodDelete, "/v1/responses/resp_a", nil)).is(200)
	equal(t, "the method", provider.last().Method, http.MethodDelete)
	r.turn(chained("resp_a", "Two")).is(400)
	equal(t, "the request", heard(provider.last()), "resp_a:Two")
}

func TestCollidingIDsAreReplaced(t *testing.T) {
	provider := play(saying("same", ""))
	r := start(t, provider, profile("ollama"))
	red := r.turn(chained("", "Red")).ok()
	blue := r.turn(chained("", "Blue")).ok()
	if red.json("output.0.id") == blue.json("output.0.id") {
		t.Error("two items have one id")
	}
	r.turn(chained(red.json("id"), "More")).ok()
	equal(t, "the request", heard(provider.last()), ":Red,same,More")
}

func TestAnExpandedTurnStillHasThreeSends(t *testing.T) {
	provider := play(saying("a", ""), answer(http.StatusBadRequest, parentLost),
		reject("Unknown parameter: 'seed'."), reject("Unknown parameter: 'user'."), accept())
	r := start(t, provider, profile("openai"), keeping(proxy.KeepInMemory))
	r.turn(chained("", "One")).ok()
	r.turn(`{"model":"m","previous_response_id":"resp_a","seed":1,"user":"u","input":"Two"}`).is(400)
	equal(t, "requests", len(provider.requests()), 4)
}

func TestAResponseOverTheCapIsDeliveredAndThenAMiss(t *testing.T) {
	provider := play(saying("a", ""), saying("b", ""), saying("c", ""))
	r := start(t, provider, profile("llamacpp"), func(r *rig) { r.options.ResponsesSize = 8000 })
	r.turn(chained("", filler(9000))).ok()
	r.logLine("msg", "response not kept")
	r.turn(chained("resp_a", "More")).refused(400, "previous_response_not_found")
	r.turn(chained("", "Short")).ok()
	r.turn(chained("resp_b", "More")).ok()
}

func TestReportModeGoesOnWithAChainThatWasKept(t *testing.T) {
	provider := play(saying("a", ""), saying("b", ""), saying("c", ""))
	r := start(t, provider, profile("llamacpp"))
	r.turn(chained("", "One")).ok()
	r.reload(func(u *proxy.Upstream) { u.Report = true })
	r.turn(chained("resp_a", "Two")).ok()
	r.turn(chained("resp_b", "Three")).ok()
	equal(t, "the request", heard(provider.last()), ":One,a,Two,b,Three")
}

func TestStoreIsEchoedOnlyWhereItIsTrue(t *testing.T) {
	for where, want := range map[proxy.Keeping]string{proxy.KeepInMemory: "true", proxy.KeepNone: "false"} {
		r := start(t, saying("a", ""), keeping(where))
		equal(t, "store", r.turn(`{"model":"m","store":true,"input":"Hi"}`).ok().json("store"), want)
	}
}

func TestAFilteredReplyDoesNotEndASocketsChain(t *testing.T) {
	filtered := event("response.incomplete", `"response":{"id":"resp_1","status":"incomplete","incomplete_details":{"reason":"content_filter"},`+counting(9)+`"output":[]}`)
	provider := play(emit(created, filtered), saying("b", ""))
	ws := start(t, provider, profile("openai")).socket()
	ws.create("One", nil).until("response.incomplete")
	ws.create("Two", fields{"previous_response_id": "resp_1"}).completes()
	contains(t, "the request", provider.last().body, "One")
}

func TestATurnOnASocketJoinsItsOwnTrace(t *testing.T) {
	provider := play(saying("a", ""))
	ws := start(t, provider).socket("Traceparent", strings.Replace(traceparent, traceID, strings.Repeat("1", 32), 1), "Tracestate", "old=1")
	ws.create("One", fields{"client_metadata": fields{"ws_request_header_traceparent": traceparent}}).completes()
	contains(t, "traceparent", provider.last().Header.Get("Traceparent"), traceID)
	equal(t, "tracestate", provider.last().Header.Get("Tracestate"), "")
}

// The first response is not kept, so nothing shows that the second has its id.
func TestACollidingIDThatIsNotReplacedIsAMiss(t *testing.T) {
	t.Parallel()
	r := start(t, play(saying("same", "")), profile("ollama"))
	r.turn(`{"model":"m","store":false,"input":"Red"}`).ok()
	equal(t, "id", r.turn(chained("", "Blue"), "X-Turnmend-Skip", "repairs").ok().json("id"), "resp_same")
	r.turn(chained("resp_same", "More")).refused(400, "previous_response_not_found")
	r.turn(`{"model":"m","input":[{"type":"item_reference","id":"msg_same"}]}`).refused(404, "item_not_found")
	r.get("/v1/responses/resp_same").refused(404, "response_not_found")
}
