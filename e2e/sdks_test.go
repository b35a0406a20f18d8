//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/testenv"
)

func callReadFile(file string) simulator.Item {
	return simulator.Call("", "read_file", string(simulator.Object{"path": file}.JSON()))
}

// nodeSDK returns the client that a module in testdata/clients drives.
func nodeSDK(module, variant string) client {
	converse := func(t *testing.T, dir, origin string, prompts []string) outcome {
		t.Helper()
		driver := filepath.Join(os.Getenv(clientsVariable), "conversation.mjs")
		cmd := command(t, dir, testenv.Program(t, "node"), append([]string{driver, module + ".mjs", variant, origin}, prompts...)...)
		cmd.Env = append(cmd.Env, "NODE_COMPILE_CACHE="+filepath.Join(os.Getenv("HOME"), "compiled"))
		return readOutcome(t, cmd)
	}
	return client{name: module + "-" + variant, replaysParsed: module == "node", call: callReadFile, converse: converse}
}

// pythonSDK returns the client that a function in testdata/python drives.
func pythonSDK(name string) client {
	converse := func(t *testing.T, dir, origin string, prompts []string) outcome {
		t.Helper()
		driver := filepath.Join(testenv.Root(t), "e2e", "testdata", "python", "conversation.py")
		return readOutcome(t, command(t, dir, testenv.Program(t, "python-with-sdks"), append([]string{driver, name, origin}, prompts...)...))
	}
	return client{name: "python-" + name, call: callReadFile, converse: converse}
}

// readOutcome runs one of our drivers, which prints an outcome as JSON.
func readOutcome(t *testing.T, driver *exec.Cmd) (got outcome) {
	t.Helper()
	printed := output(t, driver)
	if err := json.Unmarshal(printed, &got); err != nil {
		t.Fatalf("%v in %s", err, printed)
	}
	return got
}

func azureSDK() client {
	c := nodeSDK("node", "azure")
	c.dialect = "azure"
	return c
}

func goSDK() client {
	converse := func(t *testing.T, dir, origin string, prompts []string) (got outcome) {
		agent := goAgent{dir: dir, sdk: openai.NewClient(option.WithBaseURL(origin+"/v1"), option.WithAPIKey(apiKey))}
		for _, prompt := range prompts {
			answer, err := agent.ask(t.Context(), prompt)
			if err != nil {
				got.Error = err.Error()
				break
			}
			got.Answers = append(got.Answers, answer)
		}
		return got
	}
	return client{name: "openai-go", call: callReadFile, converse: converse}
}

// A goAgent is a tool loop on openai-go that trusts its stream: it acts on
// whatever has come when the stream ends without an error.
type goAgent struct {
	sdk   openai.Client
	dir   string
	input responses.ResponseInputParam
}

func (a *goAgent) ask(ctx context.Context, prompt string) (string, error) {
	a.input = append(a.input, responses.ResponseInputItemParamOfMessage(prompt, responses.EasyInputMessageRoleUser))
	for {
		text, callID, arguments, err := a.step(ctx)
		if err != nil || callID == "" {
			return text, err
		}
		contents, err := a.readFile(arguments)
		if err != nil {
			return "", err
		}
		a.replay(simulator.Output(callID, contents).JSON())
	}
}

func (a *goAgent) replay(item json.RawMessage) {
	a.input = append(a.input, param.Override[responses.ResponseInputItemUnionParam](item))
}

func (a *goAgent) step(ctx context.Context) (text, callID, arguments string, err error) {
	stream := a.sdk.Responses.NewStreaming(ctx, responses.ResponseNewParams{
		Model: "gpt-5",
		Input: responses.ResponseNewParamsInputUnion{OfInputItemList: a.input},
		Tools: []responses.ToolUnionParam{param.Override[responses.ToolUnionParam](simulator.Tool("read_file", "path").JSON())},
	})
	defer stream.Close()
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.output_item.added":
			callID = event.Item.CallID
		case "response.output_text.delta":
			text += event.Delta
		case "response.function_call_arguments.delta":
			arguments += event.Delta
		case "response.output_item.done":
			a.replay(json.RawMessage(event.Item.RawJSON()))
		}
	}
	return text, callID, arguments, stream.Err()
}

func (a *goAgent) readFile(arguments string) (string, error) {
	_, value, _ := strings.Cut(arguments, ":")
	path := strings.Trim(value, ` "}`) // not parsed, so that half a call runs too
	log, err := os.OpenFile(filepath.Join(a.dir, "ran.log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return "", err
	}
	defer log.Close()
	if _, err := log.WriteString(path + "\n"); err != nil {
		return "", err
	}
	text, err := os.ReadFile(filepath.Join(a.dir, path))
	return string(text), err
}
