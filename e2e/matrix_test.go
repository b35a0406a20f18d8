//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A toolLoop is a row of the matrix: a client, and a model that calls its tools.
type toolLoop struct {
	client    client
	modelName string // what the client asks for, which Ollama must have
	model     scriptedModel
	reads     int // the model's first calls read so many files
	followUps int // prompts after the first, on which the client sends its history again and the model repeats its answer
}

const (
	codexDefaultModel = "gpt-6.3-astra"
	sdkModel          = "gpt-5"
	picture           = "cover-of-the-manual.png"
)

// reading returns a call whose arguments ask for the nth file.
func reading(n int, tool, parameter, value string) scriptedCall {
	return scriptedCall{tool, fmt.Sprintf(`{%q: %q}`, parameter, value), fileMark(fileName(n))}
}

func sdkLoop(c client) toolLoop {
	return toolLoop{client: c, modelName: sdkModel, reads: 2, followUps: 1, model: scriptedModel{
		reading(0, "read_file", "path", fileName(0)),
		reading(1, "read_file", "path", fileName(1)),
	}}
}

func bashLoop(c client) toolLoop {
	return toolLoop{client: c, modelName: "local", reads: 2, model: scriptedModel{
		reading(0, "bash", "command", readCommand(fileName(0))),
		reading(1, "bash", "command", readCommand(fileName(1))),
	}}
}

func codexWithMCP(model string) client {
	server := filepath.Join(os.Getenv(clientsVariable), "mcp.mjs")
	return codex{model: model, settings: fmt.Sprintf(`mcp_servers.files = { command = "node", args = [%q], required = true, startup_timeout_sec = 60 }`, server)}.client()
}

// With its default model, Codex has a custom tool whose JavaScript runs the command and the MCP tool.
func codexDefaultLoop() toolLoop {
	return toolLoop{client: codexWithMCP(""), modelName: codexDefaultModel, reads: 2, model: scriptedModel{
		reading(0, "exec", "input", fmt.Sprintf("text((await tools.exec_command({cmd: %q})).output)", readCommand(fileName(0)))),
		reading(1, "exec", "input", fmt.Sprintf("text(await tools.mcp__files__read_file({path: %q}))", fileName(1))),
	}}
}

// With a model that it does not know, Codex has functions, and its MCP tools in a namespace.
func codexLocalLoop() toolLoop {
	return toolLoop{client: codexWithMCP("local"), modelName: "local", reads: 2, model: scriptedModel{
		reading(0, "exec_command", "cmd", readCommand(fileName(0))),
		reading(1, "mcp__files__read_file", "path", fileName(1)),
		{tool: "view_image", arguments: fmt.Sprintf(`{"path": %q}`, picture)},
	}}
}

// With gpt-5.5, Codex has a custom tool for patches, and the model must search for the MCP tool.
func codexSearchLoop() toolLoop {
	return toolLoop{client: codexWithMCP("gpt-5.5"), modelName: "gpt-5.5", reads: 2, model: scriptedModel{
		reading(0, "exec_command", "cmd", readCommand(fileName(0))),
		{"tool_search", `{"query": "Reads a file"}`, "read_file"},
		reading(1, "mcp__files__read_file", "path", fileName(1)),
		{"apply_patch", `{"input": "*** Begin Patch\n*** Add File: notes.txt\n+Read.\n*** End Patch\n"}`, "A notes.txt"},
	}}
}

func agentsBuiltInLoop() toolLoop {
	return toolLoop{client: nodeSDK("agents", "built-in"), modelName: sdkModel, reads: 2, followUps: 1, model: scriptedModel{
		{"shell", fmt.Sprintf(`{"commands": [%q]}`, readCommand(fileName(0))), fileMark(fileName(0))},
		{"apply_patch", fmt.Sprintf(`{"type": "delete_file", "path": %q}`, fileName(1)), fileMark(fileName(1))},
	}}
}

// toolLoops returns the rows that CI runs, and with e2e/run --full all of them.
func toolLoops() []toolLoop {
	loops := []toolLoop{
		codexDefaultLoop(),
		codexLocalLoop(),
		sdkLoop(nodeSDK("vercel", "default")),
		sdkLoop(nodeSDK("node", "default")),
	}
	if os.Getenv(fullVariable) == "" {
		return loops
	}
	return append(loops,
		codexSearchLoop(),
		agentsBuiltInLoop(),
		sdkLoop(nodeSDK("vercel", "store-false")),
		sdkLoop(nodeSDK("agents", "default")),
		sdkLoop(nodeSDK("langchain", "default")),
		sdkLoop(pythonSDK("openai")),
		sdkLoop(pythonSDK("agents")),
		sdkLoop(pythonSDK("langgraph")),
		sdkLoop(pythonSDK("langgraph-chained")),
		sdkLoop(pythonSDK("pydantic-ai")),
		sdkLoop(pythonSDK("pydantic-ai-chained")),
		sdkLoop(goSDK()),
		bashLoop(opencode()),
		bashLoop(pi(1000)),
	)
}

