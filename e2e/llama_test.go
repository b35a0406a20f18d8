//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/simulator"
)

const llamaWindow = 4096

// A result is a reply. Of a stream, it has the last event's response.
type result struct {
	simulator.Object
	status int
	header http.Header
}

func post(t *testing.T, url string, stream bool, items ...simulator.Item) result {
	t.Helper()
	return postBody(t, url, simulator.Body(simulator.Object{"stream": stream}, items...))
}

func postBody(t *testing.T, url string, request []byte) result {
	t.Helper()
	return postAs(t, http.Header{}, url, request)
}

func postAs(t *testing.T, header http.Header, url string, payload []byte) result {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(payload))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatalf("%v after %s", err, body)
	}
	body = bytes.TrimSuffix(bytes.TrimSpace(body), []byte("data: [DONE]")) // as LiteLLM ends a stream
	_, lastEvent, streamed := bytes.Cut(body[max(0, bytes.LastIndex(body, []byte("\ndata: "))):], []byte("\ndata: "))
	if streamed {
		body = lastEvent
	}
	object, err := simulator.ParseItem(bytes.TrimSpace(body))
	if err != nil {
		t.Fatalf("%v in %s", err, body)
	}
	if streamed {
		object = object.Child("response")
	}
	return result{object, reply.StatusCode, reply.Header}
}

// accepted requires a complete answer, and returns its input tokens.
func (r result) accepted(t *testing.T) int {
	t.Helper()
	tokens, err := strconv.Atoi(fmt.Sprint(r.Child("usage")["input_tokens"]))
	if r.status != http.StatusOK || r.Str("status") != "completed" || err != nil {
		t.Fatalf("got %d %s, want a completed response", r.status, r.JSON())
	}
	return tokens
}

func (r result) rejected(t *testing.T) {
	t.Helper()
	if r.status < http.StatusBadRequest {
		t.Fatalf("llama-server itself answers %d, so the history tests nothing", r.status)
	}
}

// steps returns a history of tool calls, with so many bytes in each output and in the prose before it.
func steps(n, output, prose int) []simulator.Item {
	items := []simulator.Item{simulator.User(prompt(0))}
	for i := range n {
		id := fmt.Sprint("call_", i)
		items = append(items, simulator.Say("Next. "+filler(prose)), callReadFile(fileName(i)).With("call_id", id), simulator.Output(id, filler(output)))
	}
	return items
}

// One server serves every case, each through a proxy that has learnt nothing.
func TestLlamaServer(t *testing.T) {
	t.Parallel()
	server := startLlama(t, parrotModel())
	llama := server.origin
	for _, profile := range []string{"llamacpp", "generic"} {
		for name, test := range map[string]func(*testing.T, string, turnmend){
			"overflow of tool output": overflowIsHealed(steps(8, 600, 0), "mask", false),
			"overflow of prose":       overflowIsHealed(steps(8, 0, 600), "summary", true),
			"overflow of one message": finalOverflowIsMarked,
			"opaque reasoning":        opaqueReasoningIsAccepted,
			"other tools":             otherToolsAreAccepted,
			"compact":                 compacts("/v1/responses/compact"),
			"trigger":                 compacts("/v1/responses", simulator.Item{"type": "compaction_trigger"}),
		} {
			server.run(t, profile+"/"+name, func(t *testing.T) { test(t, llama, startProxy(t, llama+"/v1", "--profile", profile)) })
		}
	}
	for _, c := range []client{nodeSDK("agents", "default"), goSDK()} {
		server.run(t, c.name, func(t *testing.T) { readsLlama(t, llama, c) })
	}
}

// The model calls no tool, but the client must read the server's stream and replay its items.
func readsLlama(t *testing.T, llama string, c client) {
	p := startProxy(t, llama+"/v1", "--profile", "llamacpp")
	if got := c.converse(t, t.TempDir(), p.url, series(2, prompt)); !slices.Equal(got.Answers, []string{parrotReply, parrotReply}) {
		t.Errorf("got %+v, want two answers", got)
	}
	p.want(t, 2, "requests_total", "outcome=ok")
}

func overflowIsHealed(history []simulator.Item, method string, stream bool) func(*testing.T, string, turnmend) {
	return func(t *testing.T, llama string, p turnmend) {
		post(t, llama+"/v1/responses", stream, history...).rejected(t)
		got := post(t, p.url+"/v1/responses", stream, history...)
		got.accepted(t)
		if healed := got.header.Get("X-Turnmend-Healed"); healed != "context_length_exceeded" {
			t.Errorf("X-Turnmend-Healed is %q", healed)
		}
		p.wantSome(t, "compactions_total", "trigger=overflow", "method="+method, "outcome=committed")
		p.want(t, 0, "rejections_total", "reason=unknown")

		// The window and the checkpoint are remembered, so the next turn does not fail first.
		post(t, p.url+"/v1/responses", stream, slices.Concat(history, got.List("output"), []simulator.Item{simulator.User(prompt(1))})...).accepted(t)
		p.want(t, 1, "requests_total", "kind=turn", "outcome=healed")
		p.want(t, 1, "requests_total", "kind=turn", "outcome=ok")
	}
}

