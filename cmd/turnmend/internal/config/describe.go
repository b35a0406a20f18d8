package config

import (
	"cmp"
	"fmt"
	"iter"
	"log/slog"
	"reflect"
	"strings"

	"github.com/turnmend/turnmend/internal/discovery"
	"github.com/turnmend/turnmend/responses"
)

// HelpValues returns what the flags' help texts refer to: the default of each
// key, and the names of the profiles.
func HelpValues() map[string]string {
	values := map[string]string{"profiles": strings.Join(profileNames(), ", ")}
	for key, value := range given(reflect.ValueOf(defaults())) {
		values[key] = value
	}
	return values
}

// String lists the settings in force, one a line, without secrets.
func (c *Config) String() string {
	var text strings.Builder
	for key, value := range given(reflect.ValueOf(c.process)) {
		fmt.Fprintf(&text, "%s: %s\n", key, value)
	}
	text.WriteString("upstreams:\n")
	for _, u := range c.upstreams {
		bullet := "-"
		for key, value := range given(reflect.ValueOf(*u)) {
			fmt.Fprintf(&text, "  %s %s: %s\n", bullet, key, value)
			bullet = " "
		}
		fmt.Fprintf(&text, "    # %s\n", u.known())
	}
	return text.String()
}

// Upstreams describes each upstream for a log line, without secrets.
func (c *Config) Upstreams() slog.Attr {
	var groups []slog.Attr
	for _, u := range c.upstreams {
		groups = append(groups, slog.Group(string(*u.Name),
			"prefix", string(Value(u.Prefix))+"/", "url", u.URL.String(), "profile", cmp.Or(Value(u.Profile), "auto"), "mode", *u.Mode,
			"known", u.known()))
	}
	return slog.GroupAttrs("upstreams", groups...)
}

// known says where the kind of server and the window come from. Nothing is asked before a turn brings a credential.
func (u *upstream) known() string {
	profile := "the kind of server is asked for at the first turn"
	if u.Profile != nil {
		profile = "the profile is configured"
		if byHost := responses.ProfileForHost(u.URL.url.Hostname()); len(byHost.Hosts) > 0 && byHost.Name == string(*u.Profile) {
			profile = "the profile is that of the host name"
		}
	}
	if u.ContextWindow != nil {
		return profile + "; the window is configured"
	}
	windows := "; windows"
	if len(u.Windows) > 0 {
		windows = "; other models' windows"
	}
	if discovery.Kind(Value(u.Profile)).ListsLimits() {
		return profile + windows + " are asked for, or else learnt"
	}
	return profile + windows + " are OpenAI's published ones, or else learnt"
}

// given yields the settings that have a value, as text. A section's keys are dotted.
func given(section reflect.Value) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for key, v := range fields(section) {
			if v.Kind() == reflect.Struct {
				for inner, value := range given(v) {
					if !yield(key+"."+inner, value) {
						return
					}
				}
			} else if !v.IsNil() && !yield(key, show(v)) {
				return
			}
		}
	}
}

func show(setting reflect.Value) string {
	text := fmt.Sprint(reflect.Indirect(setting))
	if setting.Kind() == reflect.Map {
		return strings.TrimPrefix(text, "map")
	}
	return text
}
