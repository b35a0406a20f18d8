package simulator

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

// sdkTurn streams one turn with the official client, and checks that the deltas
// add up to the items.
func (s server) sdkTurn(body []byte) (output []Item) {
	s.t.Helper()
	client := openai.NewClient(option.WithBaseURL(s.url), option.WithAPIKey("test"), option.WithMaxRetries(0))
	stream := client.Responses.NewStreaming(s.t.Context(), responses.ResponseNewParams{}, option.WithRequestBody("application/json", body))
	defer stream.Close()
	var last responses.ResponseStreamEventUnion
	spelled := map[string]string{}
	for n := int64(0); stream.Next(); n++ {
		last = stream.Current()
		if last.SequenceNumber != n {
			s.t.Fatalf("event %d has the number %d", n, last.SequenceNumber)
		}
		spelled[last.ItemID] += last.Delta
		if last.Type == "response.output_item.done" {
			item, _ := ParseItem([]byte(last.Item.RawJSON()))
			if want := item.Without("name").Text(); spelled[item.ID()] != want || int(last.OutputIndex) != len(output) {
				s.t.Errorf("item %d: deltas spell %q, want %q", last.OutputIndex, spelled[item.ID()], want)
			}
			output = append(output, item)
		}
	}
	if u := last.Response.Usage; stream.Err() != nil || last.Type != "response.completed" || u.TotalTokens <= u.InputTokens {
		s.t.Fatalf("ended with %s, %v", last.RawJSON(), stream.Err())
	}
	return output
}

func TestEveryDialectTakesBackItsOwnReplies(t *testing.T) {
	for _, name := range Dialects() {
		t.Run(name, func(t *testing.T) {
			s, fields := serve(t, Options{Dialect: name}), withTool().With("stream", true).With("instructions", "Be brief.")
			if name == "codex" {
				fields["store"] = false
			}
			history := []Item{User("Go")}
			history = append(history, s.sdkTurn(Body(fields, history...))...)
			call := history[len(history)-1]
			if call.Str("arguments") != `{"cmd":"pwd"}` {
				t.Fatalf("got %s", call.JSON())
			}
			history = append(history, Output(call.Str("call_id"), "/srv/世界"))
			history = append(history, s.sdkTurn(Body(fields, history...))...)
			if answer := history[len(history)-1].Text(); !strings.Contains(answer, "/srv/世界") {
				t.Errorf("answered %q", answer)
			}
			s.sdkTurn(Body(fields, append(history, User("Again"))...))
		})
	}
}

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
