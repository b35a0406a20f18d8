//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/testenv"
)

// LiteLLM passes a turn for an openai/ model on as it is, and turns one for a custom_openai/ model into Chat Completions.
const liteLLMConfig = `
model_list:
  - {model_name: passed, litellm_params: {model: openai/local, api_base: %[1]s/v1, api_key: none}, model_info: {max_input_tokens: %[2]d}}
  - {model_name: bridged, litellm_params: {model: custom_openai/local, api_base: %[1]s/v1, api_key: none}, model_info: {max_input_tokens: %[2]d}}
  - {model_name: %[3]s, litellm_params: {model: openai/local, api_base: %[4]s/v1, api_key: none}}
general_settings: {custom_auth: keys.check}
litellm_settings: {telemetry: false}
`

// liteLLMKeys stands for the database in which LiteLLM would keep its keys.
const liteLLMKeys = `
from fastapi import HTTPException
from litellm.proxy._types import UserAPIKeyAuth

async def check(request, api_key):
    if api_key not in ("sk-e2e", "sk-one", "sk-two"):
        raise HTTPException(401, "unknown key")
    return UserAPIKeyAuth(api_key=api_key, user_id=api_key)
`

func startLiteLLM(t *testing.T, config string) *server {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "config.yaml"), config)
	write(t, filepath.Join(dir, "keys.py"), liteLLMKeys)
	address := freeAddress()
	host, port, _ := net.SplitHostPort(address)
	env := []string{"LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_TELEMETRY=False", "LITELLM_MASTER_KEY=sk-master-of-the-e2e-suite"}
	s := serve(t, "http://"+address+"/health/liveliness", env, testenv.Program(t, "litellm"),
		"--config", filepath.Join(dir, "config.yaml"), "--host", host, "--port", port)
	s.origin = "http://" + address
	return s
}

// A liteLLMTenant has its key only in LiteLLM's own header.
type liteLLMTenant struct {
	turnmend
	gateway, model, key string
}

func (c liteLLMTenant) ask(t *testing.T, fields simulator.Object, items ...simulator.Item) result {
	t.Helper()
	header := http.Header{"Authorization": {"Bearer shared-by-all"}, "X-Litellm-Api-Key": {"Bearer " + c.key}}
	return postAs(t, header, c.url+"/v1/responses", simulator.Body(fields.With("model", c.model), items...))
}

// One LiteLLM serves every case, since it is slow to start. Each proxy has no flag but --upstream.
func TestLiteLLM(t *testing.T) {
	needFull(t)
	t.Parallel()
	loop := sdkLoop(pythonSDK("pydantic-ai-chained"))
	parrot, scripted := startLlama(t, parrotModel()), startLlama(t, loop.model.gguf())
	gateway := startLiteLLM(t, fmt.Sprintf(liteLLMConfig, parrot.origin, llamaWindow, sdkModel, scripted.origin))
	for _, model := range []string{"passed", "bridged"} {
		for name, test := range map[string]func(*testing.T, liteLLMTenant){
			"window":         windowIsFound,
			"chain":          chainHolds(false),
			"streamed chain": chainHolds(true),
		} {
			gateway.run(t, model+"/"+name, func(t *testing.T) {
				test(t, liteLLMTenant{startProxy(t, gateway.origin+"/v1"), gateway.origin, model, "sk-one"})
			})
		}
	}
	for _, l := range []toolLoop{loop, sdkLoop(nodeSDK("vercel", "default"))} {
		gateway.run(t, l.client.name, func(t *testing.T) { l.complete(t, startProxy(t, gateway.origin+"/v1")) })
	}
}

// A history that is over the window is cut before the server sees it.
func windowIsFound(t *testing.T, c liteLLMTenant) {
	c.ask(t, simulator.Object{}, steps(8, 2000, 0)...).accepted(t)
	c.wantSome(t, "compactions_total", "method=mask", "outcome=committed")
	c.want(t, 0, "rejections_total")
}

// The model reads a token for each byte, so its count shows whether it read the earlier turns.
func chainHolds(stream bool) func(*testing.T, liteLLMTenant) {
	return func(t *testing.T, c liteLLMTenant) {
		text := filler(200)
		fields, read := simulator.Object{"stream": stream}, 0
		for range 3 {
			got := c.ask(t, fields, simulator.User(text))
			tokens := got.accepted(t)
			if tokens < read+len(text) {
				t.Fatalf("the model read %d tokens after %d, so the chain is lost", tokens, read)
			}
			fields, read = fields.With("previous_response_id", got.Str("id")), tokens
		}
		c.want(t, 0, "rejections_total")

		// LiteLLM has no copy of the chain either, so a 200 would be built on lost context.
		stranger, restarted := c, c
		stranger.key = "sk-two"
		restarted.turnmend = startProxy(t, c.gateway+"/v1")
		if got := stranger.ask(t, fields, simulator.User(text)); got.status != http.StatusForbidden {
			t.Errorf("another key that names the chain got %d %s, want LiteLLM's refusal", got.status, got.JSON())
		}
		c.want(t, 2, "repairs_total", "rule=expand", "state=applied")
		if got := restarted.ask(t, fields, simulator.User(text)); got.Child("error").Str("code") != "previous_response_not_found" {
			t.Errorf("a proxy that lacks the chain gave %d %s, want a miss", got.status, got.JSON())
		}
	}
}
