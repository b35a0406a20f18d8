package transport

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Fetch sends a GET with the headers of a turn's POST, apart from those that are about its body.
func (u *Upstream) Fetch(ctx context.Context, target *url.URL, posted http.Header) (*http.Response, error) {
	header := posted.Clone()
	for name := range header {
		if strings.HasPrefix(name, "Content-") || strings.HasSuffix(name, "Idempotency-Key") {
			delete(header, name)
		}
	}
	header.Set("Accept", "application/json")
	header.Set("Accept-Encoding", "identity")
	return u.send(ctx, &http.Request{Method: http.MethodGet, URL: target, Header: header}, nil)
}

// Below returns the URL of one path segment under another, or nil if a server might read the text as more than that.
func Below(parent *url.URL, segment string) *url.URL {
	if segment == "" || segment == "." || hasDotDot(segment) || strings.ContainsAny(segment, `/\`) {
		return nil
	}
	child := *parent
	child.Path = strings.TrimSuffix(parent.Path, "/") + "/" + segment
	child.RawPath = strings.TrimSuffix(parent.EscapedPath(), "/") + "/" + url.PathEscape(segment)
	return &child
}

// RoundTrip implements http.RoundTripper, for small requests of our own.
func (u *Upstream) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.ContentLength == 0 {
		return u.send(request.Context(), request, nil)
	}
	defer request.Body.Close()
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	return u.send(request.Context(), request, &payload{pieces: []string{string(body)}})
}
