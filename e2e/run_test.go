//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/testenv"
)

const (
	stockWindow = 24576
	// readingTime bounds a run. Ollama takes minutes of a busy core to attend to so many tokens.
	readingTime = 5 * patience
	// The files alone are over the window. Each is under the 10,000 bytes at which Codex cuts an output.
	longTaskFiles, longTaskFileSize = 8, 9000
	longTask                        = taskMark + " Read the files."
)

// A stockServer is given a model and a window, and keeps its other defaults, but for
// one thread and, on Ollama, the faster attention that llama-server has by default.
type stockServer struct {
	name  string
	start func(t *testing.T, model []byte) *server
}

func stockServers() []stockServer {
	return []stockServer{{"llamacpp", startStockLlama}, {"ollama", startStockOllama}}
}

func startStockLlama(t *testing.T, model []byte) *server {
	return startLlamaWith(t, model, "--ctx-size", strconv.Itoa(stockWindow))
}

func startStockOllama(t *testing.T, model []byte) *server {
	return startOllamaFrom(t, "local", model, fmt.Sprintf(modelfile, "", wholeGoTemplate),
		fmt.Sprint("OLLAMA_CONTEXT_LENGTH=", stockWindow), "OLLAMA_FLASH_ATTENTION=1")
}

// A launchedAgent has no setting of a provider or a model in its files or its arguments.
type launchedAgent struct {
	name            string
	tool, parameter string // of its shell
	// settingsFile, in its home, keeps it quiet and lets it run commands.
	settingsFile, settings string
	program                func(*testing.T) string
	args, resumeArgs       []string
}

func launchedCodex() launchedAgent {
	return launchedAgent{
		name: "codex", tool: "exec_command", parameter: "cmd", settingsFile: ".codex/config.toml", settings: codexQuiet,
		program: func(*testing.T) string {
			return filepath.Join(os.Getenv(clientsVariable), "node_modules", ".bin", "codex")
		},
		args: []string{"exec", "--skip-git-repo-check"}, resumeArgs: []string{"resume", "--last"},
	}
}

func launchedAgents() []launchedAgent {
	onPath := func(name string) func(*testing.T) string {
		return func(t *testing.T) string { return testenv.Program(t, name) }
	}
	return []launchedAgent{launchedCodex(), {
		name: "opencode", tool: "bash", parameter: "command", program: onPath("opencode"),
		settingsFile: "opencode.json", settings: `{"share": "disabled", "autoupdate": false, "snapshot": false, "permission": {"bash": "allow"}}`,
		args: []string{"run", "--pure", "--title", "e2e"}, resumeArgs: []string{"--continue"},
	}, {
		name: "pi", tool: "bash", parameter: "command", program: onPath("pi"),
		settingsFile: ".pi/agent/settings.json", settings: `{"retry": {"enabled": false}}`,
		args: []string{"--print"}, resumeArgs: []string{"--continue"},
	}}
}

// reads returns a model that reads so many files, and the agent's home with those files.
func (a launchedAgent) reads(t *testing.T, files int) (model readingModel, dir string) {
	dir = t.TempDir()
	write(t, filepath.Join(dir, a.settingsFile), a.settings)
	write(t, filepath.Join(dir, "AGENTS.md"), rulesMark+" Change no chapter.\n")
	for n := range files {
		write(t, filepath.Join(dir, fileName(n)), filler(longTaskFileSize)+stepMark(n)+"\n")
		model = append(model, reading(n, a.tool, a.parameter, readCommand(fileName(n))))
	}
	return model, dir
}

