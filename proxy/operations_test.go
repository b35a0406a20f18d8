package proxy_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/proxy"
)

// An objection is one thing that a provider will not take.
type objection struct {
	to      func(body string) bool
	status  int // 400 if zero
	param   string
	message string
}

func (o objection) body() string {
	return string(fields{"error": fields{"type": "invalid_request_error", "param": o.param, "message": o.message}}.JSON())
}

// provider returns an upstream that accepts every other request.
func (o objection) provider() *script {
	return play(func(w http.ResponseWriter, r *http.Request) {
		if o.to(string(must(io.ReadAll(r.Body)))) {
			answer(cmp.Or(o.status, http.StatusBadRequest), o.body())(w, r)
			return
		}
		accept()(w, r)
	})
}

func having(path string) func(string) bool {
	return func(body string) bool { return gjson.Get(body, path).Exists() }
}

func missing(path string) func(string) bool {
	return func(body string) bool { return !gjson.Get(body, path).Exists() }
}

func holding(text string) func(string) bool {
	return func(body string) bool { return strings.Contains(body, text) }
}

// A change is the JSON that a healed request has at a path. With none, the key is gone.
type change struct{ path, json string }

func changed(body string, changes ...change) string {
	for _, c := range changes {
		if c.json == "" {
			body = must(sjson.Delete(body, c.path))
		} else {
			body = must(sjson.SetRaw(body, c.path, c.json))
		}
	}
	return body
}

// sameJSON ignores the order of keys.
func sameJSON(t *testing.T, what, got, want string) {
	t.Helper()
	sorted := func(text string) string { return string(must(simulator.ParseItem([]byte(text))).JSON()) }
	equal(t, what, sorted(got), sorted(want))
}

func toolWith(property fields) fields {
	parameters := fields{"type": "object", "properties": fields{"where": property}, "required": []string{"where"}}
	return fields{"tools": []fields{{"type": "function", "name": "find", "strict": false, "parameters": parameters}}}
}

