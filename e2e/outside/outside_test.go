//go:build e2e

// Package outside_test uses the public packages from another module.
package outside_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/testenv"
)

const module = "github.com/turnmend/turnmend"

// Go refuses another module's internal packages, so an Example that passes here
// is one that a user can copy. The Examples start a proxy and compact a history.
func TestTheExamplesRunInAnotherModule(t *testing.T) {
	packages := []string{"compaction", "diagnostics", "proxy", "responses", "sanitize", "store"}
	root := testenv.Root(t)
	outside := t.TempDir()

	// With our requirements and sums, the module cache has all that is needed.
	goMod := strings.Replace(read(t, root, "go.mod"), "module "+module, "module example.com/outside", 1)
	goMod += fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", module, root)
	write(t, outside, "go.mod", goMod)
	write(t, outside, "go.sum", read(t, root, "go.sum"))
	// The Examples go into one package, so that only one binary is linked.
	for _, name := range packages {
		rename := strings.NewReplacer("package "+name+"_test", "package outside", "func Example()", "func Example_"+name+"()")
		write(t, outside, name+"_test.go", rename.Replace(read(t, root, name+"/example_test.go")))
	}

	// With our own -race and GOFLAGS, the build reuses the packages that are compiled already.
	command := exec.CommandContext(t.Context(), testenv.Program(t, "go"), "test", "-mod=mod", "-v", "-vet=off", fmt.Sprint("-race=", builtWithRace()))
	command.Dir = outside
	command.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	for _, name := range packages {
		if !strings.Contains(string(output), "--- PASS: Example_"+name+" ") {
			t.Errorf("the Example of %s did not run:\n%s", name, output)
		}
	}
}

func builtWithRace() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
