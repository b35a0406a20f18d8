package transport

import (
	"net/url"
	"strings"

	"github.com/turnmend/turnmend/internal/apierror"
)

// CutPrefix removes whole leading segments from a path.
func CutPrefix(path, prefix string) (string, bool) {
	rest, ok := strings.CutPrefix(path, prefix)
	if !ok || rest != "" && rest[0] != '/' && rest[0] != '?' {
		return path, false
	}
	return rest, true
}

// Resolve maps a request's path and query onto the upstream. An upstream URL
// with a path is a base URL: it replaces its own path or a leading /v1, and is
// otherwise put in front. The result is always under the base URL.
func (u *Upstream) Resolve(target string) (*url.URL, *apierror.Error) {
	path, query, _ := strings.Cut(target, "?")
	if u.basePath != "" {
		rest, ok := CutPrefix(path, u.basePath)
		if !ok {
			rest, _ = CutPrefix(path, "/v1")
		}
		path = u.basePath + rest
	}
	decoded, err := url.PathUnescape(path)
	if err != nil || !strings.HasPrefix(target, "/") || hasDotDot(decoded) || strings.ContainsFunc(target, func(r rune) bool { return r <= ' ' || r == 0x7f }) {
		return nil, apierror.InvalidPath
	}
	return &url.URL{Scheme: u.base.Scheme, Host: u.base.Host, Path: decoded, RawPath: path, RawQuery: u.withBaseQuery(query)}, nil
}

// hasDotDot reports whether any server might read a `..` segment in a decoded
// path: some decode twice, some take a backslash for a slash, some drop what
// follows a semicolon.
func hasDotDot(path string) bool {
	if strings.Contains(path, "%") {
		path = strings.NewReplacer("%2e", ".", "%2f", "/", "%5c", "/").Replace(strings.ToLower(path))
	}
	if !strings.Contains(path, "..") {
		return false
	}
	for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' || r == ';' || r <= ' ' }) {
		if segment == ".." {
			return true
		}
	}
	return false
}

// withBaseQuery adds the base URL's parameters, such as api-version, that a query lacks.
func (u *Upstream) withBaseQuery(query string) string {
	if u.base.RawQuery == "" {
		return query
	}
	given, _ := url.ParseQuery(query) // what parses is enough to tell
	for pair := range strings.SplitSeq(u.base.RawQuery, "&") {
		if name, _, _ := strings.Cut(pair, "="); !given.Has(name) {
			query = strings.TrimPrefix(query+"&"+pair, "&")
		}
	}
	return query
}
