//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/turnmend/turnmend/internal/simulator"
)

// sdkTurn streams one turn with the official client, and checks that the deltas
// add up to the items.
func sdkTurn(t *testing.T, origin string, body []byte) (output []simulator.Item) {
	t.Helper()
	client := openai.NewClient(option.WithBaseURL(origin+"/v1"), option.WithAPIKey("test"), option.WithMaxRetries(0))
	stream := client.Responses.NewStreaming(t.Context(), responses.ResponseNewParams{}, option.WithRequestBody("application/json", body))
	defer stream.Close()
	var last responses.ResponseStreamEventUnion
	spelled := map[string]string{}
	for n := int64(0); stream.Next(); n++ {
		last = stream.Current()
		if last.SequenceNumber != n {
			t.Fatalf("event %d has the number %d", n, last.SequenceNumber)
		}
		spelled[last.ItemID] += last.Delta
		if last.Type == "response.output_item.done" {
			item, _ := simulator.ParseItem([]byte(last.Item.RawJSON()))
			if want := item.Without("name").Text(); spelled[item.ID()] != want || int(last.OutputIndex) != len(output) {
				t.Errorf("item %d: deltas spell %q, want %q", last.OutputIndex, spelled[item.ID()], want)
			}
			output = append(output, item)
		}
	}
	if u := last.Response.Usage; stream.Err() != nil || last.Type != "response.completed" || u.TotalTokens <= u.InputTokens {
		t.Fatalf("ended with %s, %v", last.RawJSON(), stream.Err())
	}
	return output
}

func TestEveryDialectTakesBackItsOwnReplies(t *testing.T) {
	for _, name := range simulator.Dialects() {
		t.Run(name, func(t *testing.T) {
			origin := listen(t, simulator.New(simulator.Options{Dialect: name}))
			fields := simulator.Object{"tools": []simulator.Object{simulator.Tool("run", "cmd")}, "stream": true, "instructions": "Be brief."}
			if name == "codex" {
				fields["store"] = false
			}
			history := []simulator.Item{simulator.User("Go")}
			history = append(history, sdkTurn(t, origin, simulator.Body(fields, history...))...)
			call := history[len(history)-1]
			if call.Str("arguments") != `{"cmd":"pwd"}` {
				t.Fatalf("got %s", call.JSON())
			}
			history = append(history, simulator.Output(call.Str("call_id"), "/srv/世界"))
			history = append(history, sdkTurn(t, origin, simulator.Body(fields, history...))...)
			if answer := history[len(history)-1].Text(); !strings.Contains(answer, "/srv/世界") {
				t.Errorf("answered %q", answer)
			}
			sdkTurn(t, origin, simulator.Body(fields, append(history, simulator.User("Again"))...))
		})
	}
}
