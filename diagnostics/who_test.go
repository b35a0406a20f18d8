package diagnostics

import (
	"net/http"
	"strings"
	"testing"
)

func TestFamilyIsTheOutermostThatIsNamed(t *testing.T) {
	for agent, want := range map[string]string{
		"codex_exec/0.177.3 (Debian 12.0.0; x86_64) unknown":         "codex",
		"opencode/1.2.0 ai-sdk/provider-utils/4.0.0 runtime/bun/1.3": "opencode",
		"ai/6.0.1 ai-sdk/provider-utils/4.0.0 runtime/node.js/22":    "vercel-ai",
		"Agents/JavaScript 0.20.0":                                   "agents-js",
		"OpenAI/JS 7.79.0":                                           "openai-js",
		"AsyncAzureOpenAI/Python 2.8.0":                              "openai-python",
		"pi (linux 6.1; x64)":                                        "pi",
		"curl/8.5.0":                                                 "curl",
		"fastapi/1.0":                                                Other,
		"":                                                           Other,
		strings.Repeat("x", maxAgent) + " OpenAI/JS, past what is searched for": Other,
	} {
		if got := familyOf(agent); got != want {
			t.Errorf("familyOf(%.60q) = %q, want %q", agent, got, want)
		}
	}
}

func TestOnlyListedClientsAreLabels(t *testing.T) {
	names := Names{Header: "x-service", Clients: []string{"support"}}
	for service, want := range map[string][2]string{
		"support":  {"support", "support"},
		"codex":    {"codex", "codex"},
		"stranger": {"stranger", Other},
		"":         {"curl", "curl"},
	} {
		name, label := names.Client(http.Header{"X-Service": {service}, "User-Agent": {"curl/8"}})
		if got := [2]string{name, label}; got != want {
			t.Errorf("%q is named and labelled %q, want %q", service, got, want)
		}
	}
}

func TestModelGetsTheClosestListedName(t *testing.T) {
	names := Names{Models: []string{"gpt-5-mini*", "gpt-*", "gpt-5", "gpt-5*"}}
	for model, want := range map[string]string{
		"gpt-5": "gpt-5", "gpt-5.1": "gpt-5*", "gpt-5-mini-2": "gpt-5-mini*", "gpt-4o": "gpt-*", "o3": Other, "": Other,
	} {
		if got := names.Model(model); got != want {
			t.Errorf("Model(%q) = %q, want %q", model, got, want)
		}
	}
}
