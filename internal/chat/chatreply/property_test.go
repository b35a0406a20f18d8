package chatreply

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/responses"
)

// piecesOf cuts a text anywhere.
func piecesOf[T rune | byte](t *rapid.T, text []T) (pieces [][]T) {
	for len(text) > 0 {
		size := rapid.IntRange(1, len(text)).Draw(t, "size")
		pieces = append(pieces, text[:size])
		text = text[size:]
	}
	return pieces
}

func TestAnyChunkingGivesTheCompletionsResponse(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		words := rapid.StringOf(rapid.SampledFrom([]rune("a {}\"\\\né😀")))
		message := responses.NewObject()
		var chunks, calls []string
		for _, field := range []string{rapid.SampledFrom([]string{"reasoning", "reasoning_content"}).Draw(t, "field"), "content"} {
			text := words.Draw(t, field)
			message.Str(field, text)
			for _, piece := range piecesOf(t, []rune(text)) {
				chunks = append(chunks, delta(`"`+field+`":`+responses.Quote(string(piece))))
			}
		}
		indexStep := rapid.IntRange(-1, 2).Draw(t, "index step") // -1 for no index
		repeats := rapid.Bool().Draw(t, "repeats id and name")
		for n := range rapid.IntRange(0, 3).Draw(t, "calls") {
			arguments := `{"x":` + responses.Quote(words.Draw(t, "argument")) + `}`
			id := fmt.Sprintf(`"id":"c%d",`, n)
			calls = append(calls, `{`+id+`"function":{"name":"f","arguments":`+responses.Quote(arguments)+`}}`)
			var index string
			if indexStep >= 0 {
				index = fmt.Sprintf(`"index":%d,`, 1+n*indexStep)
			}
			name := "f"
			for _, piece := range piecesOf(t, []rune(arguments)) {
				chunks = append(chunks, toolCall(index+id, name, string(piece)))
				if !repeats {
					id, name = "", ""
				}
			}
		}
		reason := rapid.SampledFrom([]string{"stop", "tool_calls", "length", "error"}).Draw(t, "reason")
		completion := `{"choices":[{"message":` + message.Raw("tool_calls", responses.Array(calls...)).String() + `,"finish_reason":"` + reason + `"}]}`
		whole, err := Response(responses.Read(completion), source)
		want := outline(responses.Read(whole), err)

		body := sse(append(chunks, finish(reason))...)
		var reads []io.Reader
		for _, piece := range piecesOf(t, []byte(body)) {
			reads = append(reads, strings.NewReader(string(piece)))
		}
		if got := outline(translate(t, io.MultiReader(reads...))); got != want {
			t.Fatalf("the stream gave %s, and the completion %s", got, want)
		}
		cut := body[:rapid.IntRange(0, len(body)-len("}\n\n")).Draw(t, "cut")]
		if response, err := translate(t, strings.NewReader(cut)); err == nil && response.Get("status").Str() != failed {
			t.Fatalf("a cut stream gave %s", response.Raw())
		}
	})
}
