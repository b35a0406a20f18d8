//go:build e2e

package e2e

import (
	"slices"
	"strconv"
	"testing"
)

// plainTemplate is Ollama's form of a template that shows the model every message.
const plainTemplate = `{{ if .Tools }}tools: {{ range .Tools }}{{ .Function.Name }} {{ end }}
{{ end }}{{ range .Messages }}{{ .Role }}: {{ .Content }}
{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>
{{ end }}{{ end }}assistant:`

// The model reads a token for each byte, so the prompts alone are more than its window.
func TestKeptConversationOutgrowsTheWindow(t *testing.T) {
	t.Parallel()
	const turns = 10
	prompts := series(turns, func(n int) string { return prompt(n) + "\n" + filler(llamaWindow/(turns-2)) })
	servers := map[string]func(*testing.T) *server{
		"llamacpp": func(t *testing.T) *server { return startLlama(t, parrotModel()) },
		"ollama":   func(t *testing.T) *server { return startOllamaWith(t, "local", parrotModel(), plainTemplate) },
	}
	for profile, start := range servers {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			for _, c := range []client{nodeSDK("vercel", "local"), nodeSDK("agents", "chained")} {
				s.run(t, c.name, func(t *testing.T) {
					p := startProxy(t, s.origin+"/v1", "--profile", profile, "--context-window", strconv.Itoa(llamaWindow))
					got := c.converse(t, t.TempDir(), p.url, prompts)
					if got.Error != "" || !slices.Equal(got.Answers, slices.Repeat([]string{parrotReply}, turns)) {
						t.Fatalf("got %.30q and the error %q, want %d whole answers", got.Answers, got.Error, turns)
					}
					p.want(t, turns-1, "repairs_total", "rule=expand", "state=applied")
					p.wantSome(t, "compactions_total", "method=summary", "outcome=committed")
					p.want(t, 0, "rejections_total", "reason=unknown")
				})
			}
		})
	}
}
