package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/responses"
)

// quickExit spares each process the second that the race detector waits at its end.
const quickExit = "GORACE=atexit_sleep_ms=0"

// TestMain puts this binary on PATH as turnmend.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"turnmend": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, quickExit, "HOME="+env.WorkDir)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "resave": resave, "seal": seal},
	})
}

// exits STATUS ARGS... runs turnmend and requires an exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec("turnmend", args[1:]...)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		status, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// resave FROM TO writes a file again as PowerShell would, and compresses it.
func resave(ts *testscript.TestScript, _ bool, args []string) {
	text := bytes.ReplaceAll([]byte(ts.ReadFile(args[0])), []byte("\n"), []byte("\r\n"))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), zstd.EncodeTo(nil, wide), 0o600))
}

// seal KEY TO [OLD NEW] writes a request that holds a sealed history, with OLD replaced in the item.
func seal(ts *testscript.TestScript, _ bool, args []string) {
	keys, err := keyring.Parse(args[0])
	ts.Check(err)
	sealer, err := compaction.NewSealer(keys...)
	ts.Check(err)
	history := []*responses.Item{responses.NewMessage("user", "Plan the trip."), responses.NewMessage("assistant", "We chose Lisbon.")}
	item := strings.NewReplacer(args[2:]...).Replace(sealer.Seal(history, history))
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(`{"model":"m","input":[`+item+`,{"role":"user","content":"Go on."}]}`), 0o600))
}
