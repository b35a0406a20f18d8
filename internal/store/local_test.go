package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	bolt "go.etcd.io/bbolt"
	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
)

func TestTheCapEvictsTheSoonestToExpire(t *testing.T) {
	const maxBytes = 5000
	type record struct {
		size int64
		ttl  time.Duration
	}
	testenv.Property(t, func(r *rapid.T) {
		s := openWith(t, "memory:", Options{MaxBytes: maxBytes})
		keys, model := manyKeys(12), map[string]record{}
		// Lifetimes are far enough apart for the clock not to reorder them.
		for _, hours := range rapid.SliceOfDistinct(rapid.IntRange(1, 90), rapid.ID).Draw(r, "hours") {
			k, ttl := rapid.SampledFrom(keys).Draw(r, "key"), time.Duration(hours)*time.Hour
			if old, ok := model[k]; ok && rapid.Bool().Draw(r, "touch") {
				must(t, s.Touch(t.Context(), "g", k, ttl))
				model[k] = record{old.size, max(old.ttl, ttl)}
				continue
			}
			value := make([]byte, rapid.IntRange(0, 2000).Draw(r, "size"))
			s.put("g", k, string(value), ttl)
			delete(model, k)
			size := footprint(slot{key: k}, len(seal(s.ring, value, "")))
			room := maxBytes - size
			for _, other := range slices.SortedFunc(maps.Keys(model), func(a, b string) int { return int((model[b].ttl - model[a].ttl).Hours()) }) {
				if room -= model[other].size; room < 0 {
					delete(model, other)
				}
			}
			model[k] = record{size, ttl}
			for _, k := range keys {
				if _, want := model[k]; s.holds("g", k) != want {
					r.Fatalf("key %s: held should be %v", k, want)
				}
			}
		}
		if kept := len(s.backend.(*local).storage.(*memory).values); kept != len(model) {
			r.Fatalf("%d values take memory, want %d", kept, len(model))
		}
	})
}

const week = 7 * 24 * time.Hour

func TestAValueInUseOutlivesAFloodOfNewOnes(t *testing.T) {
	for name, location := range map[string]string{"memory": "memory:", "directory": t.TempDir()} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := openWith(t, location, Options{MaxBytes: 5000})
				value := strings.Repeat("v", 1000)
				s.put("g", "in use", value, week)
				s.put("g", "idle", value, week)
				for _, k := range manyKeys(20) {
					time.Sleep(time.Minute)
					must(t, s.Touch(t.Context(), "g", "in use", week))
					s.put("flood", k, value, week)
				}
				s.wantLast("g", []string{"in use", "idle"}, 0, value)
			})
		})
	}
}

func TestTouchesSeldomWriteAndOutlastARestart(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s := openWith(t, dir, Options{MaxBytes: 3000})
		lastCommit := func() (id int) {
			must(t, s.backend.(*local).storage.(*disk).db.View(func(tx *bolt.Tx) error {
				id = tx.ID()
				return nil
			}))
			return id
		}
		value := strings.Repeat("v", 1000)
		s.put("g", "in use", value, week)
		before := lastCommit()
		for range 250 {
			time.Sleep(time.Minute)
			must(t, s.Touch(t.Context(), "g", "in use", week))
		}
		if commits := lastCommit() - before; commits != 2 {
			t.Errorf("250 minutes of touches took %d commits, want 2", commits)
		}
		s.put("g", "idle", value, week)
		time.Sleep(time.Minute)
		must(t, s.Touch(t.Context(), "g", "in use", week))
		must(t, s.Close())

		s = openWith(t, dir, Options{MaxBytes: 3000})
		s.put("g", "new", value, week)
		s.wantLast("g", []string{"in use", "idle"}, 0, value)
	})
}

func TestAValueOverTheCapEvictsNothing(t *testing.T) {
	s := openWith(t, "memory:", Options{MaxBytes: 1000})
	s.put("g", "small", "v", long)
	wantError(t, s.Put(t.Context(), "g", "large", make([]byte, 1000), long), "cap of 1000")
	s.wantLast("g", []string{"small", "large"}, 0, "v")
}

func TestWritesClearAwayWhatHasExpired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, "memory:")
		s.put("old", "k", "v", time.Millisecond)
		s.want(true)(s.Claim(t.Context(), "old", []string{"k"}, "a", time.Millisecond))
		time.Sleep(brief)
		s.put("new", "k", "v", long)
		s.want(true)(s.Claim(t.Context(), "new", []string{"k"}, "a", long))
		if l := s.backend.(*local); len(l.index.groups) != 1 || len(l.claims) != 1 {
			t.Errorf("%d groups and %d claims are left, want one of each", len(l.index.groups), len(l.claims))
		}
	})
}

func TestReadsDoNotWaitForAWriter(t *testing.T) {
	s := open(t, t.TempDir())
	s.put("g", "k", "v", long)
	l := s.backend.(*local)
	must(t, l.lock(t.Context()))
	defer l.unlock()
	must(t, l.storage.(*disk).update(func(*bolt.Tx) error {
		s.wantLast("g", []string{"k", "other"}, 0, "v")
		must(t, s.Touch(t.Context(), "g", "k", long))
		hurried, cancel := context.WithTimeout(t.Context(), brief)
		defer cancel()
		if err := s.Put(hurried, "g", "k", nil, long); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a second writer got %v, want its deadline", err)
		}
		return nil
	}))
}

// A remap waits for open readers, and new readers wait for it: with one open,
// these writes would never end.
func TestGrowingTheFileNeedsNoRemap(t *testing.T) {
	s := open(t, t.TempDir())
	reader, err := s.backend.(*local).storage.(*disk).db.Begin(false)
	must(t, err)
	for _, k := range manyKeys(4) {
		s.put("g", k, strings.Repeat("v", 1<<20), long)
	}
	must(t, reader.Rollback())
}

func BenchmarkLast(b *testing.B) {
	keys := manyKeys(200)
	for name, location := range map[string]string{"memory": "memory:", "directory": b.TempDir()} {
		s := open(b, location)
		for i := range 100 {
			s.put("busy", string(rune(i))+keys[0][1:]+"x", "v", long)
		}
		s.put("hit", keys[100], strings.Repeat("v", 64<<10), long)
		for _, group := range []string{"empty", "busy", "hit"} {
			b.Run(name+"/"+group, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if _, _, err := s.Last(b.Context(), group, keys); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
