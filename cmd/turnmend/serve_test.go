package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const (
	plainTurn    = `{"model":"m","input":"Hello"}`
	streamedTurn = `{"model":"m","input":"Hello","stream":true}`
)

func (p *process) turn(prefix, answer string) {
	p.Helper()
	p.expect(p.proxy+prefix+"/v1/responses", "key", plainTurn, http.StatusOK, answer)
}

// openStream starts a stream, and returns a function that reads it to its end and reports whether it was whole.
func (p *process) openStream() (whole func() bool) {
	reply := p.send(p.proxy+"/v1/responses", "key", streamedTurn)
	return func() bool {
		events, err := io.ReadAll(reply.Body)
		completed := strings.Contains(string(events), "response.completed")
		if completed != (err == nil) {
			p.Errorf("a stream ended with %v after:\n%s", err, events)
		}
		return completed
	}
}

func TestServeNeedsOnlyAnUpstream(t *testing.T) {
	p := newProcess(t)
	url, _ := p.provider("Hi")
	p.serve("--upstream", url+"?api-key=hunter2")
	if u := p.started.Get("upstreams.default"); u.Get("url").Str != url || u.Get("profile").Str != "auto" || strings.Contains(p.started.Raw, "hunter2") {
		t.Error(p.started)
	}
	if _, err := os.Stat(filepath.Join(p.started.Get("store").Str, "turnmend.keys")); err != nil || !strings.HasPrefix(p.started.Get("store").Str, p.dir) {
		t.Error("the store is not at home: ", err)
	}
	p.signal(syscall.SIGHUP, "reloaded")
	p.turn("", "Hi")
	p.expect(p.status+"/-/ready", "", "", http.StatusOK, "")
	p.signal(os.Interrupt, "draining")
	p.exitsCleanly()
}

func TestWhatIsTakenIsNamed(t *testing.T) {
	p := newProcess(t)
	url, _ := p.provider("Hi")
	p.serve("--upstream", url)
	taken := p.started.Get("listen").Str
	for flag, want := range map[string]string{
		"--listen=" + taken: "give --listen another port", "--admin-listen=" + taken: "give --admin-listen another port", "--mode=report": "locked by another process",
	} {
		second := p.turnmend("serve", "--upstream", url, flag)
		if said, _ := second.CombinedOutput(); second.ProcessState.ExitCode() != 2 || !strings.Contains(string(said), want) {
			t.Errorf("%s: %v: %s", flag, second.ProcessState, said)
		}
	}
}

func TestUnsealAndCheckConfigRunBesideTheServer(t *testing.T) {
	p := newProcess(t)
	url, resume := p.provider("The user wants to visit Lisbon in May, and nothing is booked yet.")
	resume()
	p.write("turnmend.yaml", "upstream: "+url+"\nprofile_overrides: {compact: unsupported}")
	p.serve("--config", "turnmend.yaml")
	compacted := p.expect(p.proxy+"/v1/responses/compact", "key",
		`{"model":"m","input":[{"role":"user","content":"Plan the trip."},{"role":"assistant","content":"Lisbon, then."},{"role":"user","content":"Yes."}]}`, http.StatusOK, "turnmend.1.")
	p.write("request.json", `{"input":[`+gjson.Get(compacted, `output.#(type=="compaction")`).Raw+`]}`)
	if plain, err := p.turnmend("unseal", "request.json").CombinedOutput(); err != nil || !strings.Contains(string(plain), "Plan the trip.") {
		t.Errorf("%v: %s", err, plain)
	}
	p.must(p.turnmend("serve", "--config", "turnmend.yaml", "--check-config").Run())
}

func TestADrainLetsAStreamFinish(t *testing.T) {
	p := newProcess(t)
	url, resume := p.provider("Hi")
	p.serve("--upstream", url, "--log-level", "error")
	whole := p.openStream()
	p.signal(syscall.SIGTERM, "draining")
	// The line is logged just before readiness changes.
	deadline := time.Now().Add(time.Minute)
	for p.send(p.status+"/-/ready", "", "").StatusCode == http.StatusOK && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
	p.expect(p.status+"/-/ready", "", "", http.StatusServiceUnavailable, "draining")
	p.expect(p.status+"/metrics", "", "", http.StatusOK, "turnmend_")
	if resume(); !whole() {
		t.Error("the stream was cut")
	}
	p.exitsCleanly()
}

func TestADrainThatIsCutShortStillExitsCleanly(t *testing.T) {
	for cause, timeout := range map[string]string{"the drain timeout": "50ms", "a second signal": "1h"} {
		t.Run(cause, func(t *testing.T) {
			p := newProcess(t)
			url, _ := p.provider("Hi")
			p.serve("--upstream", url, "--store", "memory:", "--drain-timeout", timeout)
			whole := p.openStream()
			if p.signal(syscall.SIGTERM, "draining"); cause == "a second signal" {
				p.must(p.command.Process.Signal(os.Interrupt))
			}
			if whole() || p.await("open requests were broken off").Get("by").Str != cause {
				t.Error("the stream was not broken off by ", cause)
			}
			p.exitsCleanly()
		})
	}
}

