package main

import (
	"encoding/base64"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/testenv"
)

func TestServeAcceptsEveryShippedConfig(t *testing.T) {
	t.Chdir(filepath.Join(testenv.Root(t), "deploy"))
	keys := "TURNMEND_KEYS=" + base64.StdEncoding.EncodeToString(keyring.Generate())
	t.Run("example", func(t *testing.T) { checkConfigWith(t, "TURNMEND_CONFIG=turnmend.yaml") })
	t.Run("kubernetes", func(t *testing.T) {
		checkConfigWith(t, "TURNMEND_CONFIG=kubernetes/turnmend.yaml", "TURNMEND_STORE=redis://valkey.example:6379", keys)
	})
	t.Run("compose", func(t *testing.T) {
		checkConfigWith(t, composeEnvironment(t, "TURNMEND_UPSTREAM=https://provider.example/v1", keys)...)
	})
}

// checkConfigWith requires serve to accept these variables, with no other of ours set.
func checkConfigWith(t *testing.T, variables ...string) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, variablePrefix) {
			t.Setenv(name, "")
		}
	}
	for _, variable := range append(variables, "HOME="+t.TempDir(), "XDG_STATE_HOME=") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	var stderr strings.Builder
	if status := run([]string{"serve", "--check-config"}, terminal{out: io.Discard, err: &stderr}); status != 0 {
		t.Errorf("the status is %d: %s", status, &stderr)
	}
}

// composeEnvironment returns what Compose gives the proxy, when the operator has set these variables.
func composeEnvironment(t *testing.T, variables ...string) (resolved []string) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(testenv.Program(t, "docker-compose"), "--env-file", os.DevNull, "--file", "compose/compose.yaml", "config", "--format", "json")
	cmd.Env = append([]string{"HOME=" + t.TempDir()}, variables...)
	cmd.Stderr = &stderr
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	for name, value := range gjson.GetBytes(printed, "services.turnmend.environment").Map() {
		resolved = append(resolved, name+"="+value.Str)
	}
	return resolved
}
