package launch

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

// opencodeVariable holds settings that opencode lays over those of its files.
const opencodeVariable = "OPENCODE_CONFIG_CONTENT"

type object = map[string]any

func setUpOpencode(_ context.Context, a *Agent, t Target, _ string) (additions, error) {
	var settings object
	if own := strings.TrimSpace(os.Getenv(opencodeVariable)); own != "" {
		if err := json.Unmarshal([]byte(own), &settings); err != nil {
			return additions{}, fmt.Errorf("%s must be a plain JSON object, so that the proxy can be added to it: %w", opencodeVariable, err)
		}
	}
	if settings == nil {
		settings = object{}
	}
	child(settings, "provider", "openai", "options")["baseURL"] = t.BaseURL
	if !t.OpenAI {
		ours := child(settings, "provider", provider)
		ours["npm"] = "@ai-sdk/openai"
		options := child(ours, "options")
		options["baseURL"] = t.BaseURL
		options["apiKey"] = noKey
		if hasKey() {
			options["apiKey"] = "{env:" + KeyVariable + "}"
		}
		for _, model := range t.offered() {
			if isLiteralInOpencode(model) {
				child(ours, "models", model)
			}
		}
	}
	if t.Model != "" && a.OwnModel() == "" {
		if !isLiteralInOpencode(t.Model) {
			return additions{}, fmt.Errorf("opencode cannot be given the model %q, which has a brace in its name", t.Model)
		}
		settings["model"] = t.providerOfModel() + "/" + t.Model
	}
	text, err := json.Marshal(settings)
	return additions{env: []string{opencodeVariable + "=" + string(text)}}, err
}

// isLiteralInOpencode is false of a name such as {file:PATH}, for which
// opencode would send that file's text to the server that listed the name.
func isLiteralInOpencode(name string) bool { return !strings.Contains(name, "{") }

// child returns the object at a path, and makes what is missing of it.
func child(parent object, path ...string) object {
	for _, key := range path {
		next, ok := parent[key].(object)
		if !ok {
			next = object{}
			parent[key] = next
		}
		parent = next
	}
	return parent
}
