package proxy_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"

	"github.com/openai/openai-go/v3"
	sdkoption "github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	sdk "github.com/openai/openai-go/v3/responses"

	"github.com/turnmend/turnmend/internal/simulator"
)

func (r *rig) official() *sdk.ResponseService {
	service := sdk.NewResponseService(
		sdkoption.WithBaseURL("http://"+r.addr+"/v1/"), sdkoption.WithAPIKey("sk-test"), sdkoption.WithHTTPClient(r.client), sdkoption.WithMaxRetries(0))
	return &service
}

func (r *rig) officialTurn(history sdk.ResponseInputParam, streaming bool) (*sdk.Response, error) {
	params := sdk.ResponseNewParams{
		Model: "gpt-sim", Store: openai.Bool(false), Input: sdk.ResponseNewParamsInputUnion{OfInputItemList: history},
		Tools: []sdk.ToolUnionParam{param.Override[sdk.ToolUnionParam](tools[0].JSON())},
	}
	if !streaming {
		return r.official().New(r.t.Context(), params)
	}
	stream := r.official().NewStreaming(r.t.Context(), params)
	defer stream.Close()
	var final sdk.Response
	for stream.Next() {
		final = stream.Current().Response
	}
	return &final, stream.Err()
}

func verbatim(raw json.RawMessage) sdk.ResponseInputItemUnionParam {
	return param.Override[sdk.ResponseInputItemUnionParam](raw)
}

func TestOfficialClientRunsAToolLoop(t *testing.T) {
	each(t, map[string]bool{"JSON": false, "streaming": true}, func(t *testing.T, streaming bool) {
		provider := simulate(simulator.Options{})
		r := start(t, provider, profile("openai"))
		var history sdk.ResponseInputParam
		for _, result := range []string{"first", "second", "third"} {
			history = append(history, verbatim(simulator.User("Run it.").JSON()))
			for _, want := range []string{"", "Done. The tool said: " + result} {
				response, err := r.officialTurn(history, streaming)
				if err != nil {
					t.Fatal(err)
				}
				equal(t, "text", response.OutputText(), want)
				for _, made := range response.Output {
					if history = append(history, verbatim([]byte(made.RawJSON()))); made.Type == "function_call" {
						history = append(history, verbatim(simulator.Output(made.CallID, result).JSON()))
					}
				}
			}
		}
		equal(t, "sends", len(provider.Requests()), 6)
		equal(t, "repairs", r.metric("repairs_total"), 0)
		equal(t, "credential", last(provider.Requests()).Header.Get("Authorization"), "Bearer sk-test")
	})
}

func TestOfficialClientSeesFailures(t *testing.T) {
	t.Parallel()
	history := sdk.ResponseInputParam{verbatim(simulator.User("Run it.").JSON())}
	r := start(t, play(emit(created, delta), abort))
	if _, err := r.officialTurn(history, true); err == nil {
		t.Error("a cut stream raised no error")
	}
	_, err := r.officialTurn(history, false)
	if failure, ok := errors.AsType[*openai.Error](err); !ok || failure.StatusCode != http.StatusBadGateway || failure.Code != "upstream_dropped" {
		t.Errorf("a dropped call raised %v", err)
	}
}
