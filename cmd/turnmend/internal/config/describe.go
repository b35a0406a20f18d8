package config

import (
	"fmt"
	"iter"
	"log/slog"
	"reflect"
	"strings"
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
	}
	return text.String()
}

// Upstreams describes each upstream for a log line, without secrets.
func (c *Config) Upstreams() slog.Attr {
	var groups []slog.Attr
	for _, u := range c.upstreams {
		groups = append(groups, slog.Group(string(*u.Name),
			"prefix", string(Value(u.Prefix))+"/", "url", u.URL.String(), "profile", *u.Profile, "mode", *u.Mode))
	}
	return slog.GroupAttrs("upstreams", groups...)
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
