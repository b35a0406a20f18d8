// Package hosts keeps web pages away from the listeners. A page can send a
// request to any address, and can read the answer once its own name points there.
package hosts

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Allowed are the names that the operator trusts, beside the local ones.
// A * stands for any, and *.example.com for those under that name.
type Allowed []string

// Serves reports whether a request's Host may be answered. A listener that is
// not private goes by names that only the operator knows, so it takes any until some are given.
func (a Allowed) Serves(host string, private bool) bool {
	if !private && len(a) == 0 {
		return true
	}
	return a.Knows(host)
}

// Knows reports whether a Host is one that no other site can have as its own.
func (a Allowed) Knows(host string) bool {
	name := nameOf(host)
	if name == "" || isLocal(name) || a.has(name) {
		return true
	}
	_, err := netip.ParseAddr(name)
	return err == nil
}

// FromOtherSite reports whether a browser has sent a request for a page that is neither local nor allowed.
func (a Allowed) FromOtherSite(header http.Header) bool {
	origin := header.Get("Origin")
	if origin == "" { // a link or an image, or a desktop program's fetch
		return header.Get("Sec-Fetch-Site") == "cross-site" && header.Get("Sec-Fetch-Mode") != "cors"
	}
	page, err := url.Parse(origin)
	if err != nil || page.Scheme == "" { // any page can make its origin "null"
		return !slices.Contains(a, "*")
	}
	if page.Scheme != "http" && page.Scheme != "https" { // an installed program or extension
		return false
	}
	// Some WebSocket libraries send an origin too. A page cannot hide its browser in a handshake.
	if header.Get("Sec-Websocket-Key") != "" && !strings.HasPrefix(header.Get("User-Agent"), "Mozilla/") {
		return false
	}
	name := nameOf(page.Host)
	return !isLocal(name) && !a.has(name)
}

// IsLoopback reports whether an address, with or without a port, is a loopback one.
func IsLoopback(address string) bool {
	ip, err := netip.ParseAddr(nameOf(address))
	return err == nil && ip.IsLoopback()
}

func (a Allowed) has(name string) bool {
	return slices.ContainsFunc(a, func(pattern string) bool {
		pattern = nameOf(pattern)
		ending, isWild := strings.CutPrefix(pattern, "*")
		return name == pattern || isWild && strings.HasSuffix(name, ending)
	})
}

func isLocal(name string) bool {
	switch name {
	case "localhost", "127.0.0.1", "host.docker.internal", "host.containers.internal":
		return true
	}
	return strings.HasSuffix(name, ".localhost") || IsLoopback(name)
}

// nameOf returns a host without its port, brackets and final dot, in lower case.
func nameOf(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(host, "[]"), "."))
}
