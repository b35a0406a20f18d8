package simulator

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// eventNames returns a stream's event types, with repeats folded.
func eventNames(t *testing.T, stream string) string {
	var names []string
	for line := range strings.Lines(stream) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			var event struct{ Type string }
			if err := json.Unmarshal([]byte(data), &event); err != nil {
				t.Fatal(err)
			}
			names = append(names, strings.TrimPrefix(event.Type, "response."))
		}
	}
	return strings.Join(slices.Compact(names), " ")
}

func TestEventSequences(t *testing.T) {
	const opening = "created in_progress output_item.added "
	call := []Item{Call("", "run", `{"cmd":"ls"}`)}
	thought := Reasoning("", "").With("summary", []Object{{"type": "summary_text", "text": "Hm."}})
	for name, c := range map[string]struct {
		reply Reply
		want  string
	}{
		"incomplete text": {Reply{Output: []Item{Say("Hello")}, Incomplete: true},
			opening + "content_part.added output_text.delta output_text.done content_part.done output_item.done incomplete"},
		"custom call": {Reply{Output: []Item{CustomCall("", "edit", "patch")}},
			opening + "custom_tool_call_input.delta custom_tool_call_input.done output_item.done completed"},
		"reasoning": {Reply{Output: []Item{thought}}, opening + "reasoning_summary_part.added reasoning_summary_text.delta " +
			"reasoning_summary_text.done reasoning_summary_part.done output_item.done completed"},
		"cut in arguments": {Reply{Output: call, CutInArguments: true}, opening + "function_call_arguments.delta"},
		"aborted":          {Reply{Output: call, CutAfter: 2, Abort: true, Pace: 1}, "created in_progress"},
	} {
		s := serve(t, Options{Model: func(context.Context, Request) Reply { return c.reply }})
		_, stream, err := s.try("/responses", Body(Object{"stream": true}, User("Go")))
		if got := eventNames(t, stream); got != c.want || (err != nil) != c.reply.Abort {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestErrorsOfAStreamedRequest(t *testing.T) {
	s := serve(t, Options{RejectInStream: true})
	status, stream := s.post("/responses", Body(Object{"stream": true}, Output("c", "ok")))
	if status != http.StatusOK || eventNames(t, stream) != "created in_progress error failed" || !s.lastRequest().Rejected {
		t.Errorf("got %d %s", status, stream)
	}
	s.SetModel(func(context.Context, Request) Reply {
		return Reply{Error: &Rejection{Status: http.StatusTooManyRequests, Message: "Slow down"}}
	})
	s.reject("Slow down", Object{"stream": true}, User("Go"))
}
