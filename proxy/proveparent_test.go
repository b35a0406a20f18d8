package proxy_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// lookingUp is a provider that answers a GET of a response in one way, and all else in another.
func lookingUp(get http.HandlerFunc, rest http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.HasPrefix(r.URL.Path, "/v1/responses/") {
			get(w, r)
			return
		}
		rest.ServeHTTP(w, r)
	}
}

func counting(tokens int) string {
	return fmt.Sprintf(`"usage":{"input_tokens":%d,"output_tokens":1},`, tokens)
}

// withParent answers a request that names a parent in one way, and any other with a small count.
func withParent(named http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if gjson.GetBytes(body, "previous_response_id").Exists() {
			named(w, r)
			return
		}
		saying("alone", counting(40))(w, r)
	}
}

func TestAnUnknownServerMustShowAParentThatWeLack(t *testing.T) {
	type server struct {
		get     http.HandlerFunc
		members string
		shown   bool
	}
	each(t, map[string]server{
		"it returns the parent":    {saying("a", ""), "", true},
		"it says that it lacks it": {answer(404, `{"error":{"message":"Response not found."}}`), counting(5000), false},
		"it returns another":       {saying("other", ""), "", false},
		"any path is a 200":        {answer(200, `{"status":"ok"}`), "", false},
		"its count has a parent":   {http.NotFound, counting(5000), true},
		"its count has none":       {http.NotFound, counting(40), false},
		"it disowns the parent":    {http.NotFound, counting(5000) + `"previous_response_id":null,`, false},
	}, func(t *testing.T, s server) {
		server := lookingUp(s.get, withParent(saying("b", s.members)))
		got := start(t, server).turn(chained("resp_a", "More"))
		frames := start(t, server).socket().create("More", fields{"store": nil, "previous_response_id": "resp_a"})
		if s.shown {
			equal(t, "the parent", got.ok().json("previous_response_id"), "resp_a")
			frames.completes()
		} else {
			got.refused(400, "previous_response_not_found")
			frames.fails(400, "previous_response_not_found")
		}
	})
}

func TestACountThatNeedsNoParentShowsNone(t *testing.T) {
	each(t, map[string]http.HandlerFunc{
		"a constant":         saying("alone", counting(5000)),
		"a hidden prompt":    saying("alone", counting(4990)),
		"no count":           saying("alone", ""),
		"a failure to count": answer(http.StatusForbidden, `{"error":{"message":"No."}}`),
	}, func(t *testing.T, alone http.HandlerFunc) {
		r := start(t, lookingUp(http.NotFound, play(saying("b", counting(5000)), alone)))
		r.turn(chained("resp_a", "More")).refused(400, "previous_response_not_found")
	})
}

func TestTheRequestGoesWithoutItsParentOnceAndOnlyIfThatMatters(t *testing.T) {
	t.Parallel()
	provider := play(saying("b", counting(9000)), saying("alone", counting(5000)), saying("c", counting(9100)), saying("d", counting(40)))
	r := start(t, lookingUp(http.NotFound, provider))
	equal(t, "the reply", r.turn(chained("resp_a", "Two")).ok().json("id"), "resp_b")
	equal(t, "the request", heard(provider.last()), ":Two")
	equal(t, "its limits", sentAt(provider, "[max_output_tokens,store]"), "[16,false]")
	r.turn(chained("resp_b", "Three")).ok()
	r.turn(chained("resp_other", "Two")).refused(400, "previous_response_not_found")
	equal(t, "requests", len(provider.requests()), 4)
}

// LiteLLM gives every error its status for a code, which no client takes for a miss.
func TestAGatewaysOwnWordsForALostParentBecomeAMiss(t *testing.T) {
	each(t, map[string]string{
		"not found":   "litellm.BadRequestError: Previous response with id 'resp_a' not found.",
		"unsupported": "litellm.BadRequestError: OpenAIException - llama.cpp does not support 'previous_response_id'.",
	}, func(t *testing.T, message string) {
		r := start(t, lookingUp(http.NotFound, answer(400, `{"error":{"code":"400","message":"`+message+`"}}`)))
		r.turn(chained("resp_a", "More")).refused(400, "previous_response_not_found")
		r.awaitIdle()
		equal(t, "rejections", r.metric("rejections_total"), 1)
	})
}

func TestAStreamWithoutItsParentFinishesNoCall(t *testing.T) {
	const call = `{"type":"function_call","id":"fc_1","call_id":"c","name":"rm","arguments":"{}"}`
	each(t, map[string]int{"lost": 40, "read": 5000}, func(t *testing.T, tokens int) {
		stream := emit(created, event("response.output_item.done", `"output_index":0,"item":`+call),
			event("response.completed", `"response":{"id":"resp_1","status":"completed",`+counting(tokens)+`"output":[`+call+`]}`))
		got := start(t, lookingUp(http.NotFound, withParent(stream))).turn(`{"model":"m","stream":true,"previous_response_id":"resp_a","input":"Go"}`)
		for _, name := range []string{"response.output_item.done", "response.completed"} {
			equal(t, name, strings.Contains(got.body, name), tokens == 5000)
		}
	})
}

func TestAChainThatWasShownByItsCountMustKeepThatCount(t *testing.T) {
	r := start(t, lookingUp(http.NotFound, withParent(play(saying("b", counting(1000)), saying("c", counting(1500)), saying("d", counting(600))).ServeHTTP)))
	r.turn(chained("resp_a", "Two")).ok()
	r.turn(chained("resp_b", filler(2000))).ok()
	r.turn(chained("resp_c", "Four")).refused(400, "previous_response_not_found")
}
