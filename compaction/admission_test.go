package compaction_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
)

func TestOneScopeGetsAQuarterOfTheSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.hold()
		history := chat(20)
		for n := range compaction.MaxJobs/4 + 1 {
			history[0] = user(fmt.Sprint("Topic ", n))
			r.begin(history).Advance()
		}
		synctest.Wait()
		r.wantOutcome(compaction.Busy, compaction.MaxJobs/4)
		r.options.Scope = "another tenant"
		r.begin(history).Advance()
		synctest.Wait()
		if r.calls() != compaction.MaxJobs/4+1 {
			t.Error("another scope got no slot")
		}
	})
}

func TestAPanicLeavesAStackAnOutcomeAndABackoff(t *testing.T) {
	for _, place := range []string{"summarizer", "store"} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t)
			var stacks []string
			r.options.OnPanic = func(stack []byte) { stacks = append(stacks, string(stack)) }
			r.reply = func(context.Context, *responses.Request) (string, error) { panic("odd") }
			r.store.before = func(op string) {
				if place == "store" && op == "claim" {
					panic("odd")
				}
			}
			r.advance(chat(20))
			r.advance(chat(21))
			if len(stacks) != 1 || len(r.outcomes) != 1 || r.outcomes[0] != compaction.Internal {
				t.Fatalf("in the %s: %d stacks, outcomes %q", place, len(stacks), r.outcomes)
			}
			wantText(t, stacks[0], true, "admission_test.go")
			r.reply = nil
			r.store.before = nil
			time.Sleep(10 * time.Second)
			r.advance(chat(21))
			r.wantMethod(chat(22), compaction.Summary)
		})
	}
}
