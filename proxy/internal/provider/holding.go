package provider

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/turnmend/turnmend/proxy/internal/transport"
)

// The bounds of a look-up of a response.
const (
	maxHoldingWait = 5 * time.Second
	maxHoldingBody = 1 << 20 // of a longer one, the start is judged
	maxResponseID  = 4 << 10
)

// A Holding is what a provider has shown of whether it has a response.
type Holding uint8

// Unshown is for a provider that has no such route, or whose answer says nothing of the response.
const (
	Unshown Holding = iota
	Held
	NotHeld
)

// Holds asks for a response with GET, given the target and the headers of a request that names it.
func (c Client) Holds(ctx context.Context, posted *url.URL, header http.Header, id string) Holding {
	target := responseURL(posted, id)
	if target == nil {
		return Unshown
	}
	ctx, cancel := context.WithTimeout(ctx, maxHoldingWait)
	defer cancel()
	answer, err := c.Fetch(ctx, target, header)
	if err != nil {
		return Unshown
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxHoldingBody))
	if err != nil {
		return Unshown
	}
	return holdingOf(answer.StatusCode, gjson.ParseBytes(body), id)
}

// responseURL returns the address of a response, or nil if its id cannot go in a path.
func responseURL(posted *url.URL, id string) *url.URL {
	const route = "/responses"
	if len(id) > maxResponseID {
		return nil
	}
	collection := *posted
	collection.Path = posted.Path[:strings.LastIndex(posted.Path, route)+len(route)]
	return transport.Below(&collection, id)
}

// holdingOf goes by the body, since some servers answer any path with 200, and a missing route is a 404 too.
func holdingOf(status int, body gjson.Result, id string) Holding {
	isResponse := body.Get("object").Str == "response" || body.Get("output").IsArray()
	if status == http.StatusOK && isResponse && body.Get("id").Str == id {
		return Held
	}
	words := strings.ToLower(body.Get("error.code").Str + " " + body.Get("error.message").Str)
	quotesPath := strings.Contains(words, "/responses")
	if status == http.StatusNotFound && strings.Contains(words, "response") && !quotesPath {
		return NotHeld
	}
	return Unshown
}
