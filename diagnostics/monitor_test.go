package diagnostics

import (
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/testenv"
)

func scrape(t *testing.T, m *Monitor) string {
	t.Helper()
	families, err := m.Gatherer().Gather()
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			t.Fatal(err)
		}
	}
	return text.String()
}

func TestEachRecordReachesItsSeries(t *testing.T) {
	m := NewMonitor("v1", []string{"pair", "detach"})
	m.Upstream("idle")
	u := m.Upstream("a")
	u.Begin()
	m.Upstream("a").Begin()
	u.End(Exchange{Kind: KindCompact, Outcome: Healed, Duration: 3 * time.Second, FirstEvent: time.Second, Overhead: time.Millisecond})
	u.Rejected(Diagnostic{Reason: rejection.RateLimit})
	u.Heal(rejection.ItemNotFound, true)
	u.Heal(rejection.DuplicateItem, false)
	u.Repair("detach", Applied, 3)
	u.Repair("unlisted", RevertedRepair, 2)
	u.Tokens(100, 80, 5)
	u.Tokens(-1, -1, -1)
	u.Removed(40)
	u.SummaryTokens(9, 8, 7)
	u.Compaction(Compaction{Trigger: "overflow", Method: "mask", Outcome: "committed"})
	u.Compaction(Compaction{Trigger: "client", Method: "summary", Outcome: "empty"})
	u.Stall(1500 * time.Millisecond)
	m.StoreError("claim")
	m.ConfigLoaded(false)
	m.BodyBytes(func() int64 { return 77 })

	text := scrape(t, m)
	for _, series := range []string{
		`requests_in_flight{upstream="a"} 1`,
		`requests_total{kind="compact",outcome="healed",upstream="a"} 1`,
		`request_duration_seconds_sum{kind="compact",upstream="a"} 3`,
		`first_event_seconds_sum{upstream="a"} 1`,
		`overhead_seconds_sum{upstream="a"} 0.001`,
		`rejections_total{reason="rate_limit",upstream="a"} 1`,
		`rejections_total{reason="rate_limit",upstream="idle"} 0`,
		`rejections_total{reason="unknown",upstream="a"} 0`,
		`heals_total{outcome="healed",reason="item_not_found",upstream="a"} 1`,
		`heals_total{outcome="failed",reason="duplicate_item",upstream="a"} 1`,
		`repairs_total{rule="detach",state="applied",upstream="a"} 3`,
		`repairs_total{rule="other",state="reverted",upstream="a"} 2`,
		`tokens_total{type="cached",upstream="a"} 80`,
		`removed_tokens_total{upstream="a"} 40`,
		`compaction_tokens_total{type="output",upstream="a"} 7`,
		`compactions_total{method="mask",outcome="committed",trigger="overflow",upstream="a"} 1`,
		`stalls_total{upstream="a"} 1`,
		`stall_seconds_total{upstream="a"} 1.5`,
		`store_errors_total{op="claim"} 1`,
		`config_last_reload_successful 0`,
		`config_reloads_total{outcome="failed"} 1`,
		`body_bytes_in_flight 77`,
	} {
		if !strings.Contains(text, "\nturnmend_"+series+"\n") {
			t.Errorf("no series %s", series)
		}
	}

	s := m.Snapshot()
	got := s.Upstreams[1]
	if !s.ReloadFailed || s.StoreErrors != 1 || got.Requests[Healed] != 1 || got.Requests[OK] != 0 || got.Checkpoints != 1 || got.FailedCompactions != 1 ||
		got.SummaryTokens != 16 || got.RemovedTokens != 40 || got.Stalled != 1500*time.Millisecond || fmt.Sprint(got.Repairs) != "[{detach 3 0 0} {other 0 0 2}]" {
		t.Errorf("snapshot: %+v", s)
	}
}

func TestNoCallerCanMintASeries(t *testing.T) {
	rules := make([]string, 40)
	for i := range rules {
		rules[i] = fmt.Sprint("rule", i)
	}
	m := NewMonitor("v1", rules)
	m.Upstream("a")
	before := strings.Count(scrape(t, m), "\nturnmend_")

	var wg sync.WaitGroup
	for n := range 50 {
		wg.Go(func() {
			u, odd := m.Upstream("a"), fmt.Sprint(n, strings.Repeat("\xff", n*n))
			u.Begin()
			u.Rejected(Diagnostic{RequestID: odd, Reason: rejection.Reason(odd)})
			u.Heal(rejection.Reason(odd), false)
			u.Learnt(LessonKind(odd), odd)
			u.Repair(odd, RepairState(odd), 1)
			u.Compaction(Compaction{RequestID: odd, Trigger: odd, Method: odd, Outcome: odd})
			u.End(Exchange{RequestID: odd, Kind: Kind(odd), Outcome: Outcome(odd)})
			m.StoreError(odd)
			m.Snapshot()
			m.Recent(Filter{})
		})
	}
	wg.Wait()

	text := scrape(t, m)
	if after := strings.Count(text, "\nturnmend_"); after != before || after > 800 {
		t.Errorf("series went from %d to %d", before, after)
	}
	if !strings.Contains(text, `turnmend_rejections_total{reason="unknown",upstream="a"} 50`) {
		t.Error("unlisted reasons were not counted as unknown")
	}
	t.Logf("%d series with %d rules", before, len(rules))
}

func TestPromtoolFindsNoFault(t *testing.T) {
	m := NewMonitor("v1", []string{"pair"})
	m.Upstream("a")
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "promtool"), "check", "metrics")
	cmd.Stdin = strings.NewReader(scrape(t, m))
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("promtool: %v\n%s", err, out)
	}
}

func BenchmarkRecordATurn(b *testing.B) {
	u := NewMonitor("v1", []string{"pair", "detach"}).Upstream("a")
	b.ReportAllocs()
	for b.Loop() {
		u.Begin()
		u.Repair("detach", Applied, 3)
		u.Tokens(100, 80, 5)
		u.End(Exchange{Kind: KindTurn, Outcome: OK, Duration: time.Second, FirstEvent: time.Second, Overhead: time.Millisecond})
	}
}
