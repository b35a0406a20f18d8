package credential

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// These come first, in this order: stored data is filed under the bytes that they give.
var (
	firstHeaders = []string{"Authorization", "Api-Key", "X-Api-Key", "X-Goog-Api-Key", "Ocp-Apim-Subscription-Key", "Openai-Organization", "Openai-Project"}
	firstParams  = []string{"key", "api-key", "api_key", "subscription-key"}
)

// Of spells all of a request's credentials. Two requests of one sender give the same bytes.
func Of(target *url.URL, header http.Header) []byte {
	pairs := appendAll(make([]byte, 0, 256), header, firstHeaders)
	if target.RawQuery == "" {
		return pairs
	}
	return appendAll(pairs, target.Query(), firstParams)
}

// Named spells one value that stands for a request's credentials.
func Named(name, value string) []byte { return appendPair(nil, name, value) }

func appendAll(pairs []byte, fields map[string][]string, first []string) []byte {
	for _, name := range first {
		pairs = appendPair(pairs, name, strings.Join(fields[name], ","))
	}
	var others []string
	for name := range fields {
		if !slices.Contains(first, name) && IsName(name) {
			others = append(others, name)
		}
	}
	slices.Sort(others)
	for _, name := range others {
		values := fields[name]
		if name == "Cookie" {
			values = ownCookies(values)
		}
		pairs = appendPair(pairs, name, strings.Join(values, ","))
	}
	return pairs
}

// appendPair escapes the separator, which a query can hold, so that no value can spell another pair.
func appendPair(pairs []byte, name, value string) []byte {
	if value == "" {
		return pairs
	}
	for _, text := range [...]string{name, value} {
		pairs = append(pairs, strings.ReplaceAll(text, "\x00", "%00")...)
		pairs = append(pairs, 0)
	}
	return pairs
}
