package reply_test

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestCallsComeBackInTheClientsForm(t *testing.T) {
	for name, c := range map[string]struct{ arguments, between, path, want string }{
		"exec": {
			`{"input":"a\nb"}`, "custom_tool_call_input.delta custom_tool_call_input.done ",
			"[type,id,call_id,name,input]", `["custom_tool_call","ctc_1","call_1","exec","a\nb"]`,
		},
		"files__read": {
			`{}`, "function_call_arguments.delta function_call_arguments.done ",
			"[type,id,name,namespace]", `["function_call","fc_1","read","files"]`,
		},
		"shell": {`{"commands":["ls"]}`, "", "[type,id,action]", `["shell_call","sh_1",{"commands":["ls"]}]`},
	} {
		t.Run(name, func(t *testing.T) {
			got := repair(t, numbered(calling(0, "1", name, c.arguments), ending(call("1", name, c.arguments))))
			followStrictly(t, got)
			equal(t, "events", got.types(), "created output_item.added "+c.between+"output_item.done completed")
			equal(t, "announced", got.first("output_item.added", "item.type"), gjson.Get(c.want, "0").Raw)
			equal(t, "done", got.first("output_item.done", "item."+c.path), c.want)
			equal(t, "final", got.first("completed", "response.output.0."+c.path), c.want)
			equal(t, "counted", got.repairs["tool_call"], 1)

			body, repairs := repairBody(t, response("completed", call("1", name, c.arguments)))
			equal(t, "JSON", gjson.Get(body, "output.0."+c.path).Raw, c.want)
			equal(t, "JSON's repairs", repairs.String(), "tool_call=1")
		})
	}
}

func TestArgumentEventsAreInTheClientsFormToo(t *testing.T) {
	got := repair(t, numbered(calling(0, "1", "exec", `{"input":"1+1"}`), ending()))
	equal(t, "delta", got.first("custom_tool_call_input.delta", "delta"), `"1+1"`)
	equal(t, "input", got.first("custom_tool_call_input.done", "input"), `"1+1"`)

	got = repair(t, numbered(calling(0, "1", "files__read", "{}"), ending()))
	equal(t, "name", got.first("function_call_arguments.done", "name"), `"read"`)
}

func TestABadCallKeepsTheKindThatWasAnnounced(t *testing.T) {
	const misnamed = `{"cmd":"ls"}`
	got := repair(t, numbered(calling(0, "1", "shell", misnamed), ending(call("1", "shell", misnamed))))
	followStrictly(t, got)
	equal(t, "announced", got.first("output_item.added", "item.[type,action]"), `["shell_call",{"commands":[]}]`)
	equal(t, "done", got.first("output_item.done", "item.[type,status]"), `["shell_call","incomplete"]`)
	equal(t, "final", got.first("completed", "response.output.0"), got.first("output_item.done", "item"))
	equal(t, "counted", got.repairs["bad_call"], 1)
}

func TestIntegersAreMendedWhereverArgumentsAreWhole(t *testing.T) {
	const given, want = `{"n":2.0}`, `"{\"n\":2}"`
	got := repair(t, numbered(calling(0, "1", "run", given), ending(call("1", "run", given))))
	equal(t, "arguments", got.first("function_call_arguments.done", "arguments"), want)
	equal(t, "item", got.first("output_item.done", "item.arguments"), want)
	equal(t, "final", got.first("completed", "response.output.0.arguments"), want)
	equal(t, "repairs", got.repairs.String(), "integer_argument=1")
}
