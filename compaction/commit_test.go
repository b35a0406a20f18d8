package compaction_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
)

func TestAPaidSummaryOutlastsABriefOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.reply = func(context.Context, *responses.Request) (string, error) {
			r.store.fail("add", "renew", "last", "put")
			time.AfterFunc(compaction.ClaimLease*3/4, func() { r.store.fail() })
			return "", nil
		}
		r.advance(chat(20))
		r.wantOutcome(compaction.Committed, 1)
		replica(t, r.store).wantMethod(chat(21), compaction.Summary)
	})
}

func TestAMaskIsNotOfferedToTheStoreAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.store.fail("add")
		began := time.Now()
		r.advance(toolLoop(20))
		r.wantOutcome(compaction.StoreError, 0)
		if took := time.Since(began); took != 0 {
			t.Errorf("it took %v", took)
		}
	})
}
