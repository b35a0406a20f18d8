//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/testenv"
)

const piModels = `{"providers": {"turnmend": {
	"baseUrl": %q, "api": "openai-responses", "apiKey": "OPENAI_API_KEY", "models": [{"id": "local", "maxTokens": %d}]
}}}`

// pi takes one prompt. It does not retry, so that an error shows at once.
func pi(maxTokens int) client {
	converse := func(t *testing.T, dir, origin string, prompts []string) (got outcome) {
		t.Helper()
		write(t, filepath.Join(dir, ".pi", "agent", "models.json"), fmt.Sprintf(piModels, origin+"/v1", maxTokens))
		write(t, filepath.Join(dir, ".pi", "agent", "settings.json"), `{"retry": {"enabled": false}}`)
		cmd := command(t, dir, testenv.Program(t, "pi"), "--print", "--mode", "json", "--model", "turnmend/local", prompts[0])
		var last simulator.Object
		for _, event := range jsonLines(t, output(t, cmd)) {
			if event.Str("type") == "message_end" {
				last = event.Child("message")
			}
		}
		for _, part := range last.List("content") {
			if part.Str("type") == "text" {
				got.Answers = append(got.Answers, part.Str("text"))
			}
		}
		got.Error = last.Str("errorMessage")
		return got
	}
	return client{name: "pi", converse: converse}
}

const opencodeConfig = `{
	"model": "turnmend/local", "share": "disabled", "autoupdate": false, "snapshot": false, "permission": {"bash": "allow"},
	"provider": {"turnmend": {"npm": "@ai-sdk/openai", "options": {"baseURL": %q, "apiKey": "{env:OPENAI_API_KEY}"}, "models": {"local": {}}}}
}`

// opencode takes one prompt.
func opencode() client {
	converse := func(t *testing.T, dir, origin string, prompts []string) (got outcome) {
		t.Helper()
		write(t, filepath.Join(dir, "opencode.json"), fmt.Sprintf(opencodeConfig, origin+"/v1"))
		cmd := command(t, dir, testenv.Program(t, "opencode"), "run", "--pure", "--format", "json", "--title", "e2e", prompts[0])
		for _, event := range jsonLines(t, output(t, cmd)) {
			switch event.Str("type") {
			case "text":
				got.Answers = append(got.Answers, event.Child("part").Str("text"))
			case "error":
				got.Error = string(event.Child("error").JSON())
			}
		}
		return got
	}
	return client{name: "opencode", converse: converse}
}

func jsonLines(t *testing.T, printed []byte) (events []simulator.Object) {
	t.Helper()
	for line := range strings.Lines(string(printed)) {
		var event simulator.Object
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatalf("the client printed %q: %v", line, err)
		}
		events = append(events, event)
	}
	return events
}