// finish requires the answer through turnmend run, with no key and no flag but
// --upstream. It returns the standard error of both programs.
func (a launchedAgent) finish(t *testing.T, dir string, s *server, args ...string) (said string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), readingTime)
	defer cancel()
	cmd := quietCommand(ctx, dir, os.Getenv(binaryVariable), slices.Concat([]string{"run", "--upstream", s.origin + "/v1", "--", a.program(t)}, a.args, args)...)
	cmd.Env = append(cmd.Env, "OPENAI_API_KEY=", "TMPDIR="+t.TempDir())
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	said = stderr.String()
	t.Log(strings.Join(regexp.MustCompile(`(?m)^turnmend: .*`).FindAllString(said, -1), "\n"))
	if _, path, kept := strings.Cut(said, "turnmend: the log is in "); kept {
		logged, _ := os.ReadFile(strings.TrimSpace(path))
		t.Errorf("something failed in the proxy:\n%s", tail(string(logged), 6000))
	}
	if err != nil || strings.TrimSpace(string(stdout)) != answer(0) {
		t.Fatalf("got %v and %q after %q, want %q\n%s", err, tail(string(stdout), 1000), ranIn(t, dir), answer(0), tail(said, 1500))
	}
	if strings.Contains(said, "Model metadata") {
		t.Error("Codex warned that it does not know the model")
	}
	return said
}

func needFull(t *testing.T) {
	if os.Getenv(fullVariable) == "" {
		t.Skip("only e2e/run --full runs this")
	}
}

func TestRunFinishesATaskThatOutgrowsTheWindow(t *testing.T) {
	needFull(t)
	t.Parallel()
	for _, a := range launchedAgents() {
		for _, stock := range stockServers() {
			t.Run(a.name+"/"+stock.name, func(t *testing.T) {
				t.Parallel()
				model, dir := a.reads(t, longTaskFiles)
				s := stock.start(t, model.gguf())
				said := a.finish(t, dir, s, longTask)
				if ran := ranIn(t, dir); !slices.Equal(ran, series(longTaskFiles, fileName)) {
					t.Errorf("the agent compacted by itself %d times, and the tool ran on %q, want each file once", strings.Count(said, "context compacted"), ran)
				}
				if !regexp.MustCompile(fmt.Sprintf(`turnmend: %d turns, .* [1-9]\d* cuts? of`, longTaskFiles+1)).MatchString(said) {
					t.Error("want a turn for each file and for the answer, and a cut")
				}
				// Another run resumes the session.
				said = a.finish(t, dir, s, append(a.resumeArgs, "Is that all?")...)
				if !strings.Contains(said, "turnmend: 1 turn, 0 healed") {
					t.Error("want one turn, which is not rejected first")
				}
			})
		}
	}
}

func TestRunGivesCodexItsPatchTool(t *testing.T) {
	t.Parallel()
	a := launchedCodex()
	_, dir := a.reads(t, 0)
	model := readingModel{{tool: "apply_patch", arguments: `{"input": "*** Begin Patch\n*** Add File: notes.txt\n+` + stepMark(0) + `\n*** End Patch\n"}`}}
	said := a.finish(t, dir, startStockLlama(t, model.gguf()), longTask)
	if notes, _ := os.ReadFile(filepath.Join(dir, "notes.txt")); string(notes) != stepMark(0)+"\n" {
		t.Errorf("the patch left %q", notes)
	}
	if !strings.Contains(said, "window 24,576") {
		t.Error("Codex was not told the window")
	}
}

// The control: without the proxy the same files do not fit, and the model notices what is gone.
func TestReadingModelNoticesWhatIsGone(t *testing.T) {
	needFull(t)
	for _, stock := range stockServers() {
		t.Run(stock.name, func(t *testing.T) {
			url := stock.start(t, readingModel{}.gguf()).origin + "/v1/responses"
			ask := func(items ...simulator.Item) result {
				return postBody(t, url, simulator.Body(simulator.Object{"model": "local"}, items...))
			}
			for text, want := range map[string]string{taskMark + rulesMark: answer(0), rulesMark: taskIsGone, taskMark: rulesIsGone} {
				if got := ask(simulator.User(filler(500) + text + filler(longTaskFileSize))); textOf(got.List("output")...) != want {
					t.Errorf("with %s got %s, want %q", text, got.JSON(), want)
				}
			}
			history := steps(longTaskFiles, longTaskFileSize, 0)
			history[0] = simulator.User(longTask + rulesMark)
			got := ask(history...)
			if stock.name == "llamacpp" {
				got.rejected(t)
			} else if textOf(got.List("output")...) != taskIsGone {
				t.Errorf("got %s, want %q", got.JSON(), taskIsGone)
			}
		})
	}
}
