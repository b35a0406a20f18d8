package compaction_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
)

func TestClaimWorkCommitUse(t *testing.T) {
	r := newRig(t)
	r.reply = func(context.Context, *responses.Request) (string, error) {
		if ops := r.store.operations(); !slices.Contains(ops, "claim") || slices.Contains(ops, "add") {
			t.Errorf("the call came after %v", ops)
		}
		return "", nil
	}
	r.store.before = func(op string) {
		if op == "add" {
			wantText(t, r.forwards(chat(21)), false, "SUMMARY-")
		}
	}
	r.advance(chat(20))
	r.wantOutcome(compaction.Committed, 1)
	wantText(t, r.forwards(chat(21)), true, "SUMMARY-1.")
}

func TestNoCallWhenTheClaimCannotBeStored(t *testing.T) {
	r := newRig(t)
	r.store.fail("claim")
	r.advance(chat(20))
	r.wantOutcome(compaction.StoreError, 0)
}

func TestNoSecondCallWhileAnotherHoldsTheClaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := newRig(t)
		second := replica(t, first.store)
		started, release := first.hold()
		done := first.begin(chat(20)).Advance()
		<-started
		second.advance(chat(22)) // a later turn of the same conversation
		second.wantOutcome(compaction.ClaimHeld, 0)

		waiting := second.begin(chat(36))
		fitted := make(chan error)
		go func() { fitted <- waiting.Fit(t.Context()) }()
		synctest.Wait() // until it polls for the claim
		release()
		<-done
		if err := <-fitted; err != nil || second.calls() != 0 {
			t.Errorf("the turn that waited got %v, after %d calls of its own", err, second.calls())
		}
		wantText(t, waiting.Request().String(), true, "SUMMARY-1.")
	})
}

func TestNoCallWhenAnotherCommittedJustBeforeTheClaim(t *testing.T) {
	late := newRig(t)
	early := replica(t, &flakyStore{Store: late.store.Store})
	late.store.before = func(op string) {
		if op == "claim" {
			early.advance(chat(20))
		}
	}
	late.advance(chat(20))
	early.wantOutcome(compaction.Committed, 1)
	late.wantOutcome(compaction.ClaimHeld, 0)
}

func TestNoCallWhenTheClaimExpiresBeforeDispatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.store.before = func(op string) {
			if op == "renew" {
				time.Sleep(2 * compaction.ClaimLease)
			}
		}
		r.advance(chat(20))
		r.wantOutcome(compaction.ClaimLost, 0)
	})
}

func TestWorkStopsWhenTheClaimIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		started, _ := r.hold()
		done := r.begin(chat(20)).Advance()
		<-started
		r.store.fail("renew") // until the lease has run out
		time.Sleep(compaction.ClaimLease + time.Second)
		r.store.fail()
		<-done
		r.wantOutcome(compaction.ClaimLost, 1)
		wantText(t, r.forwards(chat(21)), false, "SUMMARY-")
	})
}

func TestNoCallWhenShutdownCameFirst(t *testing.T) {
	r := newRig(t)
	turn := r.begin(chat(20))
	r.engine.Close(t.Context())
	<-turn.Advance()
	r.wantOutcome(compaction.Shutdown, 0)
}

func TestNoCallWhenShutdownComesBetweenClaimAndDispatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		closed := make(chan struct{})
		r.store.before = func(op string) {
			if op == "claim" {
				go func() {
					r.engine.Close(context.Background())
					close(closed)
				}()
				synctest.Wait() // until Close waits for this job
			}
		}
		r.advance(chat(20))
		<-closed
		r.wantOutcome(compaction.Shutdown, 0)
	})
}

func TestShutdownKeepsASummaryThatIsPaidFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		started, release := r.hold()
		r.begin(chat(20)).Advance()
		<-started
		go func() {
			synctest.Wait() // until Close waits for the job
			release()
		}()
		r.engine.Close(context.Background())
		wantText(t, replica(t, r.store).forwards(chat(21)), true, "SUMMARY-1.")
	})
}

func TestASummaryIsNotUsedWhenItsCommitFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.store.fail("add")
		turn := r.begin(chat(40))
		if err := turn.Fit(t.Context()); !errors.Is(err, compaction.StoreError) {
			t.Errorf("got %v", err)
		}
		wantText(t, turn.Request().String()+r.forwards(chat(41)), false, "SUMMARY-")
	})
}

func TestAFailureIsStoredBeforeTheNextAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for want, reply := range map[compaction.Outcome]string{
			compaction.Empty:      completed(say(" \n").Raw(), `{"type":"message","role":"assistant","content":[{"type":"refusal","refusal":"No."}]}`),
			compaction.Incomplete: `{"status":"incomplete","output":[` + say("So far").Raw() + `]}`,
			compaction.ToolCall:   completed(say("Let me look.").Raw(), `{"type":"custom_tool_call","call_id":"c","name":"f"}`),
		} {
			r := newRig(t)
			r.reply = func(context.Context, *responses.Request) (string, error) { return reply, nil }
			r.advance(chat(20))
			r.wantOutcome(want, 2) // the form that hits the cache, then the portable one
			if ops := r.store.operations(); slices.Index(ops, "put") < 0 || slices.Index(ops, "put") > slices.Index(ops, "release") {
				t.Errorf("the claim was released before the failure was stored: %v", ops)
			}
			other := replica(t, r.store)
			r.advance(chat(21))
			other.advance(chat(21))
			if r.calls()+other.calls() != 2 || r.forwards(chat(22)) != request(t, "", chat(22)).String() {
				t.Errorf("%s: there was another attempt at once, or the history changed", string(want))
			}
			// A turn that cannot go on without it does not wait out the back-off.
			if err := other.begin(chat(40)).Fit(t.Context()); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestAFailureThatCannotBeStoredKeepsItsClaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.reply = func(context.Context, *responses.Request) (string, error) { return "", compaction.Unreachable }
		r.store.fail("put")
		r.advance(chat(20))
		other := replica(t, r.store)
		other.advance(chat(21))
		other.wantOutcome(compaction.ClaimHeld, 0)
	})
}

func TestAClientsRetriesDoNotEachPayForASummary(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.reply = func(context.Context, *responses.Request) (string, error) { return completed(), nil }
		history := chat(40)
		for range 3 {
			if err := r.begin(history).Fit(t.Context()); !errors.Is(err, compaction.Empty) {
				t.Fatalf("got %v", err)
			}
		}
		if r.calls() == 3 {
			t.Error("each retry made a call")
		}
	})
}

func TestATurnStopsWaitingAndTheSummaryGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		_, release := r.hold()
		if err := r.begin(chat(34)).Fit(t.Context()); !errors.Is(err, compaction.StillAtWork) {
			t.Fatalf("got %v", err)
		}
		release()
		retry := r.begin(chat(34))
		err := retry.Fit(t.Context())
		r.engine.Close(t.Context()) // a checkpoint can be found before its attempt is reported
		if err != nil || len(r.outcomes) != 1 {
			t.Errorf("the retry got %v, after attempts %q", err, r.outcomes)
		}
	})
}

func TestACrowdPaysOnce(t *testing.T) {
	r := newRig(t)
	var crowd sync.WaitGroup
	for range 16 {
		crowd.Go(func() { r.advance(chat(20)) })
	}
	crowd.Wait()
	if r.calls() != 1 {
		t.Errorf("%d calls", r.calls())
	}
}

func TestBackgroundWorkIsBounded(t *testing.T) {
	r := newRig(t)
	started, _ := r.hold()
	history := chat(20)
	for n := range compaction.MaxJobs {
		r.options.Scope = fmt.Sprint("tenant ", n)
		r.begin(history).Advance()
	}
	for range compaction.MaxJobs * 3 / 4 {
		<-started
	}
	r.wantOutcome(compaction.Busy, compaction.MaxJobs*3/4)
}

func TestALookUpIsOneReadOnceItsCheckpointIsKnownAndAnOutageFailsNoTurnThatFits(t *testing.T) {
	r := newRig(t)
	r.advance(chat(20))
	fresh := replica(t, &flakyStore{Store: r.store.Store})
	wantText(t, fresh.forwards(chat(300)), true, "SUMMARY-1.")
	fresh.begin(chat(301))
	if ops := fresh.store.operations(); !slices.Equal(ops, []string{"last", "last", "last"}) {
		t.Errorf("two look-ups took %v", ops)
	}
	fresh.store.fail("last", "claim")
	if turn := fresh.begin(chat(22)); turn.Fit(t.Context()) != nil || turn.Result().Method != compaction.Summary {
		t.Error("a checkpoint in memory was not used")
	}
	if err := fresh.begin(chat(80)).Fit(t.Context()); !errors.Is(err, compaction.StoreError) {
		t.Errorf("a turn that cannot fit got %v", err)
	}
}