func TestEachOperationChangesOnlyWhatWasRejected(t *testing.T) {
	type healing struct {
		top       fields
		items     []item // after the first message, so the first is input[1]
		objection objection
		changes   []change
	}
	const where = "tools.0.parameters.properties.where"
	call := simulator.Call("call_1", "run", "{}")
	output := simulator.Output("call_1", "done")
	each(t, map[string]healing{
		"loosen a pattern": {
			top: toolWith(fields{"type": "string", "description": "A path.", "pattern": "^(?!tmp).+$"}),
			objection: objection{
				to: having(where + ".pattern"), param: "tools[0].parameters",
				message: "Invalid schema for function 'find': lookahead is not supported in 'pattern'.",
			},
			changes: []change{{where + ".pattern", ""}, {where + ".description", `"A path. (pattern: ^(?!tmp).+$)"`}},
		},
		"loosen a format": {
			top: toolWith(fields{"type": "string", "format": "uri"}),
			objection: objection{
				to: having(where + ".format"), param: "tools[0].parameters",
				message: "Invalid schema for function 'find': 'uri' is not a valid format.",
			},
			changes: []change{{where + ".format", ""}, {where + ".description", `"(format: uri)"`}},
		},
		"loosen an array with no items": {
			top: toolWith(fields{"type": "array"}),
			objection: objection{
				to: missing(where + ".items"), param: "tools[0].parameters",
				message: "The schema of function 'find' is invalid: an array schema is missing items.",
			},
			changes: []change{{where + ".items", "{}"}},
		},
		"clamp an effort": {
			top: fields{"reasoning": fields{"effort": "xhigh", "summary": "auto"}},
			objection: objection{
				to:      holding("xhigh"),
				message: "This model has no reasoning effort 'xhigh'. It must be one of 'low', 'medium', 'high'.",
			},
			changes: []change{{"reasoning.effort", `"high"`}},
		},
		"clamp a number down": {
			top:       fields{"max_output_tokens": 90000},
			objection: objection{to: holding("90000"), message: "max_output_tokens must be at most 8192, but 90000 was given."},
			changes:   []change{{"max_output_tokens", "8192"}},
		},
		"clamp a number up": {
			top: fields{"max_output_tokens": 1},
			objection: objection{
				to:    func(body string) bool { return gjson.Get(body, "max_output_tokens").Int() < 16 },
				param: "max_output_tokens", message: "The value is too small: it must be >= 16.",
			},
			changes: []change{{"max_output_tokens", "16"}},
		},
		"drop a null parameter": {
			top:       fields{"instructions": nil},
			objection: objection{to: having("instructions"), message: "instructions: expected string, received null"},
			changes:   []change{{"instructions", ""}},
		},
		"drop a null field": {
			items:     []item{call.With("namespace", nil), output},
			objection: objection{to: having("input.1.namespace"), param: "input[1].namespace", message: "Expected a string here, but got null."},
			changes:   []change{{"input.1.namespace", ""}},
		},
		"drop a default": {
			top:       fields{"service_tier": "auto"},
			objection: objection{to: having("service_tier"), message: "This deployment does not support `service_tier`."},
			changes:   []change{{"service_tier", ""}},
		},
		"drop one include": {
			top: fields{"include": []string{"message.output_text.logprobs", "reasoning.encrypted_content"}},
			objection: objection{
				to: holding("logprobs"), param: "include",
				message: "'message.output_text.logprobs' is not supported by this model.",
			},
			changes: []change{{"include", `["reasoning.encrypted_content"]`}},
		},
		"drop an option of a tool": {
			top: fields{"tools": []fields{{"type": "web_search", "search_context_size": "low"}}},
			objection: objection{
				to: holding("search_context_size"), status: http.StatusUnprocessableEntity,
				message: "tools.0.search_context_size: Extra inputs are not permitted",
			},
			changes: []change{{"tools.0.search_context_size", ""}},
		},
		"fill a status": {
			items:     []item{call.Without("status"), output},
			objection: objection{to: missing("input.1.status"), message: "input[1].status is a required field."},
			changes:   []change{{"input.1.status", `"completed"`}},
		},
		"fill annotations": {
			items:     []item{{"type": "message", "role": "assistant", "content": []fields{{"type": "output_text", "text": "SAID"}}}},
			objection: objection{to: missing("input.1.content.0.annotations"), message: "input.1.content.0.annotations: Field required"},
			changes:   []change{{"input.1.content.0.annotations", "[]"}},
		},
		"convert parts to a string": {
			items: []item{call, output.With("output", []fields{{"type": "input_text", "text": "done"}})},
			objection: objection{
				to: having("input.2.output.0"), param: "input[2].output",
				message: "Wrong type: expected a string, but got an array.",
			},
			changes: []change{{"input.2.output", `"done"`}},
		},
		"convert a role": {
			items:     []item{simulator.Message("developer", "RULES")},
			objection: objection{to: holding("developer"), param: "input[1].role", message: "The role 'developer' is not supported."},
			changes:   []change{{"input.1.role", `"system"`}},
		},
	}, func(t *testing.T, c healing) {
		provider := c.objection.provider()
		r := start(t, provider)
		history := slices.Concat([]item{simulator.User("GOAL")}, c.items, []item{simulator.User("Go on.")})
		for _, turn := range []struct {
			body    string
			outcome string
			sends   int
		}{
			{request(c.top, history...), "healed", 2},
			{request(c.top, continued(history, "And?")...), "ok", 3},
		} {
			got := r.turn(turn.body).ok()
			equal(t, "outcome", r.logOf(got).Get("outcome").Str, turn.outcome)
			equal(t, "sends so far", len(provider.requests()), turn.sends)
			sameJSON(t, "accepted request", provider.last().body, changed(turn.body, c.changes...))
		}
	})
}

func TestOldestImagesMakeRoomForTheNewest(t *testing.T) {
	t.Parallel()
	provider := objection{
		to:      func(body string) bool { return strings.Count(body, `"input_image"`) > 4 },
		message: "Too many images: a request may hold at most 4 images.",
	}.provider()
	r := start(t, provider)
	album := func(size int) string {
		var items []item
		for at := range size {
			items = append(items, simulator.Say("Next."), item{"role": "user", "content": []fields{
				{"type": "input_text", "text": fmt.Sprint("CAPTION-", at)},
				{"type": "input_image", "image_url": fmt.Sprintf("https://pictures.invalid/%d.png", at)},
			}})
		}
		return request(nil, items...)
	}

	r.turn(album(6)).ok()
	contains(t, "request", provider.last().body, "CAPTION-0", "CAPTION-1", "[turnmend", "/2.png", "/3.png", "/4.png", "/5.png")
	r.turn(album(7)).ok().says("Healed", "")
	contains(t, "next request", provider.last().body, "CAPTION-2", "/3.png", "/4.png", "/5.png", "/6.png")
	equal(t, "sends", len(provider.requests()), 3)
}