func TestAReloadDropsNoStreamAndABadFileChangesNothing(t *testing.T) {
	p := newProcess(t)
	first, resume := p.provider("From the first")
	second, _ := p.provider("From the second")
	p.write("turnmend.yaml", "upstream: "+first)
	p.serve("--config", "turnmend.yaml")
	whole := p.openStream()

	next := fmt.Sprintf("upstreams:\n- {name: new, url: %q}\n- {name: old, prefix: /old, url: %q}\n", second, first)
	p.write("turnmend.yaml", next+"store_size: 1GiB\nlog_level: error")
	if keys := p.signal(syscall.SIGHUP, "these changes need a restart").Get("keys").Raw; keys != `["store_size"]` {
		t.Error(keys)
	}
	p.turn("", "From the second")
	p.turn("/old", "From the first")
	if resume(); !whole() {
		t.Error("the stream was cut")
	}

	p.write("turnmend.yaml", "upstream: "+first+"\nmod: report")
	if cause := p.signal(syscall.SIGHUP, "reload failed").Get("error").Str; !strings.HasPrefix(cause, "turnmend.yaml:2:") {
		t.Error(cause)
	}
	p.turn("", "From the second")
	p.expect(p.status+"/metrics", "", "", http.StatusOK, "turnmend_config_last_reload_successful 0")

	p.write("turnmend.yaml", next)
	p.signal(syscall.SIGHUP, "reloaded")
	p.expect(p.status+"/metrics", "", "", http.StatusOK, "turnmend_config_last_reload_successful 1")
	p.turn("", "From the second")
	p.await("request") // at the level that the file now leaves to its default
}

func TestAReloadRenewsTheCertificateAndTheToken(t *testing.T) {
	p := newProcess(t)
	url, resume := p.provider("Hi", p.certify("provider"))
	upstream := "upstream: " + url + "\nupstream_ca: provider.pem\n"
	p.write("turnmend.yaml", upstream+"tls_cert: proxy.pem\ntls_key: proxy.key")
	p.write("token", "old\n")
	certificate := p.certify("proxy")
	p.serve("--config", "turnmend.yaml", "--admin-token-file", "token")
	p.trust(certificate)
	whole := p.openStream()
	p.expect(p.status+"/metrics", "old", "", http.StatusOK, "")

	p.write("token", "new\n")
	p.trust(p.certify("proxy"))
	p.signal(syscall.SIGHUP, "reloaded")
	p.turn("", "Hi")
	p.expect(p.status+"/metrics", "old", "", http.StatusUnauthorized, "")
	p.expect(p.status+"/metrics", "new", "", http.StatusOK, "")

	p.write("token", "") // caught while it is being written
	p.signal(syscall.SIGHUP, "reload failed")
	p.expect(p.status+"/metrics", "", "", http.StatusUnauthorized, "")

	p.write("token", "new\n")
	p.write("turnmend.yaml", upstream)
	p.signal(syscall.SIGHUP, "these changes need a restart")
	p.turn("", "Hi")
	if resume(); !whole() {
		t.Error("the stream was cut")
	}
}

func TestLimitsReachTheProxy(t *testing.T) {
	p := newProcess(t)
	url, _ := p.provider("Hi")
	p.serve("--upstream", url, "--max-body", "1KiB", "--require-tools", "query")
	p.expect(p.proxy+"/v1/responses", "key", plainTurn, http.StatusBadRequest, "query")
	p.expect(p.proxy+"/v1/responses", "key", plainTurn+strings.Repeat(" ", 1024), http.StatusRequestEntityTooLarge, "")
}

func TestAFailingStoreIsLoggedAndCountedWithoutItsPassword(t *testing.T) {
	p := newProcess(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	defer silent.Close()
	url, _ := p.provider("Hi")
	p.variables = []string{"TURNMEND_KEYS=" + strings.Repeat("A", 43), "TURNMEND_STORE=redis://:hunter2@" + silent.Addr().String()}
	p.serve("--upstream", url)
	p.turn("", "Hi")
	p.signal(syscall.SIGHUP, "reloaded")
	if log := p.logged.String(); !strings.Contains(log, `"msg":"store error"`) || strings.Contains(log, "hunter2") {
		t.Error("want a store error and no password")
	}
	if metrics := p.expect(p.status+"/metrics", "", "", http.StatusOK, `turnmend_store_errors_total{op="read"}`); strings.Contains(metrics, `turnmend_store_errors_total{op="read"} 0`) {
		t.Error("no failed read was counted")
	}
}

func TestServeWarnsOfAnUnknownVariable(t *testing.T) {
	p := newProcess(t)
	p.variables = []string{"TURNMEND_ADMIN_TOKN=hunter2"}
	url, _ := p.provider("Hi")
	p.serve("--upstream", url, "--log-level", "error")
	if log := p.logged.String(); !strings.Contains(log, `"name":"TURNMEND_ADMIN_TOKN","nearest":"TURNMEND_ADMIN_TOKEN"`) || strings.Contains(log, "hunter2") {
		t.Error(log)
	}
}
