package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// roleVariable turns the test binary into a child that uses a store.
const roleVariable = "STORE_TEST_ROLE"

func child(role, dir string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], dir)
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func playChild(role, dir string) {
	ctx := context.Background()
	if role == "unprivileged" && os.Getuid() == 0 {
		fmt.Println(syscall.Setuid(65534))
	}
	s, err := Open(dir, Options{})
	if err != nil {
		fmt.Println("open:", err)
		return
	}
	switch role {
	case "writer": // prints each key once it is committed, until it is killed
		for i := 0; ; i++ {
			k := fmt.Sprint(os.Getpid(), "-", i)
			won, err := s.Claim(ctx, "g", []string{"work"}, fmt.Sprint(os.Getpid()), long)
			if err = errors.Join(err, s.Put(ctx, "g", k, []byte(strings.Repeat(k, 1000)), long)); err != nil || !won {
				k = fmt.Sprint("failed: ", won, err)
			}
			fmt.Println(k)
		}
	case "shelver": // prints the outcome of each write
		nodes, _ := s.Shelf(roomy)
		for _, next := range chain(5000, 1000) {
			fmt.Println(nodes.Write(ctx, "a credential", []Node{next}))
		}
		time.Sleep(long)
	case "full": // no file may grow, yet the store has free pages to write to
		fmt.Println(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 128 << 10, Max: 128 << 10}))
		fmt.Println("put:", s.Put(ctx, "g", "k", make([]byte, 4<<20), long))
		won, err := s.Claim(ctx, "g", []string{"k"}, "a", long)
		fmt.Println("claim:", won, err)
		_, value, err := s.Last(ctx, "g", []string{"k"})
		fmt.Println("last:", string(value), err)
	}
}

func TestAKillLosesNothingCommittedAndVoidsClaims(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var committed []string
	for round := range 16 {
		cmd := child("writer", dir)
		output, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		lines := bufio.NewScanner(output)
		// The first rounds end during start-up, the others among the writes.
		if round < 8 {
			time.Sleep(time.Duration(round) * 3 * time.Millisecond)
		} else if lines.Scan() {
			committed = append(committed, lines.Text())
			time.Sleep(time.Duration(round) * 700 * time.Microsecond)
		}
		must(t, cmd.Process.Kill())
		for lines.Scan() {
			committed = append(committed, lines.Text())
		}
		wantError(t, cmd.Wait(), "killed")
	}
	s := open(t, dir)
	for _, k := range committed {
		if !s.holds("g", k) {
			t.Fatalf("lost: %s", k)
		}
		s.wantLast("g", []string{k}, 0, strings.Repeat(k, 1000))
	}
}

func wantChildSays(t *testing.T, role, dir string, words ...string) {
	t.Helper()
	output, err := child(role, dir).CombinedOutput()
	must(t, err)
	wantError(t, errors.New(string(output)), words...)
}

func TestAFullDiskFailsWritesAndClaimsButNotReads(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	s.put("g", "k", "kept", long)
	must(t, s.Close())
	wantChildSays(t, "full", dir, "put: store "+dir+" is full", "claim: false store "+dir+" is full", "free some space", "last: kept <nil>")
	open(t, dir).wantLast("g", []string{"k"}, 0, "kept")
}

func TestAReadOnlyStoreIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, open(t, dir).Close())
	must(t, os.Chmod(filepath.Join(dir, fileName), 0o400))
	wantChildSays(t, "unprivileged", dir, "open: store "+dir+" is not writable", "choose another --store")
}