func TestCallInAnExpiredContainerKeepsItsCodeAndResult(t *testing.T) {
	t.Parallel()
	provider := objection{to: holding(`"cntr_old"`), status: http.StatusNotFound, message: "Container 'cntr_old' has expired."}.provider()
	r := start(t, provider)
	ran := func(name string) item {
		return item{
			"type": "code_interpreter_call", "id": "ci_" + name, "container_id": "cntr_" + name, "status": "completed",
			"code": "CODE-" + name, "outputs": []fields{{"type": "logs", "logs": "RESULT-" + name}},
		}
	}
	top := fields{"tools": []fields{{"type": "code_interpreter", "container": fields{"type": "auto"}}}}
	history := continued([]item{simulator.User("GOAL"), ran("old")}, "Again.")

	r.turn(request(top, history...)).ok()
	contains(t, "call", gjson.Get(provider.last().body, `input.#(type=="function_call").arguments`).Str, "CODE-old")
	contains(t, "output", gjson.Get(provider.last().body, `input.#(type=="function_call_output").output`).Raw, "RESULT-old")
	r.turn(request(top, continued(append(history, ran("new")), "And?")...)).ok().says("Healed", "")
	contains(t, "next request", provider.last().body, "GOAL", "CODE-old", "RESULT-old", `"cntr_new"`, `"code_interpreter"`)
	equal(t, "sends", len(provider.requests()), 3)
}

var (
	withSearch = fields{"tools": []fields{simulator.Tool("run", "cmd"), {"type": "web_search"}}}
	noSearch   = objection{to: holding("web_search"), param: "tools[1].type", message: "The tool type 'web_search' is not supported with this model."}
)

// Each of these providers would accept the request without what it names.
func TestRejectionReachesTheClientIfHealingWouldChangeTheMeaning(t *testing.T) {
	type refusal struct {
		top       fields
		objection objection
	}
	schema := fields{"type": "object", "properties": fields{"code": fields{"type": "string", "pattern": "^(?!0)"}}}
	format := fields{"text": fields{"format": fields{"type": "json_schema", "name": "answer", "schema": schema}}}
	each(t, map[string]refusal{
		"a hosted tool": {withSearch, noSearch},
		"a function":    {withSearch, objection{to: holding(`"run"`), param: "tools[0]", message: "The tool 'run' is not supported."}},
		"a tool's restriction": {
			fields{"tools": []fields{{"type": "web_search", "filters": fields{"allowed_domains": []string{"docs.invalid"}}}}},
			objection{to: holding("filters"), param: "tools[0].filters", message: "Unknown parameter: 'tools[0].filters'."},
		},
		"an output format": {format, objection{to: having("text.format"), param: "text.format", message: "'json_schema' is not supported with this model."}},
		"a keyword of an output format": {format, objection{
			to: holding("pattern"), param: "text.format.schema",
			message: "Invalid schema for response_format 'answer': lookahead is not supported in 'pattern'.",
		}},
		"a user's long words": {nil, objection{
			to: holding(filler(2000)), param: "input[0].content[0].text",
			message: "String too long. Expected a string with maximum length 1500.",
		}},
		"a user's message": {nil, objection{to: holding("GOAL"), param: "input[0]", message: "This item is not supported."}},
		"a hint under a permission": {fields{"temperature": 0}, objection{
			to: having("temperature"), status: http.StatusForbidden, param: "temperature",
			message: "You do not have permission to set 'temperature'.",
		}},
	}, func(t *testing.T, c refusal) {
		provider := c.objection.provider()
		body := request(c.top, continued([]item{simulator.User("GOAL " + filler(2000))}, "And?")...)
		got := start(t, provider).turn(body).is(cmp.Or(c.objection.status, http.StatusBadRequest))
		equal(t, "error", got.body, c.objection.body())
		equal(t, "a reason is given", got.Header.Get("X-Turnmend-Rejection") != "", true)
		equal(t, "sends", len(provider.requests()), 1)
	})
}

func TestToolIsDroppedOnlyWhileTheOperatorListsIt(t *testing.T) {
	t.Parallel()
	provider := noSearch.provider()
	r := start(t, provider, upstream(func(u *proxy.Upstream) { u.DropTools = []string{"web_search"} }))
	body := request(withSearch, simulator.User("GOAL"))
	r.turn(body).ok()
	r.turn(body).ok().says("Healed", "")
	equal(t, "first send", provider.requests()[0].body, body)
	sameJSON(t, "accepted request", provider.last().body, changed(body, change{"tools.1", ""}))

	r.reload(func(u *proxy.Upstream) { u.DropTools = nil })
	r.turn(body).is(http.StatusBadRequest)
	equal(t, "request after the reload", provider.last().body, body)
}
