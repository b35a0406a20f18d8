package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// A URL is an upstream's base URL. Its errors never quote it: it may hold a key.
type URL struct{ url *url.URL }

// UnmarshalText implements encoding.TextUnmarshaler.
func (u *URL) UnmarshalText(text []byte) error {
	given := strings.TrimSpace(string(text))
	if scheme, _, _ := strings.Cut(strings.ToLower(given), "://"); scheme != "http" && scheme != "https" {
		return errors.New("the URL must start with https:// or http://, as in https://api.openai.com/v1")
	}
	parsed, err := url.Parse(given)
	switch {
	case err != nil || parsed.Hostname() == "" || strings.Contains(given, " ") || parsed.Port() != "" && !isPort(parsed.Port()):
		return errors.New("the URL is malformed: write https://HOST[:PORT][/PATH], with no spaces")
	case parsed.User != nil:
		return errors.New("the URL must hold no user or password: each client's own credentials are passed on")
	case parsed.Fragment != "":
		return errors.New("the URL must not have a #fragment: remove it")
	}
	for _, route := range []string{"/responses", "/responses/compact", "/responses/input_tokens", "/chat/completions"} {
		if strings.HasSuffix(strings.TrimRight(parsed.Path, "/"), route) {
			return fmt.Errorf("the URL must be a base URL: remove %s from its end, since clients add their own route", route)
		}
	}
	u.url = parsed
	return nil
}

// String leaves out the query.
func (u URL) String() string { return u.url.Scheme + "://" + u.url.Host + u.url.EscapedPath() }

// A Prefix starts the paths that go to one upstream. It has no final slash.
type Prefix string

var prefixSyntax = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*/?$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Prefix) UnmarshalText(text []byte) error {
	err := match(p, text, prefixSyntax, "a path prefix: write one such as /openai, with a leading slash and no wildcard")
	*p = Prefix(strings.TrimSuffix(string(*p), "/"))
	return err
}

// An Address is a host and port to listen on.
type Address string

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Address) UnmarshalText(text []byte) error {
	given := strings.TrimSpace(string(text))
	if _, port, err := net.SplitHostPort(given); err != nil || !isPort(port) || strings.ContainsAny(given, "/ ") {
		return fmt.Errorf("%.64q is not HOST:PORT: write 127.0.0.1:8080 for this machine, or :8080 for all interfaces", given)
	}
	*a = Address(given)
	return nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

// A Path names a file. A leading ~/ is the user's home.
type Path string

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) error {
	path := strings.TrimSpace(string(text))
	switch rest, atHome := strings.CutPrefix(path, "~/"); {
	case path == "":
		return errors.New("the path is empty")
	case strings.Contains(path, "-----BEGIN"):
		return errors.New("give the path of a PEM file, not its contents")
	case atHome:
		home, err := os.UserHomeDir()
		if err != nil {
			return fmt.Errorf("~ cannot be expanded: %w", err)
		}
		path = filepath.Join(home, rest)
	}
	*p = Path(path)
	return nil
}

func (p *Path) relativeTo(dir string) {
	if !filepath.IsAbs(string(*p)) {
		*p = Path(filepath.Join(dir, string(*p)))
	}
}

// A Location is a store's: a directory, memory: or a Redis URL.
type Location string

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Location) UnmarshalText(text []byte) error {
	if strings.TrimSpace(string(text)) == "memory" {
		return errors.New(`write "memory:", with the colon, or ./memory for a directory`)
	}
	return (*Path)(l).UnmarshalText(text)
}

// IsDirectory reports whether the location has no scheme.
func (l Location) IsDirectory() bool {
	first, _, _ := strings.Cut(string(l), "/")
	return !strings.Contains(first, ":")
}

func (l *Location) relativeTo(dir string) {
	if l.IsDirectory() {
		(*Path)(l).relativeTo(dir)
	}
}

// String leaves out a URL's credentials and query.
func (l Location) String() string {
	scheme, rest, isURL := strings.Cut(string(l), "://")
	if !isURL {
		return string(l)
	}
	rest, query, _ := strings.Cut(rest, "?")
	if strings.Contains(query, "@") { // no telling which part is secret
		return scheme + "://"
	}
	return scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
}

// orDefault returns the location, or else our part of the user's state directory.
func (l *Location) orDefault() (*Location, error) {
	if l != nil {
		return l, nil
	}
	dir, err := stateDirectory(runtime.GOOS)
	return new(Location(filepath.Join(dir, "turnmend"))), err
}

func stateDirectory(system string) (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) { // its specification says to ignore a relative one
		return dir, nil
	}
	switch home, err := os.UserHomeDir(); {
	case err != nil:
		return "", errors.New("there is no home directory for the store: give --store a directory, or set HOME or XDG_STATE_HOME")
	case system == "darwin":
		return filepath.Join(home, "Library", "Application Support"), nil
	default:
		return filepath.Join(home, ".local", "state"), nil
	}
}
