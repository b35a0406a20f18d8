package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"
)

func TestAnUnreadLogHoldsUpNeitherRequestsNorTheStop(t *testing.T) {
	p := newProcess(t)
	url, _ := p.provider("Hi")
	p.serve("--upstream", url, "--store", "memory:")
	for range 600 { // their lines would fill a pipe twice
		p.turn("", "Hi")
	}
	p.expect(p.status+"/metrics", "", "", http.StatusOK, "turnmend_log_lines_dropped_total 0")
	p.must(p.command.Process.Signal(syscall.SIGTERM))
	p.must(p.command.Wait())
}

func TestEachLineIsWrittenOrOwnedUpTo(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var dropped atomic.Int64
	q := newLogQueue(writer, "json", func(lines int) { dropped.Add(int64(lines)) })
	const lineSize, lines = 1 << 10, 3 * logQueueSize >> 10
	for n := range lines {
		fmt.Fprintf(q, "%-*s\n", lineSize-1, fmt.Sprintf(`{"n":%d}`, n))
	}
	if held := (lines - dropped.Load()) * lineSize; held < logQueueSize || held > 2*logQueueSize+1<<20 {
		t.Errorf("%d bytes are held", held)
	}
	go func() {
		q.close()
		_ = writer.Close()
	}()
	var next, lost int64
	for log := bufio.NewScanner(reader); log.Scan(); {
		line := gjson.Parse(log.Text())
		if line.Get("msg").Str == "log lines lost" {
			lost += line.Get("lines").Int()
			next += line.Get("lines").Int()
			continue
		}
		if line.Get("n").Int() != next {
			t.Fatalf("line %d is %s", next, line)
		}
		next++
	}
	if next != lines || lost != dropped.Load() {
		t.Errorf("the log accounts for %d of %d lines, and %d of %d dropped", next, lines, lost, dropped.Load())
	}
}

// A smallDisk takes as many bytes as it has room for.
type smallDisk struct {
	held bytes.Buffer
	room atomic.Int64
}

func (d *smallDisk) Write(data []byte) (int, error) {
	n, _ := d.held.Write(data[:min(len(data), int(d.room.Load()))])
	d.room.Add(-int64(n))
	if n < len(data) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func TestLinesThatAFullDiskRefusedAreOwnedUpTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := &smallDisk{}
		disk.room.Store(6)
		q := newLogQueue(disk, "text", func(int) {})
		fmt.Fprint(q, "one\ntwo\nthree\n")
		synctest.Wait()
		disk.room.Store(1000)
		fmt.Fprint(q, "four\n")
		q.close()
		got := disk.held.String()
		if !strings.HasPrefix(got, "one\ntw\nfour\n") || !strings.HasSuffix(got, `msg="log lines lost" lines=2`+"\n") {
			t.Errorf("the log is %q", got)
		}
	})
}
