package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// Settings that take one of a few names.
type (
	// A Profile names a responses.Profile.
	Profile string
	// A Rule names a sanitize.Rule.
	Rule string
	// A Quirk names a responses.Quirk.
	Quirk string
	// An API names a proxy.API.
	API string
	// A Mode is enforce or report.
	Mode string
	// An IDPolicy names a sanitize.IDPolicy.
	IDPolicy string
	// Keeping names a proxy.Keeping.
	Keeping string
	// Support names a responses.Support.
	Support string
	// A LogLevel names a slog.Level.
	LogLevel string
	// A LogFormat is json or text.
	LogFormat string
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Profile) UnmarshalText(text []byte) error {
	return choose(p, text, "profile", profileNames()...)
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Rule) UnmarshalText(text []byte) error {
	var names []string
	for _, rule := range sanitize.Rules() {
		names = append(names, rule.Name)
	}
	return choose(r, text, "rule", names...)
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (q *Quirk) UnmarshalText(text []byte) error {
	return choose(q, text, "quirk", Strings(responses.Quirks())...)
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *API) UnmarshalText(text []byte) error {
	return choose(a, text, "API", string(proxy.APIAuto), string(proxy.APIResponses), string(proxy.APIChat))
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Mode) UnmarshalText(text []byte) error { return choose(m, text, "mode", "enforce", "report") }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *IDPolicy) UnmarshalText(text []byte) error {
	return choose(p, text, "id policy", string(sanitize.IDsAuto), string(sanitize.IDsStrip), string(sanitize.IDsKeep))
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Keeping) UnmarshalText(text []byte) error {
	return choose(k, text, "value", string(proxy.KeepAuto), string(proxy.KeepInMemory), string(proxy.KeepInStore), string(proxy.KeepNone))
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Support) UnmarshalText(text []byte) error {
	return choose(s, text, "value", "supported", "unsupported", "unknown")
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *LogLevel) UnmarshalText(text []byte) error {
	return choose(l, text, "level", "debug", "info", "warn", "error")
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *LogFormat) UnmarshalText(text []byte) error {
	return choose(f, text, "format", "json", "text")
}

func (s *Support) or(profiles responses.Support) responses.Support {
	switch Value(s) {
	case "supported":
		return responses.Supported
	case "unsupported":
		return responses.Unsupported
	case "unknown":
		return responses.SupportUnknown
	}
	return profiles
}

func profileNames() []string {
	var names []string
	for _, profile := range responses.Profiles() {
		names = append(names, profile.Name)
	}
	return names
}

func choose[T ~string](setting *T, text []byte, kind string, names ...string) error {
	const fewEnoughToList = 15
	given := strings.TrimSpace(string(text))
	switch name := strings.ToLower(given); {
	case slices.Contains(names, name):
		*setting = T(name)
		return nil
	case len(names) > fewEnoughToList:
		return unknown(kind, given, names)
	}
	return fmt.Errorf("%w (one of %s)", unknown(kind, given, names), strings.Join(names, ", "))
}

func unknown(kind, given string, names []string) error {
	return fmt.Errorf("unknown %s %.64q; the nearest is %q", kind, given, Nearest(given, names))
}

// Nearest returns the likeliest of some lower-case names. It prefers one that holds
// the given one, or is held by it, to one that is merely spelled like it.
func Nearest(given string, names []string) string {
	given = strings.ToLower(given[:min(len(given), 64)])
	distance := func(name string) int {
		edits := levenshtein.ComputeDistance(given, name)
		if len(given) > 1 && (strings.Contains(name, given) || strings.Contains(given, name)) {
			return edits
		}
		return 4 * edits
	}
	return slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
}
