package store

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/store/redistest"
)

func startRedis(t *testing.T) (*redistest.Server, string) {
	server := redistest.Start(t, redistest.Options{})
	return server, redistest.Patient(server.URL())
}

// awaitSharing waits until what one replica writes, the other reads.
func awaitSharing(t *testing.T, from, to *subject) {
	t.Helper()
	k := rand.Text()
	eventually(t, "the replicas share values", func() bool {
		return from.Put(t.Context(), "shared", k, nil, long) == nil && to.holds("shared", k)
	})
}

func TestRedisHoldsNoPlainTextAndEverythingExpires(t *testing.T) {
	server, location := startRedis(t)
	s := open(t, location+"&prefix=blue", key(1))
	s.put("credential", "k", "conversation", long)
	s.want(true)(s.Claim(t.Context(), "credential", []string{"k"}, "a", long))
	names, err := server.Do("KEYS", "blue:*").StringSlice()
	if err != nil || len(names) != 3 {
		t.Fatalf("keys %q, %v; want a secret, a value and a claim", names, err)
	}
	for _, name := range names {
		if row := server.Do("GET", name).String(); strings.Contains(row, "credential") || strings.Contains(row, "conversation") {
			t.Errorf("plain text in %q", row)
		}
		if expires := server.Do("PTTL", name).Val().(int64) > 0; expires == (name == "blue:secret") {
			t.Errorf("%s: expires is %v", name, expires)
		}
	}
	open(t, location, key(2)).wantLast("credential", []string{"k"}, -1, "")
}

// The fixture is Redis's content as the release at commit 9cd4949 writes it.
// Never regenerate it: a new version gets a new fixture.
func TestRedisLayoutVersion1OpensForEver(t *testing.T) {
	const fixture = "testdata/redis-v1.txt" // a key and its value in hex on each line
	server, location := startRedis(t)
	rows, err := os.ReadFile(fixture)
	must(t, err)
	for row := range strings.Lines(string(rows)) {
		fields := strings.Fields(row)
		value, err := hex.DecodeString(fields[1])
		must(t, err)
		server.Do("SET", fields[0], value)
	}
	s := open(t, location, key(2), key(1))
	s.wantLast("tenant", []string{"first"}, 0, "first value")
	s.want(false)(s.Claim(t.Context(), "tenant", []string{"claimed"}, "new owner", long))
}

func TestReplicasAgreeThroughRotationFlushAndRestart(t *testing.T) {
	t.Parallel()
	server, location := startRedis(t)
	old := open(t, location, key(1))
	old.put("g", "k", "v", long)
	must(t, old.Close())
	_, err := Open(location, Options{Keys: [][]byte{key(2)}})
	wantError(t, err, "other keys", "TURNMEND_KEYS")

	rotated := open(t, location, key(2), key(1))
	rotated.wantLast("g", []string{"k"}, 0, "v")
	retired := open(t, location, key(2))
	awaitSharing(t, rotated, retired)

	server.Do("FLUSHALL")
	newcomer := open(t, location, key(2)) // proposes another secret than the two hold
	awaitSharing(t, newcomer, rotated)
	awaitSharing(t, retired, newcomer)

	server.Restart()
	awaitSharing(t, rotated, newcomer)
	awaitSharing(t, open(t, location, key(2)), retired)
}

func TestANewcomerAgreesAtOnceAfterAFlush(t *testing.T) {
	server, location := startRedis(t)
	running := open(t, location, key(1))
	server.Do("FLUSHALL")
	running.put("g", "k", "v", long)
	open(t, location, key(1)).wantLast("g", []string{"k"}, 0, "v")
}

func TestAnUnreadableSecretIsNeverOverwritten(t *testing.T) {
	server, location := startRedis(t)
	for stored, words := range map[string]string{"\x02future": "newer version", "\x01\x01cut": "delete the key turnmend:secret"} {
		server.Do("SET", "turnmend:secret", stored)
		_, err := Open(location, Options{Keys: [][]byte{key(1)}})
		wantError(t, err, words)
		if got := server.Do("GET", "turnmend:secret").Val(); got != stored {
			t.Errorf("the secret became %q", got)
		}
	}
}

func TestMistakesThatWaitingCannotMendFailTheStart(t *testing.T) {
	server := redistest.Start(t, redistest.Options{Password: "right"})
	secure := redistest.Start(t, redistest.Options{TLS: true})
	for location, words := range map[string]string{
		"redis://:hunter2@" + server.Addr():       "refused access",
		"redis://" + server.Addr():                "refused access",
		"redis+cluster://:right@" + server.Addr(): "is not a cluster",
		"rediss://:hunter2@" + secure.Addr():      "set ca",
	} {
		_, err := Open(redistest.Patient(location), Options{Keys: [][]byte{key(1)}})
		if wantError(t, err, words); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password is in %q", err)
		}
	}
}

