package launch

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// piExtension moves pi's OpenAI provider, and adds ours if it has models. The
// limits are those that pi gives a model in its own models.json.
const piExtension = `export default (pi) => {
  const { name, baseUrl, apiKey, ids } = %s;
  pi.registerProvider("openai", { baseUrl });
  if (!ids) return;
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const models = ids.map((id) => ({ id, name: id, reasoning: false, input: ["text"], cost, contextWindow: 128000, maxTokens: 16384 }));
  pi.registerProvider(name, { baseUrl, apiKey, api: "openai-responses", models });
};
`

type piProvider struct {
	Name    string   `json:"name"`
	BaseURL string   `json:"baseUrl"`
	Key     string   `json:"apiKey"` // or the name of its variable
	Models  []string `json:"ids,omitempty"`
}

func setUpPi(_ context.Context, a *Agent, t Target, dir string) (additions, error) {
	ours := piProvider{Name: provider, BaseURL: t.BaseURL, Key: noKey}
	if hasKey() {
		ours.Key = KeyVariable
	}
	if !t.OpenAI {
		ours.Models = t.offered()
	}
	values, err := json.Marshal(ours)
	if err != nil {
		return additions{}, err
	}
	path := filepath.Join(dir, "turnmend.js")
	args := []string{"-e", path}
	if t.Model != "" && a.OwnModel() == "" {
		args = append(args, "--model", t.providerOfModel()+"/"+t.Model)
	}
	return additions{args: args}, os.WriteFile(path, fmt.Appendf(nil, piExtension, values), 0o600)
}
