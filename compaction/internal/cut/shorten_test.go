package cut

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/responses"
)

// randomToolStep returns a call, or "" for a hosted tool, and an item whose output runs from START to END.
func randomToolStep(random *rand.Rand) (call string, output *responses.Item) {
	texts := make([]string, []int{1, 2, 3, 300}[random.IntN(4)])
	for at := range texts {
		texts[at] = strings.Repeat("wörd \n", random.IntN(3000/len(texts)))
	}
	texts[0] = "START" + texts[0]
	texts[len(texts)-1] += "END"
	listOf := func(format string) string {
		var parts []string
		for _, text := range texts {
			parts = append(parts, fmt.Sprintf(format, responses.Quote(text)))
		}
		return responses.Array(parts...)
	}
	whole := responses.Quote(strings.Join(texts, ""))
	const function = `{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}`
	const answer = `{"type":"function_call_output","call_id":"c","output":`
	steps := [][2]string{
		{function, answer + whole + `}`},
		{function, answer + listOf(`{"type":"input_text","text":%s}`) + `}`},
		{function, answer + listOf(`{"type":"input_text","text":%[1]s},{"type":"input_image","image_url":"data:image/png;base64,AAAA"},{"type":"input_text","text":%[1]s}`) + `}`},
		{`{"type":"shell_call","call_id":"c","action":{"commands":["ls"]}}`,
			`{"type":"shell_call_output","call_id":"c","output":` + listOf(`{"stdout":%s,"stderr":"","outcome":{"type":"exit","exit_code":1}}`) + `}`},
		{"", `{"type":"mcp_call","id":"mcp_1","server_label":"s","name":"f","arguments":"{}","output":` + whole + `}`},
		{"", `{"type":"file_search_call","id":"fs_1","status":"completed","queries":["q"],"results":` + listOf(`{"filename":"a.md","text":%s}`) + `}`},
		{"", `{"type":"code_interpreter_call","id":"ci_1","status":"completed","container_id":"k","code":"1","outputs":` + listOf(`{"type":"logs","logs":%s}`) + `}`},
	}
	chosen := steps[random.IntN(len(steps))]
	return chosen[0], responses.NewItem(chosen[1])
}

func TestAShrunkOutputIsValidSmallAndStable(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		call, it := randomToolStep(random)
		limit := Tokens(200 + random.IntN(3000))
		shortened := shortenOutput(it, limit)
		if size := EstimateItem(shortened); size > limit || shortenOutput(shortened, limit) != shortened {
			t.Fatalf("seed %d: %d tokens for a limit of %d", seed, size, limit)
		}
		if !strings.Contains(shortened.Raw(), "START") || !strings.Contains(shortened.Raw(), "END") {
			t.Fatalf("seed %d: an end is gone from %s", seed, shortened.Raw())
		}
		if (shortened != it) != strings.Contains(shortened.Raw(), "cut here to fit") {
			t.Fatalf("seed %d: a note must stand exactly where there was a cut", seed)
		}
		hidden := hideOutput(it)
		if hideOutput(hidden) != hidden || isHidden(hidden) != (hidden != it) || EstimateItem(hidden) > EstimateItem(it) {
			t.Fatalf("seed %d: hidden as %s", seed, hidden.Raw())
		}
		for _, shrunk := range []*responses.Item{shortened, hidden} {
			if field := outputField(it); shrunk.Without(field).Raw() != it.Without(field).Raw() {
				t.Fatalf("seed %d: more than the output changed", seed)
			}
			input := slices.DeleteFunc([]string{`{"role":"user","content":"Go."}`, call, shrunk.Raw()}, func(raw string) bool { return raw == "" })
			err := simulator.Validate([]byte(`{"model":"m","input":`+responses.Array(input...)+`}`), "openai", simulator.Knowledge{})
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
}
