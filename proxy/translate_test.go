package proxy_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

var richTools = []fields{
	{"type": "custom", "name": "exec"},
	{"type": "namespace", "name": "files", "tools": []fields{simulator.Tool("read", "path")}},
}

func withRichTools(items ...item) string {
	return request(fields{"tools": richTools}, append([]item{simulator.User("GOAL")}, items...)...)
}

func callsFunction(name, arguments string) http.HandlerFunc {
	return answer(http.StatusOK, sparseCallJSON(name, arguments))
}

func requiringTools(names ...string) option {
	return upstream(func(u *proxy.Upstream) { u.RequireTools = names })
}

// sentAt reads a path in the last body that a provider got.
func sentAt(provider *script, path string) string { return gjson.Get(provider.last().body, path).Raw }

func TestAToolLoopRunsOnAServerThatHasOnlyFunctions(t *testing.T) {
	each(t, map[string]bool{"JSON": false, "stream": true}, func(t *testing.T, stream bool) {
		calls := func(callID, name, arguments string) http.HandlerFunc {
			if stream {
				return emit(strings.ReplaceAll(sparseCall(name, arguments), "call_1", callID))
			}
			return answer(http.StatusOK, strings.NewReplacer("call_1", callID, "fc_1", "fc_"+callID).Replace(sparseCallJSON(name, arguments)))
		}
		provider := play(calls("call_a", "exec", `{"input":"1+1"}`), calls("call_b", "files__read", `{"path":"a"}`), accept())
		r := start(t, provider, profile("llamacpp"))
		top := fields{"stream": stream}
		history := []item{{"type": "additional_tools", "role": "developer", "tools": richTools}, simulator.User("GOAL")}

		got := r.turn(request(top, history...)).ok()
		equal(t, "tools", sentAt(provider, "tools.#.[type,name]"), `[["function","exec"],["function","files__read"]]`)
		equal(t, "custom call", got.response().Get("output.#.[type,name,input]").Raw, `[["custom_tool_call","exec","1+1"]]`)

		history = slices.Concat(history, got.output(), []item{{"type": "custom_tool_call_output", "call_id": "call_a", "output": "2"}})
		got = r.turn(request(top, history...)).ok()
		equal(t, "call in a namespace", got.response().Get("output.#.[type,namespace,name]").Raw, `[["function_call","files","read"]]`)
		before := strings.TrimSuffix(sentAt(provider, "input"), "]")

		history = slices.Concat(history, got.output(), []item{simulator.Output("call_b", "text")})
		r.turn(request(top, history...)).ok()
		equal(t, "history", sentAt(provider, `input.#(call_id)#.[type,name,arguments,output,namespace]`),
			`[["function_call","exec","{\"input\":\"1+1\"}"],["function_call_output","2"],`+
				`["function_call","files__read","{\"path\":\"a\"}"],["function_call_output","text"]]`)
		contains(t, "the longer history", sentAt(provider, "input"), before)
		equal(t, "sends", len(provider.requests()), 3)
	})
}

func TestTranslationIsLearntForOneCredential(t *testing.T) {
	t.Parallel()
	refusal := answer(http.StatusBadRequest, `{"error":{"type":"invalid_request_error","code":"invalid_string","param":"tools.1.type","message":"Invalid"}}`)
	provider := play(refusal, callsFunction("exec", `{"input":"1+1"}`))
	r := start(t, provider)
	body := withRichTools()

	for _, sends := range []int{2, 3} {
		got := r.turn(body, "Authorization", "Bearer a").ok()
		equal(t, "sends", len(provider.requests()), sends)
		equal(t, "tools", sentAt(provider, "tools.#.type"), `["function","function"]`)
		equal(t, "call", got.json("output.0.type"), "custom_tool_call")
	}

	r.turn(body, "Authorization", "Bearer b").ok().says("Repairs", "")
	equal(t, "another credential's request", provider.last().body, body)
}

func TestAFunctionCallToACustomToolTeachesTranslation(t *testing.T) {
	const arguments = `{"code":"1+1"}`
	each(t, map[string]http.HandlerFunc{"JSON": callsFunction("exec", arguments), "stream": emit(sparseCall("exec", arguments))}, func(t *testing.T, calls http.HandlerFunc) {
		provider := play(calls)
		r := start(t, provider)
		body := request(fields{"tools": richTools, "stream": true}, simulator.User("GOAL"))
		for _, step := range [][2]string{{"a", `"custom"`}, {"a", `"function"`}, {"b", `"custom"`}} {
			got := r.turn(body, "Authorization", "Bearer "+step[0]).ok()
			equal(t, "tool sent for "+step[0], sentAt(provider, "tools.0.type"), step[1])
			equal(t, "call", got.response().Get("output.0.[type,input]").Raw, `["custom_tool_call","1+1"]`)
		}
	})
}

