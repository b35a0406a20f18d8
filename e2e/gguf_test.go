//go:build e2e

package e2e

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// A gguf is a model file in the making, in version 3 of llama.cpp's format.
type gguf struct {
	settings, tensors     uint64 // how many
	metadata, index, data []byte
}

// The format's codes for the types of metadata.
const (
	ggufUint32  = 4
	ggufInt32   = 5
	ggufFloat32 = 6
	ggufString  = 8
	ggufArray   = 9
)

// put appends strings, and numbers or slices of them that have a fixed size.
func put(to []byte, values ...any) []byte {
	for _, value := range values {
		if s, ok := value.(string); ok {
			to = append(binary.LittleEndian.AppendUint64(to, uint64(len(s))), s...)
			continue
		}
		var err error
		if to, err = binary.Append(to, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
	return to
}

func aligned(b []byte) []byte { return append(b, make([]byte, -len(b)&31)...) }

func (g *gguf) set(key string, kind uint32, value ...any) {
	g.settings++
	g.metadata = put(put(g.metadata, key, kind), value...)
}

// add appends a float32 tensor. One row makes a vector.
func (g *gguf) add(name string, rows, columns int, at func(row, column int) float32) {
	shape := []uint64{uint64(columns), uint64(rows)}
	if rows == 1 {
		shape = shape[:1]
	}
	const float32Tensor = uint32(0)
	g.tensors++
	g.index = put(g.index, name+".weight", uint32(len(shape)), shape, float32Tensor, uint64(len(g.data)))
	for i := range rows * columns {
		g.data = put(g.data, math.Float32bits(at(i/columns, i%columns)))
	}
	g.data = aligned(g.data)
}

func (g *gguf) bytes() []byte {
	return append(aligned(put([]byte("GGUF"), uint32(3), g.tensors, g.settings, g.metadata, g.index)), g.data...)
}

// chatTemplate shows the model every role, tool and call, so that they all count as tokens.
const chatTemplate = `{% if tools %}tools: {{ tools | tojson }}
{% endif %}{% for message in messages %}{{ message.role }}: {{ message.content }}
{% for call in message.tool_calls or [] %}<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>
{% endfor %}{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}`

// randomModel returns a one-layer llama with random weights. It reads a token
// for each byte, and writes random letters until it happens on the end token.
func randomModel() []byte {
	const (
		width, heads                     = 64, 2
		normal, unknown, control, asByte = 1, 2, 3, 6
		begin, end                       = 1, 2
	)
	tokens, kinds := []any{"<unk>", "<s>", "</s>"}, []int32{unknown, control, control}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, asByte)
	}
	tokens = append(tokens, "▁") // the space
	kinds = append(kinds, normal)
	// A token is a run of one letter, so that a reply is long enough to pass for a summary.
	for _, letter := range "abcdefghijklmnopqrstuvwxyz" {
		tokens = append(tokens, strings.Repeat(string(letter), 8))
		kinds = append(kinds, normal)
	}
	size := uint64(len(tokens))

	var g gguf
	g.set("general.architecture", ggufString, "llama")
	g.set("llama.block_count", ggufUint32, uint32(1))
	g.set("llama.context_length", ggufUint32, uint32(1<<17))
	g.set("llama.embedding_length", ggufUint32, uint32(width))
	g.set("llama.feed_forward_length", ggufUint32, uint32(width))
	g.set("llama.attention.head_count", ggufUint32, uint32(heads))
	g.set("llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-5))
	g.set("tokenizer.chat_template", ggufString, chatTemplate)
	g.set("tokenizer.ggml.model", ggufString, "llama")
	g.set("tokenizer.ggml.bos_token_id", ggufUint32, uint32(begin))
	g.set("tokenizer.ggml.eos_token_id", ggufUint32, uint32(end))
	g.set("tokenizer.ggml.tokens", ggufArray, slices.Concat([]any{uint32(ggufString), size}, tokens)...)
	g.set("tokenizer.ggml.token_type", ggufArray, uint32(ggufInt32), size, kinds)
	g.set("tokenizer.ggml.scores", ggufArray, uint32(ggufFloat32), size, make([]float32, size))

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
	isLetter := func(token int) bool { return kinds[token] == normal && tokens[token] != "▁" }
	g.add("token_embd", len(tokens), width, steered(1, func(int) bool { return true }, isLetter))
	g.add("output", len(tokens), width, steered(3, isLetter, func(token int) bool { return token == end }))
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		g.add(name, 1, width, func(int, int) float32 { return 1 })
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		g.add("blk.0."+name, width, width, noise)
	}
	return g.bytes()
}
