//go:build e2e

package e2e

import (
	"math/rand/v2"
	"strings"
)

// chatTemplate shows the model every role, tool and call, so that they all count as tokens.
const chatTemplate = `{% if tools %}tools: {{ tools | tojson }}
{% endif %}{% for message in messages %}{{ message.role }}: {{ message.content }}
{% for call in message.tool_calls or [] %}<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>
{% endfor %}{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}`

// randomModel returns a one-layer llama with random weights. It reads a token
// for each byte, and writes random letters until it happens on the end token.
func randomModel() []byte {
	const width, heads = 64, 2
	// A token is a run of one letter, so that a reply is long enough to pass for a summary.
	var words []string
	for _, letter := range "abcdefghijklmnopqrstuvwxyz" {
		words = append(words, strings.Repeat(string(letter), 8))
	}
	g := newLlama(width, heads, chatTemplate, words)

	random := rand.New(rand.NewPCG(1, 1))
	noise := func(int, int) float32 { return float32(random.NormFloat64() / 100) }
	// Two components are set by hand. The first is on for every token and favours
	// letters, so replies are valid UTF-8. The second is on only for letters and
	// favours the end, so replies are short but never empty.
	steered := func(strength float32, first, second func(token int) bool) func(int, int) float32 {
		return func(token, column int) float32 {
			if column == 0 && first(token) || column == 1 && second(token) {
				return strength
			}
			return noise(token, column)
		}
	}
	isLetter := func(token int) bool { return token >= firstWordToken }
	tokens := firstWordToken + len(words)
	g.add("token_embd", tokens, width, steered(1, func(int) bool { return true }, isLetter))
	g.add("output", tokens, width, steered(3, isLetter, func(token int) bool { return token == endToken }))
	g.addLayer(width, noise)
	return g.bytes()
}
