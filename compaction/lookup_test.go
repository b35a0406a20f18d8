package compaction_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
)

func TestACheckpointIsPassedOverUnlessItIsNeeded(t *testing.T) {
	r := newRig(t)
	r.advance(chat(20))
	for name, c := range map[string]struct {
		window  int
		history []*responses.Item
		want    compaction.Method
	}{
		"over the start":                   {window, chat(21), compaction.Summary},
		"under the start":                  {2 * window, chat(21), ""},
		"made for half of the window":      {2 * window, chat(40), compaction.Summary},
		"made for under half of it":        {2*window + 2, chat(40), ""},
		"the request ends where it stands": {window, chat(17)[:34], ""},
	} {
		r.options.Window = c.window
		if got := r.begin(c.history).Result().Method; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAHistoryUnderTheStartReadsNothing(t *testing.T) {
	r := newRig(t)
	r.wantMethod(chat(10), "")
	if ops := r.store.operations(); len(ops) > 0 {
		t.Errorf("it took %v", ops)
	}
}

func TestACheckpointInUseStaysWhenACountPutsTheHistoryUnderTheStart(t *testing.T) {
	r := newRig(t)
	r.advance(chat(20))
	turn := r.begin(chat(21))
	turn.Sent().Accepted(turn.Result().After * 6 / 10)
	r.options.Window = window * 3 / 2
	r.wantMethod(chat(22), compaction.Summary)
}

func TestAClientsCompactionPassesOverACheckpointForATinyWindow(t *testing.T) {
	r := newRig(t)
	r.options.Window = window / 4
	r.advance(chat(6))
	r.options.Window = window
	short, _, err := r.begin(chat(10)).Compact(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, request(t, "", short).String(), true, "SUMMARY-2.")
	wantText(t, r.requests[len(r.requests)-1].String(), true, "Answer 0.")
}

func TestALaterGenerationIsFoundBehindAnUnsuitableCheckpoint(t *testing.T) {
	r := newRig(t)
	r.options.Tail = 0.0001 // so that both checkpoints have the same head
	r.fit(chat(90))
	r.options.Window = 5 * window
	calls := r.calls()
	r.advance(chat(90))
	r.wantOutcome(compaction.Committed, calls+1)
	fresh := replica(t, r.store)
	fresh.options.Window = 5 * window
	want := r.begin(chat(91))
	if want.Result().Method != compaction.Summary || fresh.forwards(chat(91)) != want.Request().String() {
		t.Errorf("the replica has %+v, want %+v", fresh.begin(chat(91)).Result(), want.Result())
	}
}

func TestARejectedCheckpointIsGivenUpForAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.advance(toolLoop(20))
		turn := r.begin(toolLoop(21))
		if err := turn.GiveUp(t.Context()); err != nil || turn.Result().Method != "" {
			t.Fatalf("got %v, %+v", err, turn.Result())
		}
		r.wantMethod(toolLoop(22), compaction.Mask) // nothing shows yet that the checkpoint was the cause
		turn.Sent().Accepted(0)
		r.wantMethod(toolLoop(22), "")
		time.Sleep(time.Hour + time.Second)
		r.wantMethod(toolLoop(22), compaction.Mask)
	})
}

func TestAHistoryThatCannotGoWholeTriesEachFormOnce(t *testing.T) {
	r := newRig(t)
	turn := r.fit(toolLoop(40))
	if turn.Result().Method != compaction.Mask {
		t.Fatalf("got %+v", turn.Result())
	}
	if err := turn.GiveUp(t.Context()); err != nil || turn.Result().Method != compaction.Summary {
		t.Fatalf("after the mask, got %v, %+v", err, turn.Result())
	}
	if err := turn.GiveUp(t.Context()); !errors.Is(err, compaction.NoGain) || turn.WholeFits() {
		t.Errorf("after the summary, got %v, %+v", err, turn.Result())
	}
}

// shortLivedStore loses each checkpoint after half a minute, as a full store might.
type shortLivedStore struct{ compaction.Store }

func (s shortLivedStore) Add(ctx context.Context, group, key string, value []byte, _ time.Duration) (bool, error) {
	return s.Store.Add(ctx, group, key, value, 30*time.Second)
}

func TestACheckpointInUseIsPutBackAfterEviction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		engine := compaction.New(shortLivedStore{r.store})
		defer engine.Close(t.Context())
		<-engine.Begin(t.Context(), request(t, "", chat(20)), r.options).Advance()
		time.Sleep(2 * time.Minute)
		r.wantMethod(chat(21), "")
		engine.Begin(t.Context(), request(t, "", chat(21)), r.options)
		synctest.Wait()
		r.wantMethod(chat(21), compaction.Summary)
	})
}
