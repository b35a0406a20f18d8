package store

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/turnmend/turnmend/internal/keyring"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		playChild(role, os.Args[1])
		return
	}
	goleak.VerifyTestMain(m)
}

func key(n byte) []byte { return bytes.Repeat([]byte{n}, keyring.KeySize) }

// A subject is a store under test, with the failures that it has reported.
type subject struct {
	*Store
	t        testing.TB
	mu       sync.Mutex
	reported []string
}

func open(tb testing.TB, location string, keys ...[]byte) *subject {
	tb.Helper()
	return openWith(tb, location, Options{Keys: keys})
}

func openWith(tb testing.TB, location string, o Options) *subject {
	tb.Helper()
	s := &subject{t: tb}
	o.OnError = func(op string, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reported = append(s.reported, op+": "+err.Error())
	}
	var err error
	s.Store, err = Open(location, o)
	must(tb, err)
	tb.Cleanup(func() { s.Close() })
	return s
}

func (s *subject) reports() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.reported)
}

func (s *subject) put(group, key, value string, ttl time.Duration) {
	s.t.Helper()
	must(s.t, s.Put(s.t.Context(), group, key, []byte(value), ttl))
}

func (s *subject) holds(group, key string) bool {
	i, _, _ := s.Last(s.t.Context(), group, []string{key})
	return i == 0
}

func (s *subject) wantLast(group string, keys []string, index int, value string) {
	s.t.Helper()
	i, got, err := s.Last(s.t.Context(), group, keys)
	if i != index || string(got) != value || err != nil {
		s.t.Fatalf("Last = %d, %.40q, %v; want %d, %.40q", i, got, err, index, value)
	}
}

// want checks the answer of Add, Claim or Renew.
func (s *subject) want(want bool) func(bool, error) {
	return func(got bool, err error) {
		s.t.Helper()
		if got != want || err != nil {
			s.t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(tb testing.TB, err error, words ...string) {
	tb.Helper()
	for _, w := range words {
		if err == nil || !strings.Contains(err.Error(), w) {
			tb.Fatalf("got error %v, want one that says %q", err, w)
		}
	}
}

func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			tb.Fatalf("waited in vain until %s", what)
		}
	}
}

func manyKeys(n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprintf("%017d", i)
	}
	return keys
}