func TestCallsThatTeachNoTranslation(t *testing.T) {
	type setting struct {
		profile string
		tools   []fields
	}
	each(t, map[string]setting{
		"a function has the name too": {"generic", append([]fields{simulator.Tool("exec")}, richTools...)},
		"the name is not on offer":    {"generic", []fields{{"type": "custom", "name": "other"}}},
		"openai":                      {"openai", richTools},
	}, func(t *testing.T, s setting) {
		provider := play(callsFunction("exec", `{"input":"1+1"}`))
		r := start(t, provider, profile(s.profile))
		for range 2 {
			got := r.turn(request(fields{"tools": s.tools}, simulator.User("GOAL"))).ok()
			equal(t, "call", got.json("output.0.type"), "function_call")
			contains(t, "tools", sentAt(provider, "tools"), `"custom"`)
		}
	})
}

func TestAModelSeesItsBadCallFail(t *testing.T) {
	const misnamed = `{"type":"create_file","path":"a.txt","content":"+hello"}`
	each(t, map[string]http.HandlerFunc{"JSON": callsFunction("apply_patch", misnamed), "stream": emit(sparseCall("apply_patch", misnamed))}, func(t *testing.T, calls http.HandlerFunc) {
		provider := play(calls, accept())
		r := start(t, provider, profile("llamacpp"))
		top := fields{"tools": []fields{{"type": "apply_patch"}}, "stream": true}
		got := r.turn(request(top, simulator.User("GOAL"))).ok()
		lacks(t, "reply", got.body, "a.txt")
		contains(t, "log", r.logOf(got).Raw, "bad_call=1")

		failure := item{"type": "apply_patch_call_output", "call_id": "call_1", "status": "failed", "output": "No such file"}
		r.turn(request(top, slices.Concat([]item{simulator.User("GOAL")}, got.output(), []item{failure})...)).ok()
		equal(t, "call", gjson.Parse(sentAt(provider, "input.1.arguments")).Str, misnamed)
		contains(t, "output", sentAt(provider, "input.2"), "No such file")
	})
}

func TestARevertNeverSendsToolsUntranslated(t *testing.T) {
	t.Parallel()
	provider := play(reject(newWording), accept())
	r := start(t, provider, profile("llamacpp"))
	contains(t, "error", r.turn(withRichTools()).is(http.StatusBadRequest).body, newWording)
	equal(t, "sends", len(provider.requests()), 1)
}

func TestAHostedToolIsDroppedAndThenCountsAsMissing(t *testing.T) {
	body := request(fields{"tools": []fields{simulator.Tool("run"), {"type": "web_search"}}}, simulator.User("hi"))
	each(t, map[string]option{"llamacpp": profile("llamacpp"), "ollama": profile("ollama")}, func(t *testing.T, local option) {
		provider := play(accept())
		start(t, provider, local, requiringTools("run")).turn(body).ok().says("Repairs", "hosted_tools=1")
		equal(t, "tools", sentAt(provider, "tools.#.type"), `["function"]`)

		start(t, provider, local, requiringTools("web_search")).turn(body).refused(http.StatusBadRequest, "missing_required_tools")
		equal(t, "sends", len(provider.requests()), 1)

		start(t, provider, requiringTools("web_search")).turn(body).ok()
		equal(t, "the request on generic", provider.last().body, body)
	})
}

func TestAnAgentMessageThatOpenAIEncryptedIsRefused(t *testing.T) {
	t.Parallel()
	fromAgent := func(text string) string {
		content := []fields{{"type": "encrypted_content", "encrypted_content": text}}
		return request(nil, simulator.User("GOAL"), item{"type": "agent_message", "author": "scout", "recipient": "root", "content": content})
	}
	provider := play(accept())
	r := start(t, provider, profile("llamacpp"))
	r.turn(fromAgent("gAAAAsealed")).refused(http.StatusBadRequest, "unsupported_item_type")
	equal(t, "sends", len(provider.requests()), 0)

	r.turn(fromAgent("FOUND")).ok().says("Repairs", "agent_message=1")
	contains(t, "message", sentAt(provider, "input.1"), `"user"`, "scout", "FOUND")

	start(t, provider, profile("openai")).turn(fromAgent("gAAAAsealed")).ok().says("Repairs", "")
}

func TestAnImageInAToolsOutputDoesNotEndTheConversation(t *testing.T) {
	t.Parallel()
	const pixel = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
	seen := []fields{{"type": "input_text", "text": "CAPTION"}, {"type": "input_image", "image_url": pixel}}
	body := request(nil, simulator.User("GOAL"), simulator.Call("call_1", "view_image", "{}"),
		item{"type": "function_call_output", "call_id": "call_1", "output": seen})
	blind := answer(http.StatusInternalServerError, `{"error":{"code":500,"type":"server_error","message":"image input is not supported - hint: provide the mmproj"}}`)
	provider := play(accept(), blind, accept())
	r := start(t, provider, profile("llamacpp"))

	r.turn(body).ok()
	lacks(t, "output", sentAt(provider, "input.2"), pixel)
	contains(t, "message after the output", sentAt(provider, "input.3"), `"user"`, pixel)

	for _, sends := range []int{3, 4} {
		got := r.turn(body).ok()
		equal(t, "sends", len(provider.requests()), sends)
		contains(t, "repairs", got.Header.Get("X-Turnmend-Repairs"), "no_images=1")
		lacks(t, "request", provider.last().body, pixel)
		contains(t, "output", sentAt(provider, "input.2"), "CAPTION", "turnmend")
	}
}
