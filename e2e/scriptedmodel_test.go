//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
)

// A scriptedModel is a real model file that thinks before each reply, makes
// its calls one a reply, and then answers. The server parses them from its text.
//
// Its chat template ends the prompt with a cue: the number of tool outputs, or
// lostCue if the latest is not what the script expects. Its weights then spell
// out the reply for that cue. So the answer proves that the outputs reached it.
type scriptedModel []scriptedCall

type scriptedCall struct {
	tool      string
	arguments string // JSON, in the order of the tool's schema: llama-server aborts on text that its grammar forbids
	expects   string // a text in the tool's output
}

const (
	lostCue    = '?'
	lostAnswer = "[a tool's output did not reach the model]"
	// tokensToHalfACall is a token limit that cuts a call inside a file's name.
	tokensToHalfACall = 2
)

// replies returns the tokens of the reply to each cue. A token has only one
// successor, so only a reply's last may appear in another.
func (m scriptedModel) replies() map[byte][]string {
	thought := func(cue byte) string { return fmt.Sprintf("<think>\nMy cue is %c.\n</think>\n\n", cue) }
	last := byte('0' + len(m))
	replies := map[byte][]string{
		lostCue: {thought(lostCue), lostAnswer},
		last:    {thought(last), answer(0)},
	}
	for i, call := range m {
		cue := byte('0' + i)
		text := fmt.Sprintf("<tool_call>\n{\"name\": %q, \"arguments\": %s}\n</tool_call>", call.tool, call.arguments)
		cut := strings.Index(text, "-of-the-manual")
		if cut < 0 { // it names no file
			cut = len(text) / 2
		}
		replies[cue] = []string{thought(cue), text[:cut], text[cut:]}
	}
	return replies
}

func (m scriptedModel) gguf() []byte {
	const width = 64 // a column for each step from token to token, which is enough for the nine calls that have a cue
	var words []string
	var from, to []int // the token to[i] follows from[i]
	for cue, reply := range m.replies() {
		from = append(from, firstByteToken+int(cue))
		for _, word := range reply {
			if !slices.Contains(words, word) {
				words = append(words, word)
			}
			token := firstWordToken + slices.Index(words, word)
			to = append(to, token)
			from = append(from, token)
		}
		to = append(to, endToken)
	}
	// The layer is all zeros, so a token's embedding reaches the output as it is.
	// Column i is on for from[i] in the one, and for to[i] in the other.
	picks := func(tokens []int, strength float32) func(int, int) float32 {
		return func(token, column int) float32 {
			if column < len(tokens) && tokens[column] == token {
				return strength
			}
			return 0
		}
	}
	g := newLlama(width, 1, m.jinjaTemplate(), words)
	g.add("token_embd", firstWordToken+len(words), width, picks(from, 1))
	g.add("output", firstWordToken+len(words), width, picks(to, 10))
	g.addLayer(width, nil)
	return g.bytes()
}

// Both servers learn the marks around thoughts and calls from the template.
// The templates cut or omit other text, so that a long prompt costs no time.

// jinjaTemplate is for llama-server.
func (m scriptedModel) jinjaTemplate() string {
	var cues strings.Builder
	for i, call := range m {
		fmt.Fprintf(&cues, `{%% if seen.outputs == %d and %q in message.content %%}{%% set seen.cue = "%[1]d" %%}{%% endif %%}`, i+1, call.expects)
	}
	return `{% set seen = namespace(outputs=0, cue="0") %}` +
		`{% for tool in tools or [] %}{{ tool.function.name }};{% endfor %}` +
		`{% for message in messages %}[{{ message.role }}]` +
		`{% if message.reasoning_content %}<think>` + "\n{{ message.reasoning_content }}\n</think>\n\n{% endif %}" +
		`{{ (message.content or "")[:60] }}` +
		`{% for call in message.tool_calls or [] %}<tool_call>` + "\n" +
		`{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}` + "\n</tool_call>{% endfor %}" +
		`{% if message.role == "tool" %}{% set seen.outputs = seen.outputs + 1 %}{% set seen.cue = "` + string(lostCue) + `" %}` + cues.String() + `{% endif %}` +
		`[end]{% endfor %}{% if add_generation_prompt %}[assistant]{{ seen.cue }}{% endif %}`
}

// goTemplate is for Ollama. That language can neither add nor search, so the
// template counts by a string's length, and compares at every offset.
func (m scriptedModel) goTemplate() string {
	var cues strings.Builder
	for i, call := range m {
		fmt.Fprintf(&cues, `{{ if and (eq (len $outputs) %d) (eq (printf "%%.%ds" $rest) %q) }}{{ $cue = "%[1]d" }}{{ end }}`, i+1, len(call.expects), call.expects)
	}
	return `{{ $outputs := "" }}{{ $cue := "0" }}` +
		`{{ range .Tools }}{{ .Function.Name }};{{ end }}` +
		`{{ range .Messages }}[{{ .Role }}]` +
		`{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}` +
		`{{ printf "%.60s" .Content }}` +
		`{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}` +
		`{{ if eq .Role "tool" }}{{ $outputs = print $outputs "x" }}{{ $cue = "` + string(lostCue) + `" }}` +
		`{{ $text := print .Content " " }}{{ range $i := len $text }}{{ $rest := slice $text $i }}` + cues.String() + `{{ end }}{{ end }}` +
		`[end]{{ end }}[assistant]{{ $cue }}`
}
