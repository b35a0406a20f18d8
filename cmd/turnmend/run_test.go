package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnmend/turnmend/internal/simulator"
)

// waitingAgent prints its base URL, and then exits with the status that it reads.
const waitingAgent = `trap '' INT
echo "$OPENAI_BASE_URL"
read status
[ "$status" = killed ] && kill -KILL $$
exit "$status"`

// An agentRun is turnmend run with waitingAgent.
type agentRun struct {
	*process
	command *exec.Cmd
	baseURL string
	in      io.Writer
	out     *bufio.Scanner
	errors  strings.Builder
}

func (p *process) runIn(project, upstream string, flags ...string) *agentRun {
	args := append([]string{"run", "--upstream", upstream}, flags...)
	r := &agentRun{process: p, command: p.turnmend(append(args, "--", "/bin/sh", "-c", waitingAgent)...)}
	r.command.Dir = filepath.Join(p.dir, project)
	p.must(os.MkdirAll(r.command.Dir, 0o700))
	r.command.Env = []string{quickExit, "HOME=" + p.dir, "TMPDIR=" + p.dir}
	r.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	r.command.Stderr = &r.errors
	in, err := r.command.StdinPipe()
	p.must(err)
	out, err := r.command.StdoutPipe()
	p.must(cmp.Or(err, r.command.Start()))
	r.in, r.out = in, bufio.NewScanner(out)
	if !r.out.Scan() {
		p.Fatalf("the agent did not start: %v, %s", r.command.Wait(), &r.errors)
	}
	r.baseURL = r.out.Text()
	return r
}

