//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A codex is one set-up of the Codex CLI.
type codex struct {
	// model "" is Codex's default, which calls tools from a custom tool's
	// JavaScript. A model that Codex does not know gets function tools.
	model string
	// builtIn takes Codex's own OpenAI provider, which tries a WebSocket and
	// compacts by trigger. A custom provider compacts locally.
	builtIn bool
	// provider holds lines for the custom provider's table, in place of its name.
	provider string
	settings string // top-level lines of config.toml
}

// The sandbox is off because it cannot always nest in the suite's namespaces,
// and the only commands are the script's.
const codexQuiet = `
check_for_update_on_startup = false
approval_policy = "never"
sandbox_mode = "danger-full-access"
allow_login_shell = false
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none", trace_exporter = "none" }
features = { plugins = false, apps = false, shell_snapshot = false, daemon_auto_start = false, daemon_updates = false }
`

func (c codex) config(origin string) string {
	config := c.settings + codexQuiet
	if c.model != "" {
		config += fmt.Sprintf("model = %q\n", c.model)
	}
	if c.builtIn {
		return config + fmt.Sprintf("openai_base_url = %q\n", origin+"/v1")
	}
	return config + fmt.Sprintf(`model_provider = "turnmend"

[model_providers.turnmend]
%s
base_url = %q
env_key = "OPENAI_API_KEY"
`, cmp.Or(c.provider, `name = "turnmend"`), origin+"/v1")
}

func (c codex) client() client {
	name := "codex"
	if c.model != "" {
		name += "-" + c.model
	}
	return client{name: name, call: c.call, converse: c.converse}
}

func (c codex) call(file string) simulator.Item {
	arguments := string(simulator.Object{"cmd": readCommand(file)}.JSON())
	if c.model != "" {
		return simulator.Call("", "exec_command", arguments)
	}
	return simulator.CustomCall("", "exec", "text((await tools.exec_command("+arguments+")).output)")
}

func (c codex) command(t *testing.T, dir, origin string, args ...string) *exec.Cmd {
	t.Helper()
	write(t, filepath.Join(dir, ".codex", "config.toml"), c.config(origin))
	cmd := command(t, dir, filepath.Join(os.Getenv(clientsVariable), "node_modules", ".bin", "codex"), args...)
	cmd.Env = append(cmd.Env, "CODEX_API_KEY="+apiKey)
	return cmd
}

// converse runs one process a prompt. Each resumes the thread that the directory holds, if any.
func (c codex) converse(t *testing.T, dir, origin string, prompts []string) (got outcome) {
	t.Helper()
	for _, prompt := range prompts {
		cmd := c.command(t, dir, origin, "exec", "--json", "--skip-git-repo-check", "resume", "--last", prompt)
		var stderr strings.Builder
		cmd.Stderr = &stderr
		stdout, err := cmd.Output()
		answer, failure := readCodexEvents(t, string(stdout))
		if got.Error = failure; failure != "" {
			break
		}
		if err != nil {
			t.Fatalf("codex: %v\n%s%s", err, tail(string(stdout), 2000), tail(stderr.String(), 2000))
		}
		got.Answers = append(got.Answers, answer)
	}
	return got
}

func readCodexEvents(t *testing.T, lines string) (answer, failure string) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var event struct {
			Type  string
			Item  struct{ Type, Text string }
			Error struct{ Message string }
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatalf("codex printed %q: %v", line, err)
		}
		switch {
		case event.Type == "turn.failed":
			failure = event.Error.Message
		case event.Item.Type == "agent_message":
			answer = event.Item.Text
		}
	}
	return answer, failure
}
