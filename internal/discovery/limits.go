package discovery

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxModels    = 10_000
	maxModelName = 300
	maxTokens    = 1 << 30 // a larger number stands for "no limit"
)

// Limits are those of one request, in tokens. Each is 0 if the server does not state it.
type Limits struct {
	Window int
	Output int
}

// A Model is one entry of a server's list.
type Model struct {
	ID string
	Limits
}

// Limits returns what a server states of one model. On Ollama this loads the
// model, as a turn would, since only a loaded one shows its window.
func (c Client) Limits(ctx context.Context, s Server, model string) Limits {
	switch {
	case !s.needsAsking(model):
		return s.listed(model)
	case s.Kind == Ollama:
		return c.ollamaLimits(ctx, model)
	case s.Kind == LMStudio:
		loaded, _ := c.askIfLMStudio(ctx) // without an answer, no model is listed
		return loaded.listed(model)
	}
	// Without autoload=false, a router would load the model, and might unload another.
	props, _ := c.get(ctx, withQuery(c.underRoot("/props"), url.Values{"model": {model}, "autoload": {"false"}}))
	return Limits{Window: tokens(props.Get("default_generation_settings.n_ctx"))}
}

// needsAsking reports whether a model's limits take a look-up of their own.
func (s Server) needsAsking(model string) bool {
	return s.Kind.cutsSilently() || s.Kind == LlamaServer && s.listed(model).Window == 0
}

// cutsSilently is true for the servers on which no overflow would tell of a window that has changed.
func (k Kind) cutsSilently() bool { return k == Ollama || k == LMStudio }

// modelsOf reads a list of models, in OpenAI's form or the Codex backend's.
func modelsOf(list gjson.Result) []Model {
	entries := list.Get("data")
	if !entries.IsArray() {
		entries = list.Get("models")
	}
	var models []Model
	byID := map[string]Limits{}
	for _, entry := range entries.Array() {
		id := cmp.Or(entry.Get("id").Str, entry.Get("slug").Str)
		limits := cmp.Or(limitsOf(entry), byID[entry.Get("parent").Str]) // vLLM lists an adapter after its model
		if id != "" {
			byID[id] = limits
		}
		models = appendModel(models, id, limits)
	}
	return models
}

// limitsOf reads a list's entry. Where it has several windows, the smallest holds.
func limitsOf(entry gjson.Result) Limits {
	smallestOf := func(paths ...string) (n int) {
		for _, path := range paths {
			n = smaller(n, tokens(entry.Get(path)))
		}
		return n
	}
	window := smallestOf(
		"meta.n_ctx",                            // llama-server
		"max_model_len",                         // vLLM, SGLang
		"max_input_tokens",                      // LiteLLM
		"context_length",                        // OpenRouter, xAI
		"top_provider.context_length",           // OpenRouter
		"context_window",                        // Groq, the Codex backend
		"capabilities.limits.max_prompt_tokens", // Copilot
		"max_context_length",                    // Mistral
	)
	output := smallestOf("max_output_tokens", "max_completion_tokens", "top_provider.max_completion_tokens", "capabilities.limits.max_output_tokens")
	return Limits{Window: window, Output: output}
}

func appendModel(models []Model, id string, limits Limits) []Model {
	if id == "" || len(id) > maxModelName || len(models) >= maxModels {
		return models
	}
	return append(models, Model{strings.Clone(id), limits})
}

// merged returns each name once, with its smallest limits, since a request may go to any model of that name.
func merged(lists ...[]Model) []Model {
	var models []Model
	places := map[string]int{}
	for _, m := range slices.Concat(lists...) {
		at, seen := places[m.ID]
		if !seen {
			places[m.ID] = len(models)
			models = append(models, m)
			continue
		}
		models[at].Limits = Limits{smaller(models[at].Window, m.Window), smaller(models[at].Output, m.Output)}
	}
	return models
}

// tokens returns 0 for what is no limit, such as null or -1.
func tokens(value gjson.Result) int {
	if n := value.Int(); n > 1 && n <= maxTokens {
		return int(n)
	}
	return 0
}

// smaller takes 0 for unknown.
func smaller(a, b int) int {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
