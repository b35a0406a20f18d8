package demo

import (
	"bytes"
	"context"
	"io"
	"net/http"
)

// The services of the live traffic name themselves in clientHeader.
const (
	clientHeader = "X-Service"

	clientCoder    = "coding-agent"
	clientSupport  = "support-bot"
	clientResearch = "research"
	clientUnlisted = "nightly-evals" // so it counts as "other" in metrics
)

// An agent is a client with a key of its own, so nothing that the proxy
// learnt from another applies to it.
type agent struct {
	stage   *Stage
	baseURL string
	key     string
	name    string
}

// direct returns an agent that talks to the provider itself.
func (s *Stage) direct(u upstream, key string) agent {
	return agent{stage: s, baseURL: s.providerURLs[u] + "/v1", key: key, name: clientSupport}
}

// proxied returns the same agent with only its base URL changed.
func (s *Stage) proxied(u upstream, key string) agent {
	return agent{stage: s, baseURL: s.ProxyURL + u.prefix + "/v1", key: key, name: clientSupport}
}

func (a agent) named(name string) agent {
	a.name = name
	return a
}

// A reply is what an agent got.
type reply struct {
	status int
	header http.Header
	body   []byte
	// sends is how many requests reached a provider meanwhile. It is exact only
	// while nothing else runs.
	sends int64
}

func (a agent) turn(ctx context.Context, body []byte) (reply, error) {
	return a.post(ctx, "/responses", body)
}

func (a agent) post(ctx context.Context, path string, body []byte) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.baseURL+path, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+a.key)
	request.Header.Set(clientHeader, a.name)
	before := a.stage.sends.Load()
	response, err := a.stage.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	got, _ := io.ReadAll(response.Body) // the live traffic cuts streams on purpose
	return reply{response.StatusCode, response.Header, got, a.stage.sends.Load() - before}, nil
}
