package launch

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A catalogue must bring a model's instructions. Those in Codex's own are for
// tools that only OpenAI's models have.
//
//go:embed codex_instructions.md
var codexInstructions string

const codexListWait = 5 * time.Second

type codexCatalogue struct {
	Models []codexModel `json:"models"`
}

// A codexModel has the fields that Codex requires, its patch tool and its window.
type codexModel struct {
	Slug              string          `json:"slug"`
	DisplayName       string          `json:"display_name"`
	Instructions      string          `json:"base_instructions"`
	Window            int             `json:"context_window,omitempty"`
	Shell             string          `json:"shell_type"`
	PatchTool         string          `json:"apply_patch_tool_type"`
	Truncation        codexTruncation `json:"truncation_policy"`
	Visibility        string          `json:"visibility"`
	Priority          int             `json:"priority"`
	InAPI             bool            `json:"supported_in_api"`
	Verbosity         bool            `json:"support_verbosity"`
	ReasoningLevels   [0]string       `json:"supported_reasoning_levels"`
	ExperimentalTools [0]string       `json:"experimental_supported_tools"`
}

type codexTruncation struct {
	Mode  string `json:"mode"`
	Limit int    `json:"limit"`
}

func setUpCodex(ctx context.Context, a *Agent, t Target, dir string) (additions, error) {
	// Codex cannot use its shared background server with -c, and would warn of that.
	settings := append([]string{"features.daemon_auto_start=false"}, codexProvider(t)...)
	if t.Model != "" {
		settings = append(settings, "model="+quote(t.Model))
	}
	if t.Window > 0 {
		settings = append(settings, fmt.Sprint("model_context_window=", t.Window))
	}
	if t.Model != "" && codexLacks(ctx, a.path, t.Model) {
		path := filepath.Join(dir, "models.json")
		if err := writeCodexCatalogue(path, t); err != nil {
			return additions{}, err
		}
		settings = append(settings, "model_catalog_json="+quote(path))
	}
	var added additions
	for _, setting := range settings {
		added.args = append(added.args, "-c", setting)
	}
	return added, nil
}

// codexProvider lets Codex send its stored login only where that is meant to go.
func codexProvider(t Target) []string {
	if t.OpenAI && (!hasKey() || t.ChatGPT) {
		return []string{"model_provider=openai", "openai_base_url=" + quote(t.BaseURL)}
	}
	fields := fmt.Sprintf("name=%s,base_url=%s", quote(provider), quote(t.BaseURL))
	if hasKey() {
		fields += ",env_key=" + quote(KeyVariable)
	}
	return []string{"model_provider=" + provider, "model_providers." + provider + "={" + fields + "}"}
}

// codexLacks reports whether Codex's own catalogue has no entry for a model. A
// Codex that cannot say is given no catalogue, since it might not read ours.
func codexLacks(ctx context.Context, program, model string) bool {
	ctx, cancel := context.WithTimeout(ctx, codexListWait)
	defer cancel()
	list := exec.CommandContext(ctx, program, "debug", "models", "--bundled")
	list.WaitDelay = time.Second
	printed, err := list.Output()
	var own struct{ Models []struct{ Slug string } }
	if err != nil || json.Unmarshal(printed, &own) != nil {
		return false
	}
	// Codex matches a prefix, also after a vendor's name, as in openai/gpt-5.5-mini.
	_, unqualified, _ := strings.Cut(model, "/")
	return !slices.ContainsFunc(own.Models, func(m struct{ Slug string }) bool {
		return strings.HasPrefix(model, m.Slug) || strings.HasPrefix(unqualified, m.Slug)
	})
}

func writeCodexCatalogue(path string, t Target) error {
	text, err := json.Marshal(codexCatalogue{[]codexModel{{
		Slug: t.Model, DisplayName: t.Model, Instructions: codexInstructions, Window: t.Window,
		Shell: "unified_exec", PatchTool: "freeform", Visibility: "list", InAPI: true,
		Truncation: codexTruncation{"bytes", 10_000}, // as for any model that Codex does not know
	}}})
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

// quote returns a string of JSON, which is one of TOML too.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}
