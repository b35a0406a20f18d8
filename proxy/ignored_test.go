package proxy_test

import (
	"net/http"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

func TestOnOllamaAReplyWithoutARequiredCallFails(t *testing.T) {
	t.Parallel()
	provider := simulate(simulator.Options{Dialect: "ollama", Model: simulator.Always(simulator.Say("I would rather talk."))})
	r := start(t, provider, profile("ollama"))
	ask := func(choice any, stream bool) reply {
		tools := []fields{{"type": "function", "name": "run"}}
		return r.turn(request(fields{"tools": tools, "tool_choice": choice, "stream": stream}, simulator.User("Go.")))
	}
	equal(t, "auto", ask("auto", false).json("status"), "completed")
	for _, choice := range []any{"required", fields{"type": "function", "name": "run"}} {
		equal(t, "JSON", ask(choice, false).json("[status,error.code]"), `["failed","call_missing"]`)
		streamed := ask(choice, true)
		contains(t, "stream", streamed.body, "called no tool")
		lacks(t, "stream", streamed.body, "response.completed")
	}
	provider.SetModel(simulator.Always(simulator.Call("call_1", "run", "{}")))
	equal(t, "with a call", ask("required", false).json("status"), "completed")
	contains(t, "stream with a call", ask("required", true).body, "response.completed")
}

func TestAStoredPromptIsRefusedWhereItWouldBeIgnored(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"ollama", "llamacpp"} {
		provider := play(accept())
		r := start(t, provider, profile(name))
		r.turn(request(fields{"prompt": fields{"id": "pmpt_1"}}, simulator.User("Go."))).refused(http.StatusBadRequest, "context_would_be_lost")
		equal(t, "sends", len(provider.requests()), 0)
	}
}
