package config

import (
	"strings"
	"testing"
)

func TestPlacesPrintWithoutSecrets(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	reads[URL](t, map[string]string{
		"HTTPS://a.example/v1?key=secret": "https://a.example/v1", "http://[::1]:8000": "http://[::1]:8000",
		"localhost:8000": "", "ws://a": "", "https://": "", "https://a/v1/chat/completions": "", "https://a/#b": "",
	})
	reads[Location](t, map[string]string{
		"rediss://app:secret@h:6379/1?key=secret": "rediss://h:6379/1", "redis+sentinel://:secret@a,b/m?sentinel_password=secret": "redis+sentinel://a,b/m",
		"redis://:sec?ret@h": "redis://", "memory:": "memory:", "~/state": "/home/u/state", "": "",
	})
	reads[Address](t, map[string]string{":0": ":0", "[::1]:80": "[::1]:80", "localhost": "", "http://a:80": "", "a:65536": ""})
	reads[Token](t, map[string]string{"secret\n": "(hidden)", "\n": ""})
}

func TestStateDirectory(t *testing.T) {
	for _, c := range []struct{ system, xdg, home, want string }{
		{"linux", "/xdg", "", "/xdg"},
		{"linux", "relative", "/h", "/h/.local/state"},
		{"darwin", "", "/h", "/h/Library/Application Support"},
		{"darwin", "/xdg", "/h", "/xdg"},
		{"linux", "", "", ""},
	} {
		t.Setenv("XDG_STATE_HOME", c.xdg)
		t.Setenv("HOME", c.home)
		got, err := stateDirectory(c.system)
		if got != c.want || c.want == "" && (err == nil || !strings.Contains(err.Error(), "--store")) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