// ask requires an answer, and returns it.
func (r *agentRun) ask(path, body string) gjson.Result {
	r.Helper()
	request, err := http.NewRequest(http.MethodPost, r.baseURL+path, strings.NewReader(body))
	r.must(err)
	request.Header.Set("Authorization", "Bearer sk-one")
	reply, err := r.client.Do(request)
	r.must(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if r.must(err); reply.StatusCode != http.StatusOK {
		r.Fatalf("got %d %s", reply.StatusCode, text)
	}
	return gjson.ParseBytes(text)
}

// end types a line, requires an exit status, and returns all that was said.
func (r *agentRun) end(line string, want int) string {
	r.Helper()
	fmt.Fprint(r.in, line)
	_ = r.command.Wait()
	if got := r.command.ProcessState.ExitCode(); got != want {
		r.Errorf("the exit status is %d, want %d: %s", got, want, &r.errors)
	}
	return r.errors.String()
}

func simulated(t *testing.T) string {
	server := httptest.NewServer(simulator.New(simulator.Options{Dialect: "llamacpp"}))
	t.Cleanup(server.Close)
	return server.URL
}

const hello = `{"model":"m","input":"Hello."}`

func TestRunReportsItsTurnsAndLeavesNoFile(t *testing.T) {
	p := newProcess(t)
	r := p.runIn("a", simulated(t))
	r.ask("/responses", `{"model":"m","input":[{"role":"user","content":"Go."},
		{"type":"function_call","call_id":"call_1","name":"f","arguments":"{}"},{"role":"user","content":"Stop."}]}`)
	said := r.end("7\n", 7)
	if !strings.Contains(said, "1 turn,") || !strings.Contains(said, "missing_output=1") || strings.Contains(said, `"msg"`) {
		t.Errorf("it said %q, want the turn, its repair and no log", said)
	}
	if left, _ := filepath.Glob(filepath.Join(p.dir, "turnmend-*")); len(left) > 0 {
		t.Errorf("it left %q", left)
	}
}

func TestRunKeepsTheLogOfAFailure(t *testing.T) {
	p := newProcess(t)
	gone := httptest.NewServer(nil)
	gone.Close()
	r := p.runIn("a", gone.URL)
	reply, err := p.client.Post(r.baseURL+"/responses", "application/json", strings.NewReader(hello))
	p.must(err)
	p.must(reply.Body.Close())
	said, path, _ := strings.Cut(r.end("0\n", 0), "the log is in ")
	logged, _ := os.ReadFile(strings.TrimSpace(path))
	if !strings.Contains(said, "failed requests: ") || !strings.Contains(string(logged), `"msg":"request"`) {
		t.Errorf("it said %q, and logged %q", said, logged)
	}
}

func TestRunEndsWithItsAgentAndNoSooner(t *testing.T) {
	p := newProcess(t)
	upstream := simulated(t)

	r := p.runIn("a", upstream)
	p.must(syscall.Kill(-r.command.Process.Pid, syscall.SIGINT))
	r.ask("/responses", hello)
	r.end("0\n", 0)

	r = p.runIn("a", upstream)
	p.must(r.command.Process.Signal(syscall.SIGTERM))
	r.end("", 143)

	if said := p.runIn("a", upstream).end("killed\n", 137); !strings.Contains(said, "no turn came through") {
		t.Errorf("it said %q", said)
	}

	missing := p.turnmend("run", "--upstream", upstream, "--", "no-such-agent")
	if said, _ := missing.CombinedOutput(); missing.ProcessState.ExitCode() != 127 || !strings.Contains(string(said), "no-such-agent was not found") {
		t.Errorf("got %v and %q", missing.ProcessState, said)
	}
}

func TestRunsShareKeysAndFindTheirSessionsAgain(t *testing.T) {
	p := newProcess(t)
	upstream := simulated(t)
	flags := []string{"--profile", "llamacpp", "--keep-responses", "store"}
	first, second := p.runIn("a", upstream, flags...), p.runIn("b", upstream, flags...)
	p.serve("--upstream", upstream) // neither has its store

	sealed := first.ask("/responses/compact", `{"model":"m","input":[{"role":"user","content":"Plan."},{"role":"assistant","content":"Done."}]}`)
	item := sealed.Get(`output.#(type=="compaction")`).Raw
	id := second.ask("/responses", `{"model":"m","input":[`+item+`,{"role":"user","content":"Go on."}]}`).Get("id").Str
	first.end("0\n", 0)
	second.end("0\n", 0)

	again := p.runIn("b", upstream, flags...)
	again.ask("/responses", `{"model":"m","input":"And then?","previous_response_id":"`+id+`"}`)
	again.end("0\n", 0)
}

func TestRunTellsAnAgentOfTheOnlyModel(t *testing.T) {
	p := newProcess(t)
	p.must(os.WriteFile(filepath.Join(p.dir, "codex"), []byte("#!/bin/sh\necho \"$@\""), 0o700))
	const entry = `{"id":%q,"owned_by":"vllm","max_model_len":8192}`
	one := fmt.Sprintf(entry, "small")
	two := one + "," + fmt.Sprintf(entry, "large")
	for _, c := range []struct{ models, flags, want string }{
		{one, "", `-c model="small" -c model_context_window=8192 exec`},
		{one, "--context-window 4096", `-c model="small" -c model_context_window=4096 exec`},
		{two, "--model large", `-c model="large" -c model_context_window=8192 exec`},
		{two, "", "with --model: small, large"},
		{two, "--profile codex", "with --model: small, large, newest"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			models := c.models
			if r.URL.Query().Has("client_version") { // as the Codex backend hides its newest models
				models += "," + fmt.Sprintf(entry, "newest")
			}
			if r.URL.Path == "/v1/models" {
				fmt.Fprintf(w, `{"data":[%s]}`, models)
			}
		}))
		said, err := p.turnmend(strings.Fields("run --upstream " + server.URL + " " + c.flags + " -- ./codex exec")...).CombinedOutput()
		if server.Close(); err != nil || !strings.Contains(string(said), c.want) {
			t.Errorf("with %q got %v and %q, want %q", c.flags, err, said, c.want)
		}
	}
}
