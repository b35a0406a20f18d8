//go:build linux && soak

package soak

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/turnmend/turnmend/bench/load/process"
)

const sealingKey = "UFJJVkFURSBrZXkgZm9yIHRoZSBzb2FrLCAzMiBiLi4="

// A replica is turnmend on fixed addresses, with one log through all its restarts.
// Its methods are for the test's goroutine.
type replica struct {
	*process.Process
	t                   *testing.T
	spec                process.Spec
	addr, admin, config string
}

func startReplica(t *testing.T, binary func() (string, error), config string, flags ...string) *replica {
	t.Helper()
	path, err := binary()
	must(t, err)
	addrs := []string{freeAddress(t), freeAddress(t)}
	dir := t.TempDir()
	r := &replica{t: t, addr: addrs[0], admin: addrs[1], config: filepath.Join(dir, "turnmend.yaml")}
	r.spec = process.Spec{
		Command: append([]string{path, "serve", "--config", r.config, "--listen", r.addr, "--admin-listen", r.admin}, flags...),
		// As many bodies are indexed at once as there are cores, so the peak depends on their number.
		Env: []string{"TURNMEND_KEYS=" + sealingKey, "GOMAXPROCS=2"}, Log: filepath.Join(dir, "log"), Addrs: addrs,
	}
	r.start(config)
	t.Cleanup(func() { r.Kill() })
	return r
}

// portsTried counts ports that are below the ephemeral range and redistest's. No other
// socket is given one while its replica is starting, or is down after kill -9.
var portsTried atomic.Int32

func freeAddress(t *testing.T) string {
	t.Helper()
	const first, count = 12000, 8000
	var failure error
	for range count {
		// The process id keeps two soaks on one machine apart.
		port := first + (100*os.Getpid()+int(portsTried.Add(1)))%count
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err == nil {
			must(t, listener.Close())
			return listener.Addr().String()
		}
		failure = err
	}
	t.Fatalf("no port is free: %v", failure)
	return ""
}

func (r *replica) start(config string) {
	must(r.t, os.WriteFile(r.config, []byte(config), 0o600))
	started, err := process.Start(r.spec)
	must(r.t, err)
	r.Process = started
	r.get("/-/ready")
}

// reload returns once the replica has counted the reload under an outcome.
func (r *replica) reload(config, outcome string) {
	counter := `turnmend_config_reloads_total{outcome="` + outcome + `"}`
	before := r.metrics().get(counter)
	must(r.t, os.WriteFile(r.config, []byte(config), 0o600))
	must(r.t, r.Signal(syscall.SIGHUP))
	eventually(r.t, 20*time.Second, func() string {
		if r.metrics().get(counter) == before {
			return counter + " has not moved"
		}
		return ""
	})
}

func (r *replica) get(path string) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 30 * time.Second}
	reply, err := client.Get("http://" + r.admin + path)
	if err != nil {
		log := r.log()
		r.t.Fatalf("%v; the log ends:\n%s", err, log[max(0, len(log)-4000):])
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		r.t.Fatalf("%s: %s, %v", path, reply.Status, err)
	}
	return string(text)
}

// A scrape is the metrics at one moment.
type scrape struct {
	t    *testing.T
	text string
}

func (r *replica) metrics() scrape { return scrape{r.t, r.get("/metrics")} }

// get sums the series whose name and labels start with a prefix. There must be one.
func (s scrape) get(prefix string) (sum float64) {
	found := false
	for line := range strings.Lines(s.text) {
		if rest, ok := strings.CutPrefix(line, prefix); ok && (rest[0] == ' ' || rest[0] == '{') {
			value, err := strconv.ParseFloat(strings.TrimSpace(rest[strings.LastIndexByte(rest, ' '):]), 64)
			must(s.t, err)
			sum, found = sum+value, true
		}
	}
	if !found {
		s.t.Fatalf("there is no metric %s", prefix)
	}
	return sum
}

func (r *replica) log() string {
	text, err := os.ReadFile(r.spec.Log)
	must(r.t, err)
	return string(text)
}

// logged counts the log's requests and compactions by outcome. Unlike the
// metrics, the log outlives kill -9.
func (r *replica) logged(counts map[string]int) {
	for line := range strings.Lines(r.log()) {
		var entry struct{ Msg, Method, Outcome string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Outcome != "" {
			counts["logged: "+strings.Join(strings.Fields(fmt.Sprintln(entry.Msg, entry.Method, entry.Outcome)), " ")]++
		}
	}
}

// Each pattern starts with plain text, which regexp finds quickly. One pattern
// with all the alternatives takes seconds a page under the race detector.
var (
	// private matches our marks, the simulator's item ids and blobs, the conversations' prose and the sealing key.
	private = compileAll(slices.Concat(words, []string{
		markPrefix, "rs_" + idEnd, "msg_" + idEnd, "fc_" + idEnd, "call_" + idEnd, "gAAAAAB", sealingKey,
	})...)
	crashed = compileAll("panic", "DATA RACE", "fatal error", `"internal(_error)?"`)
)

const idEnd = `[0-9A-Za-z]{16}`

func compileAll(patterns ...string) (compiled []*regexp.Regexp) {
	for _, pattern := range patterns {
		compiled = append(compiled, regexp.MustCompile(pattern))
	}
	return compiled
}

// checkAdmin fails if the admin listener shows anything private.
func (r *replica) checkAdmin() {
	for _, path := range []string{"/metrics", "/diagnostics", "/"} {
		r.forbid(private, path, r.get(path))
	}
}

// stop ends the replica as an operator would, and judges its log.
func (r *replica) stop() {
	r.checkAdmin()
	if err := r.Stop(30 * time.Second); err != nil {
		r.t.Errorf("after SIGTERM: %v", err)
	}
	r.forbid(private, "the log", r.log())
	r.forbid(crashed, "the log", r.log())
}

func (r *replica) forbid(patterns []*regexp.Regexp, where, text string) {
	for _, pattern := range patterns {
		if at := pattern.FindStringIndex(text); at != nil {
			r.t.Errorf("%s holds %q:\n%s", where, text[at[0]:at[1]], text[max(0, at[0]-300):min(len(text), at[1]+3000)])
			return
		}
	}
}
