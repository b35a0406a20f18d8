package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/store/redistest"
)

const (
	long  = time.Hour
	brief = 20 * time.Millisecond
)

func TestContract(t *testing.T) {
	t.Parallel()
	server := func(o redistest.Options) func(*testing.T) string {
		return func(t *testing.T) string { return redistest.Patient(redistest.Start(t, o).URL()) }
	}
	for name, location := range map[string]func(*testing.T) string{
		"memory":    func(*testing.T) string { return "memory:" },
		"directory": (*testing.T).TempDir,
		"redis":     server(redistest.Options{}),
		"tls":       server(redistest.Options{TLS: true, Password: "p@ss/w:rd?#%"}),
		"valkey":    server(redistest.Options{Program: "valkey-server"}),
		"sentinel":  func(t *testing.T) string { return redistest.Patient(redistest.StartSentinel(t).URL) },
		"cluster":   func(t *testing.T) string { return redistest.Patient(redistest.StartCluster(t).URL) },
		"acl": func(t *testing.T) string {
			// The rule that docs/configuration.md gives.
			s := redistest.Start(t, redistest.Options{Password: "other", Config: []string{
				"user app on >pw ~turnmend:* +eval +get +mget +set +del +exists +getrange +pttl +pexpire +select +ping +cluster|slots +command",
			}})
			return redistest.Patient("redis://app:pw@" + s.Addr() + "/3")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := open(t, location(t), key(1))
			for group, clause := range map[string]func(*testing.T, *subject, string){
				"last":         lastFindsTheLastValue,
				"long lookup":  lookupsMayBeLong,
				"add":          addNeverReplaces,
				"expiry":       valuesExpireUnlessTouched,
				"claims":       claimsExcludeOtherOwners,
				"leases":       leasesExpireUnlessRenewed,
				"races":        racesHaveOneWinner,
				"unreadable":   unreadableValuesAreAbsent,
				"newer format": newerValuesAreKept,
				"bad calls":    badCallsFail,
			} {
				t.Run(group, func(t *testing.T) {
					s.t, s.reported = t, nil
					clause(t, s, group)
				})
			}
			must(t, errors.Join(s.Close(), s.Close()))
			wantError(t, s.Put(t.Context(), "g", "k", nil, long), "closed")
		})
	}
}

func lastFindsTheLastValue(_ *testing.T, s *subject, g string) {
	keys := []string{"", "a\x00{b}\xff\r\n", "c", "d"}
	s.wantLast(g, nil, -1, "")
	s.wantLast(g, keys, -1, "")
	s.put(g, keys[0], "", long)
	s.wantLast(g, keys, 0, "")
	s.put(g, keys[2], "late", long)
	s.put(g, keys[1], "early", long)
	s.wantLast(g, keys, 2, "late")
	s.wantLast(g, keys[:2], 1, "early")
	large := strings.Repeat("\x00large", 1<<19)
	s.put(g, keys[2], large, long)
	s.wantLast(g, keys, 2, large)
	s.wantLast(g+"c", keys, -1, "")
}

func lookupsMayBeLong(t *testing.T, s *subject, g string) {
	keys := manyKeys(100_000)
	for _, i := range []int{0, 1, 63, 64, 65, 135, 136, 199} {
		s.put(g, keys[i], "v", long)
		s.wantLast(g, keys[:200], i, "v")
	}
	s.wantLast(g, keys, 199, "v")
	for _, n := range []int{keysPerScript - 1, keysPerScript, keysPerScript + 1} {
		s.wantLast(g, keys[:200+n], 199, "v")
		s.want(true)(s.Claim(t.Context(), g, keys[:1], "a", long))
		s.want(false)(s.Claim(t.Context(), g, keys[:1+n], "b", long))
	}
	must(t, s.Release(t.Context(), g, keys[0], "a"))
	s.want(true)(s.Claim(t.Context(), g, keys[:2000], "a", long))
	s.want(false)(s.Claim(t.Context(), g, keys, "b", long))
}

func addNeverReplaces(t *testing.T, s *subject, g string) {
	s.want(true)(s.Add(t.Context(), g, "k", []byte("first"), long))
	s.want(false)(s.Add(t.Context(), g, "k", []byte("late"), long))
	s.wantLast(g, []string{"k"}, 0, "first")
}

func valuesExpireUnlessTouched(t *testing.T, s *subject, g string) {
	// On a stalled machine the value may expire before it is touched.
	ttl := brief
	for ; !s.holds(g, "touched"); ttl *= 2 {
		s.put(g, "touched", "v", ttl)
		must(t, s.Touch(t.Context(), g, "touched", long))
	}
	must(t, s.Touch(t.Context(), g, "touched", time.Millisecond))
	s.put(g, "left", "v", ttl)
	eventually(t, "the value expires", func() bool { return !s.holds(g, "left") })
	must(t, s.Touch(t.Context(), g, "left", long))
	s.wantLast(g, []string{"touched", "left"}, 0, "v")
	s.want(true)(s.Add(t.Context(), g, "left", nil, long))
}

