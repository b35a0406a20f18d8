package transport

import (
	"net/url"
	"path"
	"strings"
	"testing"
)

func upstreamAt(tb testing.TB, base string) *Upstream {
	parsed, err := url.Parse(base)
	if err != nil {
		tb.Fatal(err)
	}
	return NewUpstream(parsed, nil, Timeouts{}, Reuse{})
}

func TestResolve(t *testing.T) {
	for _, c := range []struct{ base, target, want string }{
		{"", "/v1/responses", "/v1/responses"},
		{"/", "//other/v1", "//other/v1"},
		{"/api/v1", "/v1", "/api/v1"},
		{"/api/v1", "/v1beta/models", "/api/v1/v1beta/models"},
		{"/api", "/apis/x", "/api/apis/x"},
		{"/api", "/api/v1/responses", "/api/v1/responses"},
		{"/a%2Fb", "/v1/responses", "/a%2Fb/responses"},
		{"/v1", "/v1/files/a..b/...?p=../..", "/v1/files/a..b/...?p=../.."},
		{"/v1?api-version=1&b=2", "/responses?api-version=3", "/v1/responses?api-version=3&b=2"},
	} {
		got, fault := upstreamAt(t, "http://127.0.0.1"+c.base).Resolve(c.target)
		if fault != nil || got.RequestURI() != c.want {
			t.Errorf("%s on base %q: got %v (%v), want %s", c.target, c.base, got, fault, c.want)
		}
	}
}

// FuzzResolve requires that a target stays under the base URL, even for a
// server that decodes twice and takes a backslash for a slash.
func FuzzResolve(f *testing.F) {
	for _, target := range []string{
		"/v1/responses?a=b", "/base/v1/../../x", "/v1/%2e%2e/x", "/.%252E/x", `/..\x`, "/%25%32%65./x", "@other/", "//other/", "/a b", "/a%2Fb{#", "/?\r\nX: 1",
	} {
		f.Add(target)
	}
	u := upstreamAt(f, "http://127.0.0.1/base/v1?k=v")
	f.Fuzz(func(t *testing.T, target string) {
		resolved, fault := u.Resolve(target)
		if fault != nil {
			return
		}
		sent := resolved.RequestURI()
		if resolved.Host != "127.0.0.1" || strings.ContainsAny(sent, " \t\r\n\x00") {
			t.Fatalf("%q goes to %q on %q", target, sent, resolved.Host)
		}
		read, _, _ := strings.Cut(sent, "?")
		for range 3 {
			if clean := path.Clean(strings.ReplaceAll(read, `\`, "/")); !strings.HasPrefix(clean+"/", "/base/v1/") {
				t.Fatalf("%q goes as %q, which can be read as %q", target, sent, clean)
			}
			var err error
			if read, err = url.PathUnescape(read); err != nil {
				return
			}
		}
	})
}
