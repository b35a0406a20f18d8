package diagnostics

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/diagnostics/rejection"
)

func reject(u *Upstream, id string, reason rejection.Reason) {
	u.Rejected(NewDiagnostic(rejection.Rejection{Reason: reason}, Context{RequestID: id, ProviderRequestID: "p-" + id}))
}

func TestAFloodKeepsARareDiagnostic(t *testing.T) {
	m := NewMonitor("v1", nil)
	reject(m.Upstream("a"), "rare", rejection.DuplicateItem)
	reject(m.Upstream("b"), "elsewhere", rejection.RateLimit)
	for n := range 1000 {
		reject(m.Upstream("a"), fmt.Sprint(n), rejection.RateLimit)
	}
	for filter, want := range map[Filter]int{
		{}:                    keptDiagnostics + 1,
		{RequestID: "rare"}:   1,
		{RequestID: "p-rare"}: 1,
		{RequestID: "0"}:      0,
		{Upstream: "b"}:       1,
		{Reason: rejection.RateLimit, Upstream: "a"}: keptDiagnostics - 1,
	} {
		if got := len(m.Recent(filter)); got != want {
			t.Errorf("%+v matches %d, want %d", filter, got, want)
		}
	}
	if newest := m.Recent(Filter{Reason: rejection.RateLimit, Upstream: "a"})[0]; newest.RequestID != "999" {
		t.Errorf("the first is %+v", newest)
	}
}

func TestOnlyAFailedCompactionLeavesADiagnostic(t *testing.T) {
	m := NewMonitor("v1", nil)
	for _, outcome := range []string{"committed", "no_gain", "claim_held", "tool_call", "some words"} {
		m.Upstream("a").Compaction(Compaction{RequestID: "r", Model: "m", Trigger: "threshold", Method: "summary", Outcome: outcome})
	}
	got := m.Recent(Filter{})
	if len(got) != 1 || got[0].CompactionFailure != "tool_call" || got[0].Reason != "" || got[0].RequestID != "r" {
		t.Errorf("diagnostics: %+v", got)
	}
	if trends := m.Snapshot().Upstreams[0].Trends; len(trends) != 0 {
		t.Errorf("counted as a rejection: %+v", trends)
	}
}

func TestTrendsCoverTheLastHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMonitor("v1", nil)
		u := m.Upstream("a")
		reject(u, "too old, and its slot is used again", rejection.RateLimit)
		time.Sleep(time.Minute)
		reject(u, "oldest", rejection.RateLimit)
		time.Sleep(59 * time.Minute)
		reject(u, "now", rejection.RateLimit)
		reject(u, "now", rejection.RateLimit)
		u.Heal(rejection.RateLimit, true)

		want := Trend{Reason: rejection.RateLimit, PerMinute: [60]int{0: 1, 59: 2}, Rejected: 3, Healed: 1}
		if got := m.Snapshot().Upstreams[0].Trends; len(got) != 1 || got[0] != want {
			t.Errorf("trends: %+v", got)
		}
		time.Sleep(time.Hour)
		if got := m.Snapshot().Upstreams[0].Trends; len(got) != 0 {
			t.Errorf("after a quiet hour: %+v", got)
		}
	})
}

func TestOneClientsFloodKeepsAnothersDiagnostics(t *testing.T) {
	m := NewMonitor("v1", nil)
	u := m.Upstream("a")
	rejectFor := func(client string) {
		u.Rejected(NewDiagnostic(rejection.Rejection{Reason: rejection.RateLimit}, Context{Client: client}))
	}
	u.End(Exchange{Outcome: OK, Labels: Labels{"listed", "other"}})
	for range 50 {
		rejectFor("listed")
		rejectFor("unlisted")
	}
	for range 2 * keptDiagnostics {
		rejectFor("flood")
	}
	if got := len(m.Recent(Filter{Client: "unlisted"})); got != 50 {
		t.Errorf("%d of an unlisted client's 50 are left", got)
	}
	for n := range 2 * keptDiagnostics {
		rejectFor(fmt.Sprint("pod-", n))
	}
	if got, all := len(m.Recent(Filter{Client: "listed"})), len(m.Recent(Filter{})); got != 50 || all != keptDiagnostics {
		t.Errorf("%d of a listed client's 50 are left, and %d in all", got, all)
	}
}
