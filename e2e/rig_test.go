//go:build e2e

package e2e

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

// A client is an agent with one tool, which appends a file's name to ran.log and returns its text.
type client struct {
	name    string
	dialect string // of its usual provider; "" is openai
	// replaysParsed: it sends back fields of its own, which the provider rejects.
	replaysParsed bool
	// call is how a model asks it for a file.
	call func(file string) simulator.Item
	// converse sends the prompts in one conversation, in a directory that is also its home.
	converse func(t *testing.T, dir, origin string, prompts []string) outcome
}

// An outcome is what a client's user sees.
type outcome struct {
	Answers []string
	Error   string
}

// A rig is a client, the binary and a simulated provider, in a row.
type rig struct {
	turnmend
	client   client
	provider *simulator.Provider
	model    *player
	dir      string
}

// newRig gives the proxy the profile of the provider's dialect, unless the flags name one.
func newRig(t *testing.T, c client, s script, provider simulator.Options, flags ...string) *rig {
	t.Helper()
	r := &rig{client: c, model: &player{script: s, call: c.call}, dir: t.TempDir()}
	for _, name := range s.files() {
		write(t, filepath.Join(r.dir, name), fileMark(name)+"\n"+filler(s.fileSize))
	}
	provider.Dialect = cmp.Or(provider.Dialect, c.dialect, "openai")
	provider.Model, provider.Keep = r.model.reply, true
	r.provider = simulator.New(provider)
	if !slices.Contains(flags, "--profile") {
		flags = append(flags, "--profile", provider.Dialect)
	}
	r.turnmend = startProxy(t, listen(t, withoutLookUps(r.provider)), flags...)
	return r
}

// withoutLookUps keeps the proxy's questions about the server out of a provider's record.
func withoutLookUps(provider http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, "/responses") {
			http.NotFound(w, r)
			return
		}
		provider.ServeHTTP(w, r)
	})
}

func listen(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func write(tb testing.TB, path, text string) {
	tb.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		tb.Fatal(err)
	}
}

func (r *rig) converse(t *testing.T) outcome {
	t.Helper()
	return r.client.converse(t, r.dir, r.url, r.model.prompts())
}

// ran returns the arguments of each run of the client's tool.
func (r *rig) ran(t *testing.T) []string {
	t.Helper()
	return ranIn(t, r.dir)
}

func ranIn(t *testing.T, dir string) []string {
	t.Helper()
	log, err := os.ReadFile(filepath.Join(dir, "ran.log"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	return strings.Fields(string(log))
}

// complete holds the conversation, and requires all of it to go well.
func (r *rig) complete(t *testing.T) {
	t.Helper()
	r.wantComplete(t, r.converse(t))
}

func (r *rig) wantComplete(t *testing.T, got outcome) {
	t.Helper()
	if got.Error != "" || !slices.Equal(got.Answers, r.model.answers()) {
		t.Fatalf("the client got %.100q and the error %q, want %q\nthe provider rejected: %v", got.Answers, got.Error, r.model.answers(), r.rejections())
	}
	if ran := r.ran(t); !slices.Equal(ran, r.model.files()) {
		t.Errorf("the tool ran on %q, want each file once", ran)
	}
	for i, turn := range r.model.played() {
		if fault := r.model.fault(turn); fault != "" {
			t.Fatalf("turn %d: %s in\n%s", i, fault, outline(turn.History))
		}
	}
}

// fault says what a turn's history has lost or doubled, if anything. Every
// prompt must be there. Only a summary may stand for the latest tool output.
func (s script) fault(t turn) string {
	text := textOf(t.History...)
	opaque := holds("compaction")(t.Request) // the provider's own, which may stand for anything
	for _, p := range series(t.task+1, prompt) {
		if !opaque && !strings.Contains(text, p) {
			return p + " is lost"
		}
	}
	for _, mark := range slices.Concat(s.prompts(), s.answers(), series(s.tasks*s.reads, func(n int) string { return fileMark(fileName(n)) }), []string{summaryMark}) {
		if strings.Count(text, mark) > 1 {
			return mark + " is doubled"
		}
	}
	compacted := opaque || strings.Contains(text, summaryMark)
	for n := range t.task*s.reads + t.read {
		if !compacted && !strings.Contains(text, fileName(n)) {
			return "the call for " + fileName(n) + " is lost"
		}
	}
	if latest := fileMark(fileName(t.task*s.reads + t.read - 1)); t.read > 0 && !compacted && !strings.Contains(text, latest) {
		return latest + " is lost"
	}
	return ""
}

func outline(items []simulator.Item) string {
	var lines []string
	for _, it := range items {
		text := strings.Join(strings.Fields(it.Text()), " ")
		lines = append(lines, "  "+cmp.Or(it.Str("role"), it.Type())+": "+text[:min(len(text), 100)])
	}
	return strings.Join(lines, "\n")
}

// saw returns the requests that the provider got, and that match.
func (r *rig) saw(match func(simulator.Request) bool) []simulator.Request {
	return slices.DeleteFunc(r.provider.Requests(), func(request simulator.Request) bool { return !match(request) })
}

func (r *rig) rejections() (all []*simulator.Rejection) {
	for _, request := range r.saw(func(r simulator.Request) bool { return r.Rejected }) {
		all = append(all, request.Error)
	}
	return all
}

// wantRejections leaves out those that the client always causes, if they were healed.
func (r *rig) wantRejections(t *testing.T, want int) {
	t.Helper()
	if r.client.replaysParsed {
		want += r.count(t, "heals_total", "reason=unknown_item_field", "outcome=healed")
	}
	if got := r.rejections(); len(got) != want {
		t.Errorf("the provider rejected %d requests, want %d: %v", len(got), want, got)
	}
	r.want(t, want, "rejections_total")
}

// lastTurn returns the history behind the final answer.
func (r *rig) lastTurn() []simulator.Item {
	turns := r.model.played()
	return turns[len(turns)-1].History
}

func holds(kind string) func(simulator.Request) bool {
	return func(r simulator.Request) bool {
		return slices.ContainsFunc(r.Items, func(it simulator.Item) bool { return it.Type() == kind })
	}
}
