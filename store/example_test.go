package store_test

import (
	"context"
	"fmt"
	"net/url"
	"os"

	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/store"
)

// A directory keeps checkpoints across restarts, and makes the key with which
// the proxy seals its compaction items.
func Example() {
	dir, err := os.MkdirTemp("", "turnmend-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	durable, err := store.Open(dir, store.Options{})
	if err != nil {
		panic(err)
	}
	defer durable.Close()

	provider := &url.URL{Scheme: "http", Host: "127.0.0.1:8000", Path: "/v1"}
	config := proxy.Config{Upstreams: []proxy.Upstream{{Name: "main", URL: provider}}}
	p, err := proxy.New(config, proxy.Options{Store: durable, Keys: durable.Keys()})
	if err != nil {
		panic(err)
	}
	defer func() { _ = p.Shutdown(context.Background()) }()

	fmt.Println("keys:", len(durable.Keys()), "ready:", p.Ready())
	// Output: keys: 1 ready: true
}
