//go:build e2e

package e2e

import (
	"encoding/binary"
	"fmt"
	"math"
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

// The format's kinds of token.
const (
	normalToken  = 1
	unknownToken = 2
	controlToken = 3
	markToken    = 4 // read as one wherever its text is
	byteToken    = 6
)

// Every vocabulary starts with the same tokens, at these places.
const (
	beginToken     = 1
	endToken       = 2
	firstByteToken = 3
	spaceToken     = firstByteToken + 256
	firstWordToken = spaceToken + 1
)

// newLlama starts a llama with one layer, which has a token for each byte,
// word and mark, in that order. The caller adds the weights.
func newLlama(width, heads int, template string, words []string, marks ...string) *gguf {
	tokens := []any{"<unk>", "<s>", "</s>"}
	kinds := []int32{unknownToken, controlToken, controlToken}
	for b := range 256 {
		tokens = append(tokens, fmt.Sprintf("<0x%02X>", b))
		kinds = append(kinds, byteToken)
	}
	for _, word := range slices.Concat([]string{" "}, words) {
		tokens = append(tokens, strings.ReplaceAll(word, " ", "▁")) // the tokenizer's spelling of a space
		kinds = append(kinds, normalToken)
	}
	for _, mark := range marks {
		tokens = append(tokens, mark)
		kinds = append(kinds, markToken)
	}
	size := uint64(len(tokens))

	g := new(gguf)
	g.set("general.architecture", ggufString, "llama")
	g.set("llama.block_count", ggufUint32, uint32(1))
	g.set("llama.context_length", ggufUint32, uint32(1<<17))
	g.set("llama.embedding_length", ggufUint32, uint32(width))
	g.set("llama.feed_forward_length", ggufUint32, uint32(width))
	g.set("llama.attention.head_count", ggufUint32, uint32(heads))
	g.set("llama.attention.head_count_kv", ggufUint32, uint32(heads))
	g.set("llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-5))
	g.set("tokenizer.chat_template", ggufString, template)
	g.set("tokenizer.ggml.model", ggufString, "llama")
	g.set("tokenizer.ggml.bos_token_id", ggufUint32, uint32(beginToken))
	g.set("tokenizer.ggml.eos_token_id", ggufUint32, uint32(endToken))
	g.set("tokenizer.ggml.tokens", ggufArray, slices.Concat([]any{uint32(ggufString), size}, tokens)...)
	g.set("tokenizer.ggml.token_type", ggufArray, uint32(ggufInt32), size, kinds)
	g.set("tokenizer.ggml.scores", ggufArray, uint32(ggufFloat32), size, make([]float32, size))
	return g
}

// A matrix holds the weights that are not zero.
type matrix map[[2]int]float32

func (m matrix) set(row, column int, weight float32) { m[[2]int{row, column}] = weight }
func (m matrix) at(row, column int) float32          { return m[[2]int{row, column}] }

// addLayer appends a layer that is zero but for the weights, and norms that scale nothing.
func (g *gguf) addLayer(width int, weights map[string]matrix) {
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		g.add(name, 1, width, func(int, int) float32 { return 1 })
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		g.add("blk.0."+name, width, width, weights[name].at)
	}
}
