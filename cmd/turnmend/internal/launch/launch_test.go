package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const baseURL = "http://127.0.0.1:1/v1"

// prepare returns the process of a program that answers anything with Codex's catalogue, and the text of its file.
func prepare(t *testing.T, target Target, name string, args ...string) (cmd *exec.Cmd, file string) {
	t.Helper()
	program := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho '{\"models\":[{\"slug\":\"gpt-5.5\"}]}'"), 0o700); err != nil {
		t.Fatal(err)
	}
	agent, err := Find(append([]string{program}, args...))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	target.BaseURL = baseURL
	cmd, err = agent.Command(t.Context(), target, dir)
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range files {
		text, _ := os.ReadFile(path)
		file += string(text)
	}
	return cmd, file
}

// variable returns the value that the process will see, which is the last.
func variable(cmd *exec.Cmd, name string) string {
	for _, entry := range slices.Backward(cmd.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func TestCodexUsesItsLoginOnlyOnOpenAI(t *testing.T) {
	for _, c := range []struct {
		target    Target
		key, want string
	}{
		{Target{}, "", `base_url="` + baseURL + `"} exec`},
		{Target{}, "sk-one", `env_key="OPENAI_API_KEY"} exec`},
		{Target{OpenAI: true}, "sk-one", `env_key="OPENAI_API_KEY"} exec`},
		{Target{OpenAI: true}, "", `model_provider=openai -c openai_base_url="` + baseURL + `" exec`},
		{Target{OpenAI: true, ChatGPT: true}, "sk-one", `model_provider=openai -c openai_base_url="` + baseURL + `" exec`},
	} {
		t.Setenv(KeyVariable, c.key)
		cmd, _ := prepare(t, c.target, "codex", "exec")
		if got := strings.Join(cmd.Args, " "); !strings.HasSuffix(got, c.want) || strings.Contains(got, "sk-one") {
			t.Errorf("%+v gives %s, want it to end in %s", c, got, c.want)
		}
	}
}

func TestCodexGetsACatalogueOnlyForAModelThatItLacks(t *testing.T) {
	for model, lacks := range map[string]bool{"qwen3:8b": true, `a "b"`: true, "gpt-5.5": false, "openai/gpt-5.5-mini": false} {
		_, file := prepare(t, Target{Model: model, Window: 8192}, "codex")
		entry := gjson.Get(file, "models.0")
		if has := entry.Get("slug").Str == model && entry.Get("context_window").Int() == 8192; has != lacks {
			t.Errorf("the catalogue for %s is %.80q", model, file)
		}
	}
}

func TestOpencodeKeepsTheUsersSettings(t *testing.T) {
	t.Setenv(opencodeVariable, `{"share":"disabled","provider":{"turnmend":{"models":{"m":{"name":"Mine"}}}}}`)
	cmd, _ := prepare(t, Target{Model: "m", Models: []string{"n", "{file:secret}"}}, "opencode")
	got := gjson.Get(variable(cmd, opencodeVariable), `[share,model,provider.turnmend.options.baseURL,provider.turnmend.models]`).Raw
	if want := `["disabled","turnmend/m","` + baseURL + `",{"m":{"name":"Mine"},"n":{}}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnAgentsOwnModelWins(t *testing.T) {
	for args, want := range map[string]string{"exec -m a": "a", "--model=turnmend/a": "a", "--model": "", "-- -m a": ""} {
		if got := (&Agent{args: strings.Fields(args)}).OwnModel(); got != want {
			t.Errorf("%q names %q, want %q", args, got, want)
		}
	}
	cmd, _ := prepare(t, Target{Model: "a"}, "pi", "--model", "other/a")
	if slices.Contains(cmd.Args, "turnmend/a") {
		t.Errorf("pi got %q", cmd.Args)
	}
}

func TestAnyOtherCommandGetsOnlyVariables(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://127.0.0.1:2")
	t.Setenv("no_proxy", "intranet")
	cmd, _ := prepare(t, Target{Model: "m"}, "agent", "-x")
	if len(cmd.Args) != 2 || variable(cmd, "OPENAI_BASE_URL") != baseURL || variable(cmd, "NO_PROXY") != "intranet,127.0.0.1" {
		t.Errorf("got %q, %q and %q", cmd.Args, variable(cmd, "OPENAI_BASE_URL"), variable(cmd, "NO_PROXY"))
	}
}
