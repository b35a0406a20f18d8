package proxy_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"

	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/store"
)

// strictProvider stands in for a provider that wants an output for a call.
func strictProvider(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	body, err := io.ReadAll(r.Body)
	if err != nil || !strings.Contains(string(body), "function_call_output") {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error": {"message": "No tool output found for function call call_1."}}`)
		return
	}
	fmt.Fprint(w, `{"id": "resp_1", "status": "completed", "output": []}`)
}

// A provider rejects a history whose call has no output. Through the proxy it is accepted.
func Example() {
	provider := httptest.NewServer(http.HandlerFunc(strictProvider))
	defer provider.Close()
	base, _ := url.Parse(provider.URL + "/v1")

	memory, err := store.Open("memory:", store.Options{}) // or any compaction.Store
	if err != nil {
		panic(err)
	}
	defer memory.Close()
	p, err := proxy.New(proxy.Config{Upstreams: []proxy.Upstream{{Name: "main", URL: base}}}, proxy.Options{Store: memory})
	if err != nil {
		panic(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	go func() { _ = p.Serve(listener) }()
	defer func() { _ = p.Shutdown(context.Background()) }()

	const body = `{"model": "gpt-sim", "input": [
		{"type": "function_call", "call_id": "call_1", "name": "run", "arguments": "{}"},
		{"role": "user", "content": "Never mind that."}]}`
	for _, server := range []string{provider.URL, "http://" + listener.Addr().String()} {
		reply, err := http.Post(server+"/v1/responses", "application/json", strings.NewReader(body))
		if err != nil {
			panic(err)
		}
		reply.Body.Close()
		fmt.Printf("%s, repairs: %q\n", reply.Status, reply.Header.Get("X-Turnmend-Repairs"))
	}
	// Output:
	// 400 Bad Request, repairs: ""
	// 200 OK, repairs: "missing_output=1"
}
