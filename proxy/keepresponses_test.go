package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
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

func TestAProviderIsAskedFirstUntilItHasLostAChainTwice(t *testing.T) {
	lost := answer(http.StatusBadRequest, parentLost)
	provider := play(saying("a", ""), saying("b", ""), lost, saying("c", ""), lost, saying("d", ""), saying("e", ""), saying("x", ""), saying("y", ""))
	r := start(t, provider)
	r.turn(chained("", "1")).ok()
	r.turn(chained("resp_a", "2")).ok().says("Repairs", "")
	r.turn(chained("resp_b", "3")).ok().says("Healed", "previous_response_not_found")
	r.turn(chained("resp_c", "4")).ok()
	r.turn(chained("resp_d", "5")).ok().says("Healed", "")
	r.turn(chained("", "Other")).ok()
	r.turn(chained("resp_x", "More")).ok()
	var all []string
	for _, request := range provider.requests() {
		all = append(all, heard(request))
	}
	equal(t, "the requests", strings.Join(all, " "),
		":1 resp_a:2 resp_b:3 :1,a,2,b,3 resp_c:4 :1,a,2,b,3,c,4 :1,a,2,b,3,c,4,d,5 :Other resp_x:More")
}

func TestAChainIsExpandedWithoutAsking(t *testing.T) {
	each(t, map[string]string{
		"when the parent was not stored": `"store":false,`,
		"when it is due for compaction":  `"usage":{"input_tokens":60000,"output_tokens":10},`,
	}, func(t *testing.T, members string) {
		provider := play(saying("a", members), saying("b", ""))
		r := start(t, provider, window(100_000))
		r.turn(chained("", "One")).ok()
		r.turn(chained("resp_a", "Two")).ok()
		equal(t, "the request", heard(provider.last()), ":One,a,Two")
	})
}

func TestNothingIsKept(t *testing.T) {
	each(t, map[string]option{"by default where the provider does it": profile("openai"), "when off": keeping(proxy.KeepNone), "in report mode": reportMode()},
		func(t *testing.T, setting option) {
			provider := play(saying("a", ""), answer(http.StatusBadRequest, parentLost))
			r := start(t, provider, setting)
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
	r := start(t, provider)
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

func TestALostParentIsAMissWhereTheProviderStoresNothing(t *testing.T) {
	const unstored = `"store":false,`
	provider := play(saying("a", unstored), saying("b", unstored), saying("c", unstored))
	r := start(t, provider)
	r.turn(chained("", "One")).ok()
	r.turn(chained("resp_a", "Two")).ok()
	r.turn(chained("resp_lost", "More")).refused(400, "previous_response_not_found")
	equal(t, "requests", len(provider.requests()), 2)

	r.turn(chained("resp_lost", "More"), "Authorization", "Bearer another").ok()
	r.turn(`{"model":"m","store":true,"previous_response_id":"resp_lost","input":"More"}`).ok()
	r.reload(func(u *proxy.Upstream) {
		u.Profile.Quirks = append(u.Profile.Quirks, responses.KeepsHistory)
		u.KeepResponses = proxy.KeepInMemory
	})
	r.turn(chained("resp_lost", "More")).ok()
}

func TestALostParentIsAMissOnASocketToo(t *testing.T) {
	each(t, map[string]proxy.Keeping{"kept": proxy.KeepInMemory, "not kept": proxy.KeepNone}, func(t *testing.T, where proxy.Keeping) {
		provider := play(saying("a", `"store":false,`), saying("b", `"store":false,`))
		r := start(t, provider, keeping(where))
		r.socket().create("One", fields{"store": nil}).completes()
		for _, generate := range []bool{true, false} {
			r.socket().create("More", fields{"store": nil, "generate": generate, "previous_response_id": "resp_lost"}).fails(400, "previous_response_not_found")
		}
		equal(t, "requests", len(provider.requests()), 1)
		r.socket().create("More", fields{"store": true, "previous_response_id": "resp_lost"}).completes()
	})
}

func TestASocketGoesByWhatHTTPLearntOfAProvider(t *testing.T) {
	t.Parallel()
	r := start(t, play(saying("a", `"store":false,`), saying("b", `"store":false,`)))
	r.turn(chained("", "One"), "Authorization", "Bearer sk-one").ok()
	r.turn(chained("resp_a", "Two"), "Authorization", "Bearer sk-one").ok()
	lost := fields{"store": nil, "previous_response_id": "resp_lost"}
	r.socket().create("More", lost).fails(400, "previous_response_not_found")
	r.socket("Authorization", "Bearer another").create("More", lost).completes()
}

func TestWhatAClientChoseNotToStoreSaysNothingOfTheProvider(t *testing.T) {
	t.Parallel()
	provider := play(saying("a", `"store":false,`), saying("b", ""), saying("c", ""), saying("d", ""))
	r := start(t, provider)
	ws := r.socket()
	ws.create("One", fields{"store": false}).completes()
	ws.create("Two", fields{"store": nil, "previous_response_id": "resp_a"}).completes()
	warm := ws.create("Rules", fields{"store": nil, "generate": false}).completes()
	r.turn(chained(warm, "Three"), "Authorization", "Bearer sk-one").ok()
	ws.create("More", fields{"store": nil, "previous_response_id": "resp_theirs"}).completes()
	equal(t, "the request", heard(provider.last()), "resp_theirs:More")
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
