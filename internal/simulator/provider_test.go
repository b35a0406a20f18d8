package simulator

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

type server struct {
	*Provider
	t   *testing.T
	url string
}

func serve(t *testing.T, o Options) server {
	o.Keep = true
	p := New(o)
	s := httptest.NewServer(p)
	t.Cleanup(s.Close)
	return server{p, t, s.URL + "/v1"}
}

func (s server) try(path string, body []byte) (int, string, error) {
	s.t.Helper()
	resp, err := http.Post(s.url+path, "application/json", bytes.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(reply), err
}

func (s server) post(path string, body []byte) (int, string) {
	s.t.Helper()
	status, reply, err := s.try(path, body)
	if err != nil {
		s.t.Fatal(err)
	}
	return status, reply
}

func (s server) accept(path string, fields Object, items ...Item) Object {
	s.t.Helper()
	status, reply := s.post(path, Body(fields, items...))
	response, err := ParseItem([]byte(reply))
	if status != http.StatusOK || err != nil {
		s.t.Fatalf("got %d %s", status, reply)
	}
	return response
}

func (s server) reject(wording string, fields Object, items ...Item) {
	s.t.Helper()
	if status, reply := s.post("/responses", Body(fields, items...)); status < 400 || !strings.Contains(reply, wording) {
		s.t.Errorf("got %d %.300s, want an error with %q", status, reply, wording)
	}
}

func (s server) lastRequest() Request {
	requests := s.Requests()
	return requests[len(requests)-1]
}

func withTool() Object { return Object{"tools": []Object{Tool("run", "cmd")}} }

func TestJudgesTheIDsThatItIssued(t *testing.T) {
	s := serve(t, Options{})
	first := s.accept("/responses", withTool(), User("Go"))
	reasoning, call := first.List("output")[0], first.List("output")[1]
	output := Output(call.Str("call_id"), "ok")

	s.accept("/responses", nil, reasoning, call, output)
	s.accept("/responses", nil, Reference(reasoning.ID()), Reference(call.ID()), output)
	s.reject(reasoning.ID(), nil, call, output)
	s.reject("No tool output", nil, Reference(reasoning.ID()), Reference(call.ID()), User("And?"))

	chained := Object{"previous_response_id": first.ID()}
	s.accept("/responses", chained, output)
	s.reject("No tool output", chained, User("And?"))
	s.reject("Duplicate item", chained, Reference(reasoning.ID()), output)
}

func TestKeepsNothingWithStorageOff(t *testing.T) {
	s := serve(t, Options{})
	first := s.accept("/responses", withTool().With("store", false), User("Go"))
	reasoning := first.List("output")[0]
	s.reject("not found", nil, Reference(reasoning.ID()))
	s.reject("previous_response_not_found", Object{"previous_response_id": first.ID()}, User("And?"))
	s.accept("/responses", nil, reasoning.Without("id"), Say("Hi"), User("And?"))
	s.reject("item_id did not match", nil, reasoning.With("id", "rs_other"), Say("Hi").With("id", "msg_1"))
	serve(t, Options{Dialect: "azure"}).reject("organization_id", nil, reasoning.Without("id"))
}

func TestPromptCache(t *testing.T) {
	s := serve(t, Options{})
	history := []Item{User(strings.Repeat("word ", 500)), Say("Yes")}
	s.accept("/responses", nil, history...)
	for _, c := range []struct {
		fields Object
		want   int
	}{
		{Object{"tool_choice": "none"}, sumTokens(history)},
		{Object{"model": "other"}, 0},
		{Object{"prompt_cache_key": "k"}, 0},
		{Object{"reasoning": Object{"effort": "low"}}, 0},
		{withTool(), 0},
	} {
		s.accept("/responses", c.fields, append(history, User("More"))...)
		if got := s.lastRequest().Cached; got != c.want {
			t.Errorf("%v: cached %d, want %d", c.fields, got, c.want)
		}
	}
}

func TestOverflow(t *testing.T) {
	history := []Item{User(strings.Repeat("word ", 500)), User("Short")}
	serve(t, Options{Window: 100}).reject("context_length_exceeded", nil, history...)
	serve(t, Options{Window: 100, Dialect: "xai"}).reject("length is 100 but", nil, history...)
	serve(t, Options{Window: 100}).accept("/responses/input_tokens", nil, history...)

	ollama := serve(t, Options{Window: 100, Dialect: "ollama"})
	ollama.accept("/responses", nil, history...)
	if got := ollama.lastRequest().History; len(got) != 1 || got[0].Text() != "Short" {
		t.Errorf("the model saw %v", got)
	}
}

func TestAzureCallsAToolThatWasNotOffered(t *testing.T) {
	s := serve(t, Options{Dialect: "azure"})
	for choice, want := range map[string]string{"auto": "function_call", "none": "message"} {
		reply := s.accept("/responses", Object{"tool_choice": choice}, Call("c", "run", "{}"), Output("c", "ok"), User("Summarise"))
		if got := reply.List("output")[0].Type(); got != want {
			t.Errorf("tool_choice %s: got a %s", choice, got)
		}
	}
}

func TestNativeCompaction(t *testing.T) {
	s := serve(t, Options{})
	history := []Item{User("Go"), Say(strings.Repeat("word ", 5000)), User("More")}
	for name, reply := range map[string]Object{
		"compact": s.accept("/responses/compact", nil, history...),
		"trigger": s.accept("/responses", nil, append(history, Item{"type": "compaction_trigger"})...),
		"managed": s.accept("/responses", Object{"context_management": []Object{{"type": "compaction", "compact_threshold": 1000}}}, history...),
	} {
		s.accept("/responses", nil, slices.Concat(history, reply.List("output"))...)
		if got := s.lastRequest().Tokens; got > 1000 {
			t.Errorf("%s left %d tokens", name, got)
		}
	}
	if status, _ := serve(t, Options{Dialect: "llamacpp"}).post("/responses/compact", Body(nil, history...)); status != http.StatusNotFound {
		t.Errorf("llama.cpp answered %d", status)
	}
	serve(t, Options{Dialect: "generic"}).reject("Invalid value: 'compaction_trigger'", nil, Item{"type": "compaction_trigger"})
}

func TestReadsCompressedBodies(t *testing.T) {
	var zipped bytes.Buffer
	body := Body(nil, User("Go"))
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write(body)
	_ = w.Close()
	s := serve(t, Options{})
	r := httptest.NewRequest(http.MethodPost, "/responses", &zipped)
	r.Header.Set("Content-Encoding", "gzip")
	s.ServeHTTP(httptest.NewRecorder(), r)
	if got := s.lastRequest(); got.Rejected || !bytes.Equal(got.Body, body) {
		t.Errorf("got %s, %v", got.Body, got.Error)
	}
}
