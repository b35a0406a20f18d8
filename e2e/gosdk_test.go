//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/turnmend/turnmend/internal/simulator"
)

// officialTurn sends a history with openai-go, and returns the final response.
func (p turnmend) officialTurn(t *testing.T, history responses.ResponseInputParam, streaming bool) (*responses.Response, error) {
	service := responses.NewResponseService(option.WithBaseURL(p.url+"/v1/"), option.WithAPIKey(apiKey), option.WithMaxRetries(0))
	params := responses.ResponseNewParams{
		Model: "gpt-sim", Store: openai.Bool(false), Input: responses.ResponseNewParamsInputUnion{OfInputItemList: history},
		Tools: []responses.ToolUnionParam{param.Override[responses.ToolUnionParam](simulator.Tool("run", "cmd").JSON())},
	}
	if !streaming {
		return service.New(t.Context(), params)
	}
	stream := service.NewStreaming(t.Context(), params)
	defer stream.Close()
	var final responses.Response
	for stream.Next() {
		final = stream.Current().Response
	}
	return &final, stream.Err()
}

func verbatim(raw json.RawMessage) responses.ResponseInputItemUnionParam {
	return param.Override[responses.ResponseInputItemUnionParam](raw)
}

func TestOfficialClientRunsAToolLoop(t *testing.T) {
	t.Parallel()
	t.Run("JSON", func(t *testing.T) { runOfficialLoop(t, false) })
	t.Run("streaming", func(t *testing.T) { runOfficialLoop(t, true) })
}

func runOfficialLoop(t *testing.T, streaming bool) {
	provider := simulator.New(simulator.Options{Keep: true})
	p := startProxy(t, listen(t, provider), "--profile", "openai")
	var history responses.ResponseInputParam
	for _, result := range []string{"first", "second", "third"} {
		history = append(history, verbatim(simulator.User("Run it.").JSON()))
		for _, want := range []string{"", "Done. The tool said: " + result} {
			response, err := p.officialTurn(t, history, streaming)
			if err != nil {
				t.Fatal(err)
			}
			if got := response.OutputText(); got != want {
				t.Errorf("the text is %q, want %q", got, want)
			}
			for _, made := range response.Output {
				history = append(history, verbatim([]byte(made.RawJSON())))
				if made.Type == "function_call" {
					history = append(history, verbatim(simulator.Output(made.CallID, result).JSON()))
				}
			}
		}
	}
	sent := provider.Requests()
	if len(sent) != 6 {
		t.Fatalf("the provider got %d requests, want 6", len(sent))
	}
	if got := sent[5].Header.Get("Authorization"); got != "Bearer "+apiKey {
		t.Errorf("the provider got the credential %q", got)
	}
	p.want(t, 0, "repairs_total")
}

const streamCutInACall = `event: response.created
data: {"type":"response.created","response":{"id":"resp_1","status":"in_progress","output":[]}}

event: response.function_call_arguments.delta
data: {"type":"response.function_call_arguments.delta","item_id":"fc_1","output_index":0,"delta":"{"}

`

func TestOfficialClientSeesFailures(t *testing.T) {
	t.Parallel()
	history := responses.ResponseInputParam{verbatim(simulator.User("Run it.").JSON())}

	cutting := startProxy(t, listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, streamCutInACall)
	})))
	if _, err := cutting.officialTurn(t, history, true); err == nil {
		t.Error("a cut stream raised no error")
	}

	dropping := startProxy(t, listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })))
	_, err := dropping.officialTurn(t, history, false)
	failure, ok := errors.AsType[*openai.Error](err)
	if !ok || failure.StatusCode != http.StatusBadGateway || failure.Code != "upstream_dropped" {
		t.Errorf("a dropped call raised %v", err)
	}
}
