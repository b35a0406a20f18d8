package reply_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/turnmend/turnmend/internal/apierror"
)

const half = `{"cmd":"rm -r /tmp`

// unclosed returns the events of a call up to its last delta.
func unclosed(index int, id, arguments string) []string {
	return calling(index, id, "run", arguments)[:2]
}

func TestACutCallBreaksTheStream(t *testing.T) {
	for name, stream := range map[string]string{
		"llama-server":         llamaStream(half),
		"after a whole call":   llamaStream("{}", half),
		"with all its events":  numbered(calling(0, "1", "run", half), ending(call("1", "run", half))),
		"translated":           numbered(calling(0, "1", "exec", half), ending(call("1", "exec", half))),
		"empty final output":   numbered(calling(0, "1", "run", half), ending()),
		"only in final output": numbered(nil, ending(call("1", "run", half))),
		"only in deltas":       numbered(unclosed(0, "1", half), ending()),
		"deltas after a call":  numbered(slices.Concat(calling(0, "1", "run", "{}"), unclosed(1, "2", half)), ending(call("1", "run", "{}"))),
	} {
		t.Run(name, func(t *testing.T) {
			got := repair(t, stream+"data: [DONE]\n\n")
			equal(t, "code", apierror.Of(got.err).Code, "call_cut")
			equal(t, "counted", got.repairs["cut_call"], 1)
			equal(t, "ends in a failure", strings.HasSuffix(got.types(), " error failed"), true)
			for _, e := range got.events.Array() {
				if e.Get("type").Str != "response.function_call_arguments.delta" && strings.Contains(e.Raw, "rm -r") {
					t.Errorf("the half call was passed on: %s", e.Raw)
				}
			}
		})
	}
}

func TestACallThatWasNotCutPasses(t *testing.T) {
	for name, stream := range map[string]string{
		"no arguments":     llamaStream(""),
		"not JSON":         llamaStream(`{"cmd":ls}`),
		"overlapping call": llamaStream(half, "{}"),
		"later call": numbered(slices.Concat(calling(0, "1", "run", half), calling(1, "2", "run", "{}")),
			ending(call("1", "run", half), call("2", "run", "{}"))),
	} {
		t.Run(name, func(t *testing.T) {
			got := repair(t, stream)
			equal(t, "error", got.err, nil)
			followStrictly(t, got)
		})
	}
}

func TestDeltasAloneDoNotCondemnAWholeCall(t *testing.T) {
	const whole = half + `/x"}`
	for name, stream := range map[string]string{
		"whole deltas":          numbered(unclosed(0, "1", whole), ending()),
		"whole in final output": numbered(unclosed(0, "1", half), ending(call("1", "run", whole))),
		"whole when done":       numbered(append(unclosed(0, "1", half), done(0, call("1", "run", whole))), ending()),
		"the model went on":     numbered(slices.Concat(unclosed(0, "1", half), saying(1, "msg_1", "Hi.")), ending()),
	} {
		t.Run(name, func(t *testing.T) {
			got := repair(t, stream)
			equal(t, "error", got.err, nil)
			equal(t, "ends well", strings.HasSuffix(got.types(), " completed"), true)
		})
	}
}

func TestAProvidersOwnIncompletePasses(t *testing.T) {
	stream := numbered(calling(0, "1", "run", half), on("incomplete", `"response":`+response("incomplete", call("1", "run", half))))
	got := repair(t, stream)
	equal(t, "error", got.err, nil)
	equal(t, "stream", got.text, stream)

	got = repair(t, strings.ReplaceAll(stream, `"status":"completed",`, ""))
	equal(t, "a status that we fill in", got.first("output_item.done", "item.status"), `"incomplete"`)
}

func TestACutCallLeavesAJSONReply(t *testing.T) {
	edited, repairs := repairBody(t, response("completed", call("1", "run", "{}"), call("2", "exec", half)))
	equal(t, "reply", gjson.Get(edited, "[status,incomplete_details.reason,output.#.id]").Raw, `["incomplete","max_output_tokens",["fc_1"]]`)
	equal(t, "repairs", repairs.String(), "cut_call=1")

	for _, body := range []string{response("incomplete", call("1", "run", half)), response("completed", call("1", "run", half), call("2", "run", "{}"))} {
		edited, _ = repairBody(t, body)
		equal(t, "reply", edited, body)
	}
}