func TestAFullRedisFailsClaimsAndStillReads(t *testing.T) {
	server, location := startRedis(t)
	s := open(t, location, key(1))
	s.put("g", "k", "v", long)
	wantError(t, s.Put(t.Context(), "g", "k", make([]byte, maxRedisValueBytes), long), "does not fit")
	server.Do("CONFIG", "SET", "maxmemory", "1")
	_, err := s.Claim(t.Context(), "g", []string{"k"}, "a", long)
	wantError(t, err, "is full", "maxmemory")
	s.wantLast("g", []string{"k"}, 0, "v")
}

// The server counts each script once, whatever it runs; probes add a few.
func TestAnOrdinaryLookupIsOneCommand(t *testing.T) {
	server, location := startRedis(t)
	s, keys := open(t, location, key(1)), manyKeys(keysPerScript)
	s.put("g", keys[0], "v", long)
	began := time.Now()
	server.Do("CONFIG", "RESETSTAT")
	const lookups = 20
	for range lookups {
		s.wantLast("g", keys, 0, "v")
	}
	calls := scriptsRun(t, server)
	if probes := int(time.Since(began)/probeWhenUp) + 1; calls < lookups || calls > lookups+probes {
		t.Errorf("%d lookups took %d commands", lookups, calls)
	}
}

// Other tenants wait for one script at most, so its size is what must be bounded.
func TestAHugeHistoryIsLookedUpInSmallScripts(t *testing.T) {
	server, location := startRedis(t)
	s := open(t, location, key(1))
	keys := manyKeys(300_000)
	s.put("g", keys[7], "v", long)
	// The server drops a client whose command is larger than this, which trips the breaker.
	server.Do("CONFIG", "SET", "client-query-buffer-limit", "1mb")
	server.Do("CONFIG", "RESETSTAT")
	s.wantLast("g", keys, 7, "v")
	s.want(true)(s.Claim(t.Context(), "g", keys, "a", long))
	s.want(false)(s.Claim(t.Context(), "g", keys, "b", long))
	s.put("other tenant", "k", "v", long)
	if got := s.reports(); len(got) > 0 {
		t.Errorf("reported %q", got)
	}
	if scripts, least := scriptsRun(t, server), 3*len(keys)/keysPerScript; scripts < least {
		t.Errorf("%d scripts ran, want at least %d", scripts, least)
	}
}

func scriptsRun(t *testing.T, server *redistest.Server) (calls int) {
	t.Helper()
	_, stats, _ := strings.Cut(server.Do("INFO", "commandstats").String(), "cmdstat_eval:")
	_, err := fmt.Sscanf(stats, "calls=%d", &calls)
	must(t, err)
	return calls
}

// The policy is the one that docs/configuration.md advises.
func TestRedisEvictsIdleValuesBeforeATouchedOne(t *testing.T) {
	server, location := startRedis(t)
	server.Do("CONFIG", "SET", "maxmemory-policy", "volatile-lru")
	s := open(t, location, key(1))
	keys := manyKeys(40)
	value := strings.Repeat("v", 100_000)
	for i, k := range keys {
		s.put("g", k, value, long)
		// Restoring a value sets how long it has been idle: the first, the longest.
		name := server.Do("KEYS", "*:v:"+k).Val().([]any)[0]
		server.Do("RESTORE", name, long.Milliseconds(), server.Do("DUMP", name).Val(), "REPLACE", "IDLETIME", 1000-i)
	}
	must(t, s.Touch(t.Context(), "g", keys[0], long))
	must(t, s.Touch(t.Context(), "g", keys[1], time.Minute)) // extends nothing, and is still a use

	_, info, _ := strings.Cut(server.Do("INFO", "memory").String(), "used_memory:")
	var used int
	_, err := fmt.Sscanf(info, "%d", &used)
	must(t, err)
	server.Do("CONFIG", "SET", "maxmemory", used-len(keys)/2*len(value))
	eventually(t, "Redis evicts", func() bool { return server.Do("DBSIZE").Val().(int64) < 30 })
	if !s.holds("g", keys[0]) || !s.holds("g", keys[1]) {
		t.Error("a touched value was evicted")
	}
}

func BenchmarkRedisLast(b *testing.B) {
	s := open(b, redistest.Start(b, redistest.Options{}).URL(), key(1))
	for _, n := range []int{200, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for keys := manyKeys(n); b.Loop(); {
				s.wantLast("g", keys, -1, "")
			}
		})
	}
}
