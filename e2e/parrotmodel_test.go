//go:build e2e

package e2e

import "github.com/turnmend/turnmend/internal/simulator"

// chatTemplate shows the model every role, tool and call, so that they all count as tokens.
const chatTemplate = `{% if tools %}tools: {{ tools | tojson }}
{% endif %}{% for message in messages %}{{ message.role }}: {{ message.content }}
{% for call in message.tool_calls or [] %}<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>
{% endfor %}{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}`

// parrotReply passes for a summary of any history.
const parrotReply = simulator.SummaryFiller

// parrotModel returns a one-layer llama that reads a token for each byte, and
// answers anything with parrotReply, however the server samples.
func parrotModel() []byte {
	const width = 64
	const replyToken = firstWordToken
	// The layer is all zeros, so a token's embedding reaches the output as it is.
	// Column 0 leads from any other token to the reply, and column 1 from the reply to the end.
	embedding := func(token, column int) float32 {
		if column == 0 && token != replyToken || column == 1 && token == replyToken {
			return 1
		}
		return 0
	}
	output := func(token, column int) float32 {
		if column == 0 && token == replyToken || column == 1 && token == endToken {
			return 10
		}
		return 0
	}
	g := newLlama(width, 1, chatTemplate, []string{parrotReply})
	g.add("token_embd", replyToken+1, width, embedding)
	g.add("output", replyToken+1, width, output)
	g.addLayer(width, nil)
	return g.bytes()
}
