//go:build e2e

package e2e

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
)

// withoutResponses returns the origin of a server as it would be if it spoke only Chat Completions.
func withoutResponses(t *testing.T, s *server) string {
	t.Helper()
	origin, err := url.Parse(s.origin)
	if err != nil {
		t.Fatal(err)
	}
	forward := httputil.NewSingleHostReverseProxy(origin)
	return listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/responses") {
			http.NotFound(w, r)
			return
		}
		forward.ServeHTTP(w, r)
	}))
}

func TestChatMatrix(t *testing.T) {
	needFull(t)
	for _, l := range toolLoops() {
		t.Run(l.client.name, func(t *testing.T) {
			forEachServer(t, func(t *testing.T, s modelServer) {
				l.complete(t, startProxy(t, withoutResponses(t, s.start(t, l.modelName, l.model))+"/v1", "--api", "chat"))
			})
		})
	}
}

func TestCodexReachesAChatServerWithNoFlag(t *testing.T) {
	t.Parallel()
	l := codexLocalLoop()
	l.complete(t, startProxy(t, withoutResponses(t, startLlama(t, l.model.gguf()))+"/v1"))
}