// converse gives the client its prompts, and returns what it got and the files that its tools read.
func (l toolLoop) converse(t *testing.T, origin string) (got outcome, ran []string) {
	t.Helper()
	dir := t.TempDir()
	for _, name := range series(l.reads, fileName) {
		write(t, filepath.Join(dir, name), fileMark(name)+"\n")
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, picture), encoded.String())
	got = l.client.converse(t, dir, origin, series(1+l.followUps, prompt))
	return got, ranIn(t, dir)
}

// answered reports whether every prompt got the answer. Servers differ in the space that they leave after a thought.
func (l toolLoop) answered(got outcome, want string) bool {
	differs := func(answer string) bool { return strings.TrimSpace(answer) != want }
	return len(got.Answers) == 1+l.followUps && !slices.ContainsFunc(got.Answers, differs)
}

// complete requires the whole loop to go well, through a proxy that has served nothing else.
func (l toolLoop) complete(t *testing.T, p turnmend) {
	t.Helper()
	got, ran := l.converse(t, p.url)
	if got.Error != "" || !l.answered(got, answer(0)) {
		t.Errorf("the client got %q and the error %q, want %q", got.Answers, got.Error, answer(0))
	}
	if !slices.Equal(ran, series(l.reads, fileName)) {
		t.Errorf("the tools ran on %q, want each file once", ran)
	}
	p.want(t, len(l.model)+1+l.followUps, "requests_total", "kind=turn") // the client retried nothing
	p.want(t, 0, "rejections_total", "reason=unknown")
	if strings.HasSuffix(l.client.name, "-chained") {
		p.want(t, len(l.model)+l.followUps, "repairs_total", "rule=expand", "state=applied")
	}
}

func (s modelServer) startProxy(t *testing.T, origin string) turnmend {
	t.Helper()
	return startProxy(t, origin+"/v1", "--profile", s.profile)
}

func forEachServer(t *testing.T, test func(*testing.T, modelServer)) {
	t.Parallel()
	for _, s := range []modelServer{llamaServer(), ollamaServer()} {
		t.Run(s.profile, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

func TestMatrix(t *testing.T) {
	for _, l := range toolLoops() {
		t.Run(l.client.name, func(t *testing.T) {
			forEachServer(t, func(t *testing.T, s modelServer) {
				l.complete(t, s.startProxy(t, s.start(t, l.modelName, l.model).origin))
			})
		})
	}
}

func TestPiRunsNoHalfCommand(t *testing.T) {
	forEachServer(t, func(t *testing.T, s modelServer) {
		l := bashLoop(pi(tokensToHalfACall))
		origin := s.start(t, l.modelName, l.model).origin
		p := s.startProxy(t, origin)
		got, ran := l.converse(t, p.url)
		if len(ran) > 0 {
			t.Errorf("pi ran the command on %q", ran)
		}
		p.want(t, 1, "requests_total", "kind=turn")
		if s.profile == "ollama" { // it drops the unfinished call, and reports no cut
			if got.Error != "" {
				t.Errorf("pi now hears of the cut, as %q: update docs/clients.md", got.Error)
			}
			return
		}
		if got.Error == "" {
			t.Errorf("pi got %q, want an error", got.Answers)
		}
		// The control: this cut is a real danger.
		_, ran = l.converse(t, origin)
		if len(ran) != 1 || ran[0] == fileName(0) || !strings.HasPrefix(fileName(0), ran[0]) {
			t.Errorf("without the proxy pi ran the command on %q, want the start of %q", ran, fileName(0))
		}
	})
}

// This pins what docs/clients.md lists as not working.
func TestOllamaNeedsTheModelsName(t *testing.T) {
	t.Parallel()
	s := ollamaServer()
	p := s.startProxy(t, s.start(t, "another-name", scriptedModel{}).origin)
	got := post(t, p.url+"/v1/responses", false, simulator.User(prompt(0)))
	if got.status != http.StatusNotFound || !strings.Contains(got.Child("error").Str("message"), "not found") {
		t.Errorf("got %d %s, want Ollama's 404", got.status, got.JSON())
	}
}

// The control for the matrix: the model answers only if it reads what the tool returned.
func TestScriptedModelNoticesALostOutput(t *testing.T) {
	forEachServer(t, func(t *testing.T, s modelServer) {
		l := sdkLoop(goSDK())
		l.model[0].expects = "[a text that no file has]"
		p := s.startProxy(t, s.start(t, l.modelName, l.model).origin)
		got, _ := l.converse(t, p.url)
		if !l.answered(got, lostAnswer) {
			t.Errorf("got %+v, want %q", got, lostAnswer)
		}
	})
}
