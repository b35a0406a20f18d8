//go:build linux

package main

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const streamedQuestion = `"stream":true,"input":"Go on."`

// messageEvents streams a message of so many words.
func messageEvents(id string, words int) string {
	return event("output_item.added", `"item":{"type":"message","id":"`+id+`","role":"assistant","content":[]}`) +
		strings.Repeat(event("output_text.delta", `"item_id":"`+id+`","delta":" word"`), words) +
		event("output_item.done", `"item":`+message(id, strings.Repeat(" word", words)))
}

func manyDeltas(r *rig, deltas int) error {
	r.provide(func(string) (int, string) {
		return http.StatusOK, r.stream(messageEvents("msg_1", deltas), message("msg_1", strings.Repeat(" word", deltas)))
	})
	reply, err := r.turn(streamedQuestion)
	if err != nil {
		return err
	}
	return errors.Join(
		expectCount(reply, `"delta":" word"`, deltas),
		expectCount(reply, `"sequence_number":`, strings.Count(reply, "data: ")),
		expectCount(finalResponse(reply).Raw, " word", deltas))
}

// manyItems leaves the final output empty, so that it must be rebuilt.
func manyItems(r *rig, items int) error {
	var events strings.Builder
	for at := range items {
		events.WriteString(messageEvents(fmt.Sprintf("msg_%d_%d", r.round, at), 3))
	}
	r.provide(func(string) (int, string) { return http.StatusOK, r.stream(events.String(), "") })
	reply, err := r.turn(streamedQuestion)
	if err != nil {
		return err
	}
	return errors.Join(
		expectCount(reply, "event: response.content_part.added", items),
		expectCount(finalResponse(reply).Raw, " word word word", items))
}

func largeReply(r *rig, items int) error {
	output := numbered(items, message(fmt.Sprintf("msg_%d_#", r.round), kilobyte))
	r.provide(func(string) (int, string) { return http.StatusOK, r.response(output) })
	reply, err := r.turn(`"input":"Go on."`)
	if err != nil {
		return err
	}
	return errors.Join(expectCount(reply, kilobyte, items), expectCount(reply, `"annotations":[]`, items))
}

// manyTools offers half of its tools in namespaces, and half as custom tools.
func manyTools(r *rig, tools int) error {
	const (
		offers = `{"type":"namespace","name":"space#","description":"Files.","tools":[{"type":"function","name":"read",` +
			`"parameters":{"type":"object","properties":{"path":{"type":"string"}}}}]},{"type":"custom","name":"edit#","description":"Edits."}`
		calls = `{"type":"function_call","call_id":"read_@#","namespace":"space#","name":"read","arguments":"{}"},` +
			`{"type":"function_call_output","call_id":"read_@#","output":"text"},` +
			`{"type":"custom_tool_call","call_id":"edit_@#","name":"edit#","input":"a patch"},` +
			`{"type":"custom_tool_call_output","call_id":"edit_@#","output":"done"}`
	)
	pairs := tools / 2
	r.provide(func(request string) (int, string) {
		err := errors.Join(expectCount(request, `"type":"function"`, 2*pairs), expectCount(request, `"type":"function_call"`, 4*pairs), expectCount(request, `__read"`, 3*pairs))
		if err != nil {
			return wrongRequest(err)
		}
		return http.StatusOK, r.response(`{"type":"function_call","call_id":"new","name":"space0__read","arguments":"{}"}`)
	})
	twice := strings.ReplaceAll(calls, "@", "a") + "," + strings.ReplaceAll(calls, "@", "b")
	reply, err := r.turn(`"tools":[` + numbered(pairs, offers) + `],"input":[` + userMessage("Edit.") + "," + numbered(pairs, twice) + "]")
	if err != nil {
		return err
	}
	return expectCount(gjson.Get(reply, "output").Raw, `"namespace":"space0"`, 1)
}

// hugeCustomCall has one such call in the history, and streams another back in deltas of 100 bytes.
func hugeCustomCall(r *rig, kilobytes int) error {
	line := `+ print("a line")` + kilobyte[:82] + "\n"
	input := strings.Repeat(line, 10*kilobytes)
	call := func(arguments string) string {
		return `{"type":"function_call","id":"fc_new","call_id":"new","name":"edit","arguments":` + strconv.Quote(arguments) + "}"
	}
	delta := func(text string) string {
		return event("function_call_arguments.delta", `"item_id":"fc_new","delta":`+strconv.Quote(text))
	}
	whole := call(`{"input":` + strconv.Quote(input) + "}")
	deltas := delta(`{"input":"`) + strings.Repeat(delta(strings.Trim(strconv.Quote(line), `"`)), 10*kilobytes) + delta(`"}`)
	r.provide(func(request string) (int, string) {
		if gjson.Get(gjson.Get(request, "input.1.arguments").Str, "input").Str != input {
			return wrongRequest(errors.New("the past call lost its input"))
		}
		return http.StatusOK, r.stream(event("output_item.added", `"item":`+call(""))+deltas+event("output_item.done", `"item":`+whole), whole)
	})
	reply, err := r.turn(`"stream":true,"tools":[{"type":"custom","name":"edit"}],"input":[` + userMessage("Edit.") +
		`,{"type":"custom_tool_call","call_id":"old","name":"edit","input":` + strconv.Quote(input) +
		`},{"type":"custom_tool_call_output","call_id":"old","output":"done"}]`)
	if err != nil {
		return err
	}
	if finalResponse(reply).Get("output.0.input").Str != input {
		return errors.New("the new call lost its input")
	}
	return nil
}
