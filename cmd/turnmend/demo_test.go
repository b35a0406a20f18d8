package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestDemoFitsAScreenAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"HOME", "TMPDIR", "XDG_STATE_HOME"} {
		t.Setenv(name, dir)
	}
	var out strings.Builder
	if err := new(demoCommand).Run(terminal{out: &out}); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	lines := strings.Split(out.String(), "\n")
	if len(lines) > 24 {
		t.Errorf("%d lines:\n%s", len(lines), &out)
	}
	for _, line := range lines {
		if len(line) > 100 {
			t.Errorf("%d columns: %s", len(line), line)
		}
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestDemoStaysAtTheAddressesThatItPrints(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, out := io.Pipe()
	done := make(chan error, 1)
	go func() {
		defer out.Close()
		done <- (&demoCommand{Stay: true, Listen: "127.0.0.1:0", AdminListen: "127.0.0.1:0"}).play(ctx, terminal{out: out})
	}()
	address, tried := regexp.MustCompile(`(http://\S+)(?: -d '(.*)')?$`), 0
	for lines := bufio.NewScanner(printed); tried < 3 && lines.Scan(); {
		found := address.FindStringSubmatch(lines.Text())
		if found == nil {
			continue
		}
		tried++
		var response *http.Response
		var err error
		if found[2] == "" {
			response, err = http.Get(found[1])
		} else {
			response, err = http.Post(found[1], "application/x-www-form-urlencoded", strings.NewReader(found[2])) // as curl does
		}
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Errorf("%s: %s", lines.Text(), response.Status)
		}
	}
	stop()
	if err := <-done; err != nil || tried != 3 {
		t.Errorf("after %d addresses: %v", tried, err)
	}
}

func TestDemoLeavesATakenPortOnlyIfItWasNotAskedFor(t *testing.T) {
	holder, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer holder.Close()
	taken := holder.Addr().String()

	listener, err := demoListener("--listen", "", taken)
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	if _, err := demoListener("--listen", taken, "127.0.0.1:0"); err == nil || !strings.Contains(err.Error(), "--listen: listen tcp "+taken) {
		t.Errorf("got %v", err)
	}
}
