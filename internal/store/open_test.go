package store

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestMemoryHasLastingKeysOnlyIfGiven(t *testing.T) {
	if keys := openWith(t, "memory:", Options{Keys: [][]byte{}}).Keys(); keys != nil {
		t.Errorf("got %d keys, want nil", len(keys))
	}
	if keys := open(t, "memory:", key(1)).Keys(); !reflect.DeepEqual(keys, [][]byte{key(1)}) {
		t.Error("the given key was not returned")
	}
}

func TestRedisURLs(t *testing.T) {
	for text, want := range map[string]redisURL{
		"redis://cache":                  {addrs: []string{"cache:6379"}},
		"REDIS://p@ss@[::1]:7000/2":      {addrs: []string{"[::1]:7000"}, password: "p@ss", db: 2},
		"redis+cluster://u:a%2Fb@a,b:1/": {cluster: true, addrs: []string{"a:6379", "b:1"}, username: "u", password: "a/b"},
		"redis+sentinel://a,b:1/main/4?sentinel_username=u&sentinel_password=%40": {
			sentinel: true, addrs: []string{"a:26379", "b:1"}, master: "main", db: 4, sentinelUsername: "u", sentinelPassword: "@",
		},
	} {
		want.prefix, want.timeout = "turnmend", 100*time.Millisecond
		if got, err := parseRedisURL(text); err != nil || !reflect.DeepEqual(*got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestMistakesAreNamedWithoutThePassword(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for location, words := range map[string]string{
		" ":                                     "no store",
		file:                                    "not a directory",
		"memory://":                             "expected a directory",
		"postgres://:hunter2@db":                "expected a directory",
		"redis:/:hunter2@cache":                 "expected a directory",
		":hunter2@cache:6379":                   "expected a directory",
		"redis://:hunter2":                      "host 1",
		"redis://:hunter2/x@cache":              "percent-encode",
		"redis://:x?hunter2@cache":              "percent-encode",
		"redis://:hunter2%zz@cache":             "percent-encode",
		"redis://cache:99999":                   "port",
		"redis://a,b":                           "several hosts",
		"redis://cache/hunter2":                 "database number",
		"redis+cluster://a/1":                   "only database 0",
		"redis+sentinel://a":                    "name the master",
		"redis://cache?hunter2":                 "takes prefix, timeout",
		"redis://cache?ca=x":                    "unknown parameter",
		"redis://cache?timeout=5":               "duration",
		"redis://cache?prefix={a}":              "prefix",
		"rediss://:hunter2@cache?ca=" + file:    "no PEM",
		"rediss://cache?ca=" + file + ".absent": "no such file",
		"rediss://cache?cert=" + file:           "cert and key",
	} {
		err := Check(location, Options{Keys: [][]byte{key(1)}})
		if wantError(t, err, words); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password is in %q", err)
		}
	}
	wantError(t, Check("redis://cache", Options{}), "needs TURNMEND_KEYS")
	wantError(t, Check("memory:", Options{Keys: [][]byte{{1}}}), "key 1 has 1 bytes")
	wantError(t, Check("memory:", Options{MaxBytes: -1}), "negative")
}

func FuzzRedisURL(f *testing.F) {
	f.Add("redis://u:", "@cache:1/2?timeout=1s")
	f.Add("redis+sentinel://a,[::1]/m?sentinel_password=", "&prefix=p")
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.HasPrefix(strings.ToLower(before), "rediss") {
			return // would read files
		}
		u, err := parseRedisURL(before + "hunter2" + after)
		if err != nil && strings.Contains(err.Error(), "hunter2") || err == nil && len(u.addrs) == 0 {
			t.Errorf("got %+v, %v", u, err)
		}
	})
}
