//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/turnmend/turnmend/internal/testenv"
)

// A modelServer is a real server that can run a scripted model.
type modelServer struct {
	profile string
	// start serves the model under a name.
	start func(t *testing.T, name string, model scriptedModel) *server
}

func llamaServer() modelServer {
	return modelServer{"llamacpp", func(t *testing.T, _ string, model scriptedModel) *server {
		return startLlama(t, model.gguf())
	}}
}

func ollamaServer() modelServer { return modelServer{"ollama", startOllama} }

func startLlama(tb testing.TB, model []byte) *server {
	tb.Helper()
	return startLlamaWith(tb, model, "--ctx-size", strconv.Itoa(llamaWindow), "--parallel", "1", "--cache-ram", "0", "--seed", "1")
}

func startLlamaWith(tb testing.TB, model []byte, flags ...string) *server {
	tb.Helper()
	file := filepath.Join(tb.TempDir(), "model.gguf")
	write(tb, file, string(model))
	address := freeAddress()
	host, port, _ := net.SplitHostPort(address)
	s := serve(tb, "http://"+address+"/health", nil, testenv.Program(tb, "llama-server"),
		append([]string{"--offline", "--model", file, "--host", host, "--port", port, "--threads", "1"}, flags...)...)
	s.origin = "http://" + address
	return s
}

const modelfile = `FROM ./model.gguf
PARAMETER num_thread 1
%s
TEMPLATE """%s"""
`

// startOllama has room for an agent's whole prompt. The template would cut that to fit
// any window, but the proxy cannot know so, and refuses what Ollama would cut silently.
func startOllama(t *testing.T, name string, model scriptedModel) *server {
	t.Helper()
	return startOllamaFrom(t, name, model.gguf(), fmt.Sprintf(modelfile, "PARAMETER num_ctx 65536", model.goTemplate()))
}

func startOllamaWith(t *testing.T, name string, model []byte, template string) *server {
	t.Helper()
	return startOllamaFrom(t, name, model, fmt.Sprintf(modelfile, fmt.Sprint("PARAMETER num_ctx ", llamaWindow), template))
}

func startOllamaFrom(t *testing.T, name string, model []byte, recipe string, env ...string) *server {
	t.Helper()
	ollama := testenv.Program(t, "ollama")
	address := freeAddress()
	host := "OLLAMA_HOST=" + address
	s := serve(t, "http://"+address+"/api/version", append(env, host), ollama, "serve")
	s.origin = "http://" + address

	dir := t.TempDir()
	write(t, filepath.Join(dir, "model.gguf"), string(model))
	write(t, filepath.Join(dir, "Modelfile"), recipe)
	create := command(t, dir, ollama, "create", name)
	create.Env = append(create.Env, host)
	output(t, create)
	return s
}
