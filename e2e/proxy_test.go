//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const apiKey = "sk-e2e"

// countingLag bounds the wait for a counter. Only a failing test uses it up.
const countingLag = 20 * time.Second

// A turnmend is the built binary, serving.
type turnmend struct {
	url, admin string
}

// startProxy runs the binary with a store, and so a sealing key, of its own.
func startProxy(t *testing.T, upstream string, flags ...string) turnmend {
	t.Helper()
	listen, admin := freeAddress(), freeAddress()
	p := turnmend{url: "http://" + listen, admin: "http://" + admin}
	serve(t, p.admin+"/-/ready", nil, os.Getenv(binaryVariable), append([]string{
		"serve", "--upstream", upstream, "--listen", listen, "--admin-listen", admin, "--store", t.TempDir(),
	}, flags...)...)
	return p
}

// count sums a metric's series that have all the labels, each given as name=value.
// It waits for requests to finish, since a client can end before they are counted.
func (p turnmend) count(t *testing.T, name string, labels ...string) int {
	t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if sum(t, p.scrape(t), "requests_in_flight") == 0 {
			return sum(t, p.scrape(t), name, labels...) // a scrape is not atomic, so the first may have read the metric too soon
		}
	}
	t.Fatal("requests are still in flight")
	return 0
}

func (p turnmend) scrape(t *testing.T) string {
	t.Helper()
	reply, err := http.Get(p.admin + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// sum fails when nothing matches: every series exists from the start, so that is a misspelling.
func sum(t *testing.T, metrics, name string, labels ...string) int {
	t.Helper()
	total, found := 0.0, false
	for line := range strings.Lines(metrics) {
		series, ok := strings.CutPrefix(line, "turnmend_"+name+"{")
		if !ok {
			continue
		}
		pairs, value, _ := strings.Cut(strings.ReplaceAll(series, `"`, ""), "} ")
		has := strings.Split(pairs, ",")
		if slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(has, label) }) {
			continue
		}
		n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if err != nil {
			t.Fatal(err)
		}
		total, found = total+n, true
	}
	if !found {
		t.Fatalf("there is no series turnmend_%s%v", name, labels)
	}
	return int(total)
}

// countAtLeast gives a counter time to reach a value. A compaction is counted
// after its last request has ended, so it can lag when none is in flight.
func (p turnmend) countAtLeast(t *testing.T, least int, name string, labels ...string) int {
	t.Helper()
	deadline := time.Now().Add(countingLag)
	got := p.count(t, name, labels...)
	for got < least && time.Now().Before(deadline) {
		time.Sleep(20 * time.Millisecond)
		got = p.count(t, name, labels...)
	}
	return got
}

func (p turnmend) want(t *testing.T, want int, name string, labels ...string) {
	t.Helper()
	if got := p.countAtLeast(t, want, name, labels...); got != want {
		t.Errorf("turnmend_%s%v = %d, want %d", name, labels, got, want)
	}
}

func (p turnmend) wantSome(t *testing.T, name string, labels ...string) {
	t.Helper()
	if p.countAtLeast(t, 1, name, labels...) == 0 {
		t.Errorf("turnmend_%s%v = 0, want more", name, labels)
	}
}
