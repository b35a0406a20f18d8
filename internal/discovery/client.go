// Package discovery asks an upstream what kind of server it is, which models it
// has, and how much each takes in.
//
//	client := discovery.NewClient(base, header, http.DefaultTransport)
//	server, err := client.Server(ctx, "")
//	limits := client.Limits(ctx, server, server.Models[0].ID)
//
// A look-up stays on the upstream's origin, follows no redirect, and is bounded
// in time and size. A [Cache] shares look-ups among turns.
package discovery

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// The bounds of one look-up.
const (
	maxWait     = 10 * time.Second
	maxLoadWait = 5 * time.Minute // for a model to be read from disk
	maxBody     = 16 << 20
)

// errBusy is an answer that says nothing of the server, since it may come from a gateway whose server is starting.
var errBusy = errors.New("the server is busy or starting")

// A Client asks one upstream, with one credential.
type Client struct {
	base      url.URL
	header    http.Header
	transport http.RoundTripper
}

// NewClient returns a client for a base URL such as http://127.0.0.1:11434/v1.
// The header and the URL's query go with each look-up. The header may be a turn's, or nil.
func NewClient(base *url.URL, header http.Header, transport http.RoundTripper) Client {
	own := http.Header{}
	for name, values := range header {
		isAboutTheTurn := strings.HasPrefix(name, "Content-") || strings.HasSuffix(name, "Idempotency-Key") || name == "X-Request-Id"
		if !isAboutTheTurn {
			own[name] = values
		}
	}
	own = own.Clone()
	own.Set("Accept", "application/json")
	own.Set("Accept-Encoding", "identity")
	return Client{base: *base, header: own, transport: transport}
}

// underBase returns the URL of a route beside /responses.
func (c Client) underBase(route string) url.URL { return c.below("", route) }

// underRoot returns the URL of one of a server's own routes, which lie beside /v1.
func (c Client) underRoot(route string) url.URL { return c.below("/v1", route) }

func (c Client) below(without, route string) url.URL {
	join := func(path string) string { return strings.TrimSuffix(strings.TrimRight(path, "/"), without) + route }
	target := c.base
	target.Path = join(c.base.Path)
	target.RawPath = join(c.base.EscapedPath())
	return target
}

func withQuery(target url.URL, more url.Values) url.URL {
	target.RawQuery = strings.TrimPrefix(target.RawQuery+"&"+more.Encode(), "&")
	return target
}

// An answer is judged by its shape, since some servers give any path a 200.
type answer struct {
	gjson.Result
	software string // the Server header
}

func (c Client) get(ctx context.Context, target url.URL) (answer, error) {
	return c.send(ctx, http.MethodGet, target, nil, maxWait)
}

func (c Client) send(ctx context.Context, method string, target url.URL, body []byte, wait time.Duration) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return answer{}, errors.New("the upstream's URL is not valid") // the error would quote a key in the query
	}
	request.Header = c.header.Clone()
	request.Close = true // a turn must not inherit a connection that a server closes after a route it lacks
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	reply, err := c.transport.RoundTrip(request)
	if err != nil {
		return answer{}, err
	}
	defer reply.Body.Close()
	got := answer{software: reply.Header.Get("Server")}
	if isBusy(reply.StatusCode) {
		return got, fmt.Errorf("%w: status %d", errBusy, reply.StatusCode)
	}
	text, err := io.ReadAll(io.LimitReader(reply.Body, maxBody))
	if err != nil {
		return got, err
	}
	if len(text) < maxBody { // the last number of a body that was cut may lack digits
		got.Result = gjson.ParseBytes(bytes.TrimPrefix(text, []byte("\ufeff")))
	}
	return got, nil
}

func isBusy(status int) bool {
	switch status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}
