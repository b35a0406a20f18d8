package compaction_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/compaction"
)

// fixtureStore answers every look-up in one group with one value.
type fixtureStore struct {
	compaction.Store
	group string
	value []byte
}

func (s fixtureStore) Last(ctx context.Context, group string, keys []string) (int, []byte, error) {
	if group == s.group+"tenant" {
		return len(keys) - 1, bytes.Clone(s.value), nil
	}
	return s.Store.Last(ctx, group, keys)
}

// testdata/backoff-v1.json is a backoff of version 1, released in commit 9cd4949.
// It records one failure, at the time when synctest's clock starts.
func TestAReleasedBackoffOfVersion1IsObeyed(t *testing.T) {
	value, err := os.ReadFile("testdata/backoff-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		engine := compaction.New(fixtureStore{r.store, "setbacks", value})
		defer engine.Close(t.Context())
		fit := func() error {
			return engine.Begin(t.Context(), request(t, "", chat(40)), r.options).Fit(t.Context())
		}
		if err := fit(); !errors.Is(err, compaction.Empty) || r.calls() != 0 {
			t.Fatalf("during the backoff, got %v after %d calls", err, r.calls())
		}
		time.Sleep(time.Second)
		if err := fit(); err != nil {
			t.Errorf("after the backoff, got %v", err)
		}
	})
}
