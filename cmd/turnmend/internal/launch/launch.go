// Package launch points an agent at a proxy, by its arguments and environment
// alone, and runs it to its end.
package launch

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// KeyVariable holds the provider's key, if it needs one.
const KeyVariable = "OPENAI_API_KEY"

// provider is the proxy's name in an agent's settings. Agents record it in
// their sessions, so it must be the same in every run.
const provider = "turnmend"

// A Target is what an agent is told.
type Target struct {
	BaseURL string   // the proxy's
	OpenAI  bool     // the upstream is OpenAI's own, so an agent's login and its list of models hold
	ChatGPT bool     // it is the one that takes a ChatGPT login, and no key
	Model   string   // "" leaves the choice to the agent
	Models  []string // those that the server lists
	Window  int      // Model's, in tokens; 0 if unknown
}

// offered returns the models for an agent's menu.
func (t Target) offered() []string {
	if t.Model == "" || slices.Contains(t.Models, t.Model) {
		return t.Models
	}
	return append([]string{t.Model}, t.Models...)
}

// providerOfModel names the provider under which opencode and pi find the model.
func (t Target) providerOfModel() string {
	if t.OpenAI {
		return "openai"
	}
	return provider
}

// An Agent is a command to run.
type Agent struct {
	path string
	args []string
	kind kind
}

// A kind of agent needs more than OPENAI_BASE_URL. The zero kind does not.
type kind struct {
	// setUp may write files into dir, which lasts as long as the agent runs.
	setUp      func(ctx context.Context, a *Agent, t Target, dir string) (additions, error)
	usesWindow bool
}

// additions are arguments that go before the user's own, and variables.
type additions struct{ args, env []string }

var kinds = map[string]kind{
	"codex":    {setUp: setUpCodex, usesWindow: true},
	"opencode": {setUp: setUpOpencode},
	"pi":       {setUp: setUpPi},
}

// Find looks a command's program up. It knows an agent by the program's name.
func Find(command []string) (*Agent, error) {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return nil, err
	}
	return &Agent{path: path, args: command[1:], kind: kinds[filepath.Base(path)]}, nil
}

// UsesModel reports whether the agent can be told of models.
func (a *Agent) UsesModel() bool { return a.kind.setUp != nil }

// UsesWindow reports whether the agent is told its model's window.
func (a *Agent) UsesWindow() bool { return a.kind.usesWindow }

// OwnModel returns the model that the agent's own arguments name, or "".
func (a *Agent) OwnModel() string {
	for i, arg := range a.args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			return ""
		case name != "-m" && name != "--model":
			continue
		case !joined && i+1 < len(a.args):
			value = a.args[i+1]
		}
		return strings.TrimPrefix(value, provider+"/")
	}
	return ""
}

// Command returns the agent's process, not yet started. Its files go into dir.
func (a *Agent) Command(ctx context.Context, t Target, dir string) (*exec.Cmd, error) {
	var added additions
	if a.kind.setUp != nil {
		var err error
		added, err = a.kind.setUp(ctx, a, t, dir)
		if err != nil {
			return nil, err
		}
	}
	cmd := exec.Command(a.path, slices.Concat(added.args, a.args)...)
	cmd.Env = slices.Concat(os.Environ(), []string{"OPENAI_BASE_URL=" + t.BaseURL}, directToLoopback(), added.env)
	return cmd, nil
}

// directToLoopback keeps an agent from asking an HTTP proxy for our address,
// which that proxy cannot reach.
func directToLoopback() []string {
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	proxied := slices.ContainsFunc([]string{"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}, isSet)
	direct := cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))
	if !proxied || direct == "*" {
		return nil
	}
	direct = strings.TrimPrefix(direct+",127.0.0.1", ",")
	return []string{"no_proxy=" + direct, "NO_PROXY=" + direct}
}

func hasKey() bool { return os.Getenv(KeyVariable) != "" }

// noKey is for agents that must send a key to a server that needs none.
const noKey = "none"
