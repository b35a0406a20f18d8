package proxy_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const raiseEffort = `[{"role":"user","content":"Go"},{"type":"configuration_update","reasoning":{"effort":"high"}}]`

func TestAFoldedUpdateHoldsForTheRestOfItsChain(t *testing.T) {
	each(t, map[string]string{"first turn": "", "beside the provider's parent": "resp_0"}, func(t *testing.T, parent string) {
		provider := play(saying("a", ""), saying("b", ""), saying("c", ""))
		r := start(t, provider, profile("xai"))
		id := r.turn(strings.Replace(chained(parent, "?"), `"?"`, raiseEffort, 1)).ok().json("id")
		for range 2 {
			id = r.turn(chained(id, "More")).ok().json("id")
			sent := gjson.Parse(provider.last().body)
			equal(t, "the effort", sent.Get("reasoning.effort").Str, "high")
			equal(t, "the parent", sent.Get("previous_response_id").Str, parent)
		}
		start(t, provider, profile("xai")).turn(chained(id, "More")).refused(400, "previous_response_not_found")
	})
}

func TestMovedToolsStayOnOfferInAChain(t *testing.T) {
	const added = `[{"type":"additional_tools","role":"developer","tools":[{"type":"function","name":"f"}]},{"role":"user","content":"Go"}]`
	provider := play(saying("a", ""), saying("b", ""))
	r := start(t, provider, profile("bedrock"))
	r.turn(chained(r.turn(`{"model":"m","input":`+added+`}`).ok().json("id"), "More")).ok()
	equal(t, "the tool", gjson.Get(provider.last().body, "tools.0.name").Str, "f")
}

func TestAnIDStaysTheProvidersWhereNoChainCouldLoseAnything(t *testing.T) {
	r := start(t, saying("a", ""), profile("xai"))
	equal(t, "with no update", r.turn(chained("", "Go")).ok().json("id"), "resp_a")
	equal(t, "unstored", r.turn(`{"model":"m","store":false,"input":`+raiseEffort+`}`).ok().json("id"), "resp_a")
}

func TestAStreamWithoutItsParentIsAMissThatNoClientRetries(t *testing.T) {
	streaming := func(tokens int) http.HandlerFunc {
		return emit(created, event("response.output_text.delta", `"output_index":0,"delta":"Hello"`),
			event("response.completed", `"response":{"id":"resp_1","status":"completed",`+counting(tokens)+`"output":[]}`))
	}
	r := start(t, lookingUp(http.NotFound, play(streaming(40), saying("b", counting(5000)), streaming(40))))
	r.turn(`{"model":"m","stream":true,"previous_response_id":"resp_a","input":"Go"}`).refused(400, "previous_response_not_found")
	r.turn(chained("resp_a", "Go")).ok()
	late := r.turn(`{"model":"m","stream":true,"previous_response_id":"resp_b","input":"Go"}`).body
	if !strings.Contains(late, "Hello") || !strings.Contains(late, `"code":"previous_response_not_found"`) || strings.Contains(late, "server_error") {
		t.Errorf("a chain that was shown once got %s", late)
	}
}

func TestDeletingAMarkedResponseErasesTheProvidersCopyToo(t *testing.T) {
	provider := play(saying("a", ""), answer(http.StatusOK, `{"deleted":true}`))
	r := start(t, provider, profile("xai"))
	id := r.turn(`{"model":"m","input":` + raiseEffort + `}`).ok().json("id")
	r.finish(r.open(http.MethodDelete, "/v1/responses/"+id, nil)).is(200)
	equal(t, "the path", provider.last().URL.Path, "/v1/responses/resp_a")
	r.turn(chained(id, "More")).refused(400, "previous_response_not_found")
}
