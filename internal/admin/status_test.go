package admin

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

func trend(reason diagnostics.Reason, before, last, healed int) diagnostics.Trend {
	return diagnostics.Trend{Reason: reason, PerMinute: perMinute{49: before, 50: last}, Rejected: before + last, Healed: healed}
}

func statusAfter(uptime time.Duration, trends ...diagnostics.Trend) status {
	now := time.Now()
	snapshot := diagnostics.Snapshot{Started: now.Add(-uptime), Taken: now, Upstreams: []diagnostics.UpstreamSnapshot{{Trends: trends}}}
	return newStatus(snapshot, diagnostics.Filter{}, nil)
}

func TestRowsAreOrderedByUrgency(t *testing.T) {
	trends := []diagnostics.Trend{
		trend("over", 900, 0, 0), trend("healed", 500, 500, 1000), trend("felt", 20, 20, 0), trend("few", 0, 4, 0), trend("rising", 3, 6, 0),
	}
	for uptime, want := range map[time.Duration]string{
		time.Hour:   "rising:true felt:false few:false healed:false over:false ",
		time.Minute: "felt:false rising:false few:false healed:false over:false ",
	} {
		var got string
		for _, r := range statusAfter(uptime, trends...).Rows {
			got += fmt.Sprintf("%s:%t ", r.Reason, r.Rising)
		}
		if got != want {
			t.Errorf("after %s: %s, want %s", uptime, got, want)
		}
	}
}

func TestChartStacksEveryReason(t *testing.T) {
	var trends []diagnostics.Trend
	for _, entry := range diagnostics.Catalogue()[:10] {
		trends = append(trends, trend(entry.Reason, 0, 3, 0))
	}
	c := statusAfter(time.Hour, trends...).Chart
	if len(c.Legend) != colours+1 || c.Legend[colours].Name() != "all others" || c.Levels[len(c.Levels)-1].Label != "30" {
		t.Fatalf("legend %v, levels %v", c.Legend, c.Levels)
	}
	floor := percentage(100)
	for _, b := range c.Bars {
		if math.Abs(float64(b.Y+b.Height-floor)) > 1e-9 {
			t.Errorf("%s does not stand on the bar below it", b.Title)
		}
		floor = b.Y
	}
	if floor != 0 {
		t.Errorf("30 rejections end at %s from the top of an axis of 30", floor)
	}
}
