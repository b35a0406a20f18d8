//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

// trainedVariable names the directory of SmolLM2-135M-Instruct, which e2e/run downloads.
const trainedVariable = "TURNMEND_E2E_MODEL"

const trainedModelfile = `FROM %s
PARAMETER num_thread 1
PARAMETER num_ctx 1024
PARAMETER top_k 1
PARAMETER num_predict 64
PARAMETER stop .
PARAMETER stop <|im_end|>
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}{{ .Function.Name }} {{ .Function.Arguments }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
`

// The table fits the window by our estimate. The model's tokenizer takes each
// digit alone, so it does not, and Ollama drops the start of the history in silence.
func TestATrainedModelKnowsWhatOllamaWouldHaveDropped(t *testing.T) {
	t.Parallel()
	weights := os.Getenv(trainedVariable)
	if weights == "" && os.Getenv("CI") == "" {
		t.Skip("e2e/run could not download the model")
	}
	ollama := startOllamaFrom(t, "gpt-sim", nil, fmt.Sprintf(trainedModelfile, weights)).origin
	history := []simulator.Item{
		simulator.User("My dog's name is Walnut. Read the sales table."),
		callReadFile("sales.csv").With("call_id", "call_1"), simulator.Output("call_1", strings.Repeat("1987,40213,77.25\n", 80)),
		simulator.Say("I have read the table."),
		simulator.User("What is my dog's name?"),
	}
	knows := func(r result) bool {
		r.accepted(t)
		t.Logf("the model says %q", r.List("output")[0].Text())
		return strings.Contains(r.List("output")[0].Text(), "Walnut")
	}
	if knows(post(t, ollama+"/v1/responses", false, history...)) {
		t.Fatal("the model knows without the proxy, so the history tests nothing")
	}
	p := startProxy(t, ollama+"/v1")
	if !knows(post(t, p.url+"/v1/responses", false, history...)) {
		t.Error("the model does not know through the proxy")
	}
	p.wantSome(t, "compactions_total", "outcome=committed")
}