func claimsExcludeOtherOwners(t *testing.T, s *subject, g string) {
	ctx, keys := t.Context(), []string{"1", "2", "3"}
	s.put(g, "1", "a value is no claim", long)
	s.want(true)(s.Claim(ctx, g, keys[:2], "a", long))
	s.wantLast(g, keys[1:], -1, "")
	s.want(false)(s.Claim(ctx, g, keys, "b", long))
	s.want(true)(s.Claim(ctx, g, keys[:2], "a", long))
	s.want(true)(s.Claim(ctx, g+"2", keys, "b", long))
	s.want(false)(s.Renew(ctx, g, "2", "b", long))
	s.want(false)(s.Renew(ctx, g, "1", "a", long))
	must(t, s.Release(ctx, g, "2", "b"))
	s.want(true)(s.Renew(ctx, g, "2", "a", long))
	must(t, s.Release(ctx, g, "2", "a"))
	s.want(false)(s.Renew(ctx, g, "2", "a", long))
	s.want(true)(s.Claim(ctx, g, keys, "b", long))
}

func leasesExpireUnlessRenewed(t *testing.T, s *subject, g string) {
	ctx := t.Context()
	lease := brief
	for held := false; !held; lease *= 2 {
		s.want(true)(s.Claim(ctx, g, []string{"renewed"}, "a", lease))
		held, _ = s.Renew(ctx, g, "renewed", "a", long)
	}
	s.want(true)(s.Claim(ctx, g, []string{"left"}, "a", lease))
	// This claim is the last to expire. Polling it leaves the others untouched.
	s.want(true)(s.Claim(ctx, g, []string{"last"}, "a", lease))
	eventually(t, "the last claim expires", func() bool {
		won, _ := s.Claim(ctx, g, []string{"last"}, "b", long)
		return won
	})
	s.want(false)(s.Renew(ctx, g, "left", "a", long))
	s.want(true)(s.Claim(ctx, g, []string{"left"}, "b", long))
	s.want(false)(s.Claim(ctx, g, []string{"renewed"}, "b", long))
}

func racesHaveOneWinner(t *testing.T, s *subject, g string) {
	plant(s, g, "k", func([]byte) []byte { return []byte{0} })
	var adds, claims atomic.Int32
	var racers sync.WaitGroup
	for i := range 16 {
		racers.Go(func() {
			if added, _ := s.Add(t.Context(), g, "k", nil, long); added {
				adds.Add(1)
			}
			if won, _ := s.Claim(t.Context(), g, []string{"k"}, fmt.Sprint(i), long); won {
				claims.Add(1)
			}
		})
	}
	racers.Wait()
	if adds.Load() != 1 || claims.Load() != 1 {
		t.Errorf("%d adds and %d claims won", adds.Load(), claims.Load())
	}
}

// plant stores an altered value in an empty slot, behind the store's back.
func plant(s *subject, group, key string, alter func(sealed []byte) []byte) (slot, []byte) {
	at, err := s.locate(group, key, long)
	must(s.t, err)
	stored := alter(seal(s.ring, []byte("planted"), valueContext+at.String()))
	_, err = s.backend.write(s.t.Context(), at, stored, long, nil)
	must(s.t, err)
	return at, stored
}

func unreadableValuesAreAbsent(t *testing.T, s *subject, group string) {
	retired, err := keyring.New(key(9))
	must(t, err)
	for name, alter := range map[string]func([]byte) []byte{
		"flipped": func(b []byte) []byte { b[len(b)-1] ^= 1; return b },
		"cut":     func(b []byte) []byte { return b[:1] },
		"retired": func([]byte) []byte { return seal(retired, nil, "") },
		"moved": func([]byte) []byte {
			at, _ := s.locate(group, "x", long)
			return seal(s.ring, nil, valueContext+at.String())
		},
	} {
		g, before := group+name, len(s.reports())
		s.put(g, "early", "good", long)
		for _, k := range []string{"read", "added", "put"} {
			plant(s, g, k, alter)
		}
		s.wantLast(g, []string{"early", "read"}, 0, "good")
		s.wantLast(g, []string{"early", "read"}, 0, "good")
		if got := s.reports()[before:]; len(got) != 1 || !strings.HasPrefix(got[0], "read: ") {
			t.Errorf("%s: reported %q, want one failed read", name, got)
		}
		s.want(true)(s.Add(t.Context(), g, "added", []byte("new"), long))
		s.wantLast(g, []string{"added"}, 0, "new")
		s.put(g, "put", "new", long)
	}
}

func newerValuesAreKept(t *testing.T, s *subject, g string) {
	s.put(g, "early", "good", long)
	for i, k := range []string{"store format", "seal format"} {
		at, planted := plant(s, g, k, func(b []byte) []byte { b[i]++; return b })
		s.wantLast(g, []string{"early", k}, 0, "good")
		s.want(false)(s.Add(t.Context(), g, k, nil, long))
		wantError(t, s.Put(t.Context(), g, k, nil, long), "newer version")
		if _, kept, err := s.backend.last(t.Context(), at.group, []string{k}); !bytes.Equal(kept, planted) {
			t.Errorf("the value in a newer %s is gone (%v)", k, err)
		}
	}
}

func badCallsFail(t *testing.T, s *subject, g string) {
	wantError(t, s.Put(t.Context(), g, "k", nil, 0), "lifetime")
	wantError(t, s.Put(t.Context(), g, strings.Repeat("k", maxKeyBytes+1), nil, long), "limit")
	_, err := s.Claim(t.Context(), g, nil, "a", long)
	wantError(t, err, "no key")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, s.Put(cancelled, g, "k", nil, long), context.Canceled.Error())
	s.wantLast(g, []string{"k"}, -1, "")
	if got := s.reports(); len(got) != 3 || !strings.HasPrefix(got[0], "write: ") || !strings.HasPrefix(got[2], "claim: ") {
		t.Errorf("reported %q, want two writes and a claim", got)
	}
}
