package compaction_test

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/turnmend/turnmend/compaction"
)

type storedValue struct {
	Group      string
	Key, Value []byte
}

// A recordingStore notes all that the engine hands to its store.
type recordingStore struct {
	compaction.Store
	mu     sync.Mutex
	values []storedValue
}

func (s *recordingStore) note(group, key string, value []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values = append(s.values, storedValue{group, []byte(key), value})
}

func (s *recordingStore) Put(ctx context.Context, group, key string, value []byte, ttl time.Duration) error {
	s.note(group, key, value)
	return s.Store.Put(ctx, group, key, value, ttl)
}

func (s *recordingStore) Add(ctx context.Context, group, key string, value []byte, ttl time.Duration) (bool, error) {
	s.note(group, key, value)
	return s.Store.Add(ctx, group, key, value, ttl)
}

func storedByASummary(t *testing.T) []storedValue {
	r := newRig(t)
	recording := &recordingStore{Store: r.store}
	engine := compaction.New(recording)
	if err := engine.Begin(t.Context(), request(t, "", chat(60)), r.options).Fit(t.Context()); err != nil {
		t.Fatal(err)
	}
	engine.Close(t.Context())
	return recording.values
}

func TestTheStoreIsGivenNoSummaryThatItCanRead(t *testing.T) {
	groups := map[string]bool{}
	for _, v := range storedByASummary(t) {
		groups[v.Group] = true
		inflated, _ := io.ReadAll(flate.NewReader(bytes.NewReader(v.Value)))
		if bytes.Contains(slices.Concat(v.Value, inflated), []byte("SUMMARY-")) {
			t.Errorf("a value in %q can be read", v.Group)
		}
	}
	if !groups["checkpointstenant"] || !groups["notestenant"] {
		t.Errorf("only %v were stored", groups)
	}
}

// testdata/locked-v1.json holds a checkpoint of chat(60), locked in version 1. Notes are locked alike.
func TestALockedValueOfVersion1Opens(t *testing.T) {
	raw, err := os.ReadFile("testdata/locked-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var v storedValue
	if err := json.Unmarshal(raw, &v); err != nil {
		t.Fatal(err)
	}
	r := newRig(t)
	if err := r.store.Put(t.Context(), v.Group, string(v.Key), v.Value, time.Hour); err != nil {
		t.Fatal(err)
	}
	wantText(t, r.forwards(chat(60)), true, "SUMMARY-")
}