// A user's newest words are never cut, so the error must reach the client in a form that it knows.
func finalOverflowIsMarked(t *testing.T, _ string, p turnmend) {
	got := post(t, p.url+"/v1/responses", false, simulator.User(filler(2*llamaWindow)))
	e := got.Child("error")
	if got.status != http.StatusBadRequest || e.Str("code") != "context_length_exceeded" ||
		!strings.Contains(e.Str("message"), "exceeds the context window") || !strings.Contains(e.Str("message"), strconv.Itoa(llamaWindow)) {
		t.Errorf("got %d %s, want a 400 with the code, the words and the server's message", got.status, got.JSON())
	}
	p.want(t, 1, "rejections_total", "reason=context_length_exceeded")
}

func opaqueReasoningIsAccepted(t *testing.T, llama string, p turnmend) {
	history := []simulator.Item{
		simulator.User(prompt(0)),
		simulator.Reasoning("rs_1", "gAAAAAopaque"), callReadFile(fileName(0)).With("call_id", "call_1").With("id", "fc_1"),
		simulator.Output("call_1", filler(1000)),
	}
	wantMended(t, llama, p, history, 1000)
}

func otherToolsAreAccepted(t *testing.T, llama string, p turnmend) {
	text := filler(500)
	history := []simulator.Item{
		simulator.User(prompt(0)),
		simulator.CustomCall("call_1", "exec", "pwd"), simulator.CustomOutput("call_1", text),
		{"type": "web_search_call", "id": "ws_1", "status": "completed", "action": simulator.Object{"type": "search", "query": "foxes"}},
		{"type": "shell_call", "call_id": "call_2", "action": simulator.Object{"commands": []string{"ls"}}},
		{"type": "shell_call_output", "call_id": "call_2", "output": []simulator.Object{
			{"stdout": text, "stderr": "", "outcome": simulator.Object{"type": "exit", "exit_code": 0}},
		}},
		{"type": "apply_patch_call", "call_id": "call_3", "status": "completed", "operation": simulator.Object{"type": "delete_file", "path": "a.txt"}},
		{"type": "apply_patch_call_output", "call_id": "call_3", "status": "completed", "output": text},
		{"type": "mcp_call", "id": "mcp_1", "server_label": "docs", "name": "search", "arguments": "{}", "output": text},
		{"role": "assistant", "content": answer(0)},
		simulator.User(prompt(1)),
	}
	wantMended(t, llama, p, history, 4*len(text))
}

// wantMended requires that a history which the server rejects is accepted with
// its tools' text, which is a token a byte, and the second time without a rejection.
func wantMended(t *testing.T, llama string, p turnmend, history []simulator.Item, text int) {
	t.Helper()
	post(t, llama+"/v1/responses", false, history...).rejected(t)
	got := post(t, p.url+"/v1/responses", false, history...)
	if tokens := got.accepted(t); tokens < text || got.header.Get("X-Turnmend-Repairs") == "" {
		t.Errorf("the model read %d tokens after the repairs %q, want at least %d and a named repair", tokens, got.header.Get("X-Turnmend-Repairs"), text)
	}
	rejections := p.count(t, "rejections_total")
	post(t, p.url+"/v1/responses", true, history...).accepted(t)
	p.want(t, rejections, "rejections_total")
	p.want(t, 0, "rejections_total", "reason=unknown")
}

// compacts asks for the compaction of a history that is itself over the window, and goes on from the result.
func compacts(path string, trigger ...simulator.Item) func(*testing.T, string, turnmend) {
	return func(t *testing.T, llama string, p turnmend) {
		request, stream := append(steps(8, 300, 300), trigger...), len(trigger) > 0
		post(t, llama+path, stream, request...).rejected(t)
		got := post(t, p.url+path, stream, request...)
		output := got.List("output")
		sealed := slices.DeleteFunc(slices.Clone(output), func(it simulator.Item) bool { return it.Type() != "compaction" })
		if got.status != http.StatusOK || len(sealed) != 1 {
			t.Fatalf("got %d %s, want exactly one compaction item", got.status, got.JSON())
		}
		p.want(t, 1, "compactions_total", "trigger=client", "outcome=committed")

		next := simulator.User(prompt(1))
		alone := post(t, llama+"/v1/responses", false, next).accepted(t)
		if tokens := post(t, p.url+"/v1/responses", true, append(output, next)...).accepted(t); tokens < alone+len(prompt(0))+len(fileName(0)) {
			t.Errorf("the model read %d tokens, and %d of the new prompt alone: the item was not opened", tokens, alone)
		}
	}
}
