package diagnostics

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func request(id, client string, verdict Verdict) *KeptRequest {
	return &KeptRequest{Time: noon, ID: id, Parties: Parties{"up", client, "m"}, Verdict: verdict, Reason: "rate_limit"}
}

func labelled(client string) Parties { return Parties{"up", client, "other"} }

func has(a *Activity, id string) bool {
	return slices.ContainsFunc(a.Requests(), func(r KeptRequest) bool { return r.ID == id })
}

func TestNoFloodPushesOutAnotherClientsFailures(t *testing.T) {
	for name, flood := range map[string]func(n int) (*KeptRequest, Parties){
		"edited": func(int) (*KeptRequest, Parties) {
			return &KeptRequest{Time: noon, Parties: Parties{"up", "small", "m"}, Repairs: "a=1"}, labelled("small")
		},
		"healed":          func(int) (*KeptRequest, Parties) { return request("", "small", VerdictHealed), labelled("small") },
		"cancelled":       func(int) (*KeptRequest, Parties) { return request("", "small", VerdictCancelled), labelled("small") },
		"a listed client": func(int) (*KeptRequest, Parties) { return request("", "big", VerdictFailed), labelled("big") },
		"ever new names": func(n int) (*KeptRequest, Parties) {
			return request("", fmt.Sprint(n), VerdictFailed), labelled("other")
		},
		"of the same label": func(int) (*KeptRequest, Parties) { return request("", "big", VerdictFailed), labelled("small") },
		"another cause": func(int) (*KeptRequest, Parties) {
			r := request("", "small", VerdictFailed)
			r.Error = "upstream_dropped"
			return r, labelled("small")
		},
	} {
		var a Activity
		for n := range 100 {
			a.record(request(fmt.Sprint("rare", n), "small", VerdictFailed), labelled("small"))
		}
		for n := range KeptEdited + 100 {
			a.record(flood(n))
		}
		if !has(&a, "rare0") || !has(&a, "rare99") {
			t.Errorf("%s: the flood pushed out a rare failure", name)
		}
		if kept := len(a.Requests()); kept > 100+KeptEdited {
			t.Errorf("%s: %d are kept", name, kept)
		}
	}
}

func TestTheNewestEditedRequestsAreKept(t *testing.T) {
	var a Activity
	a.record(&KeptRequest{ID: "plain"}, labelled("a"))
	if has(&a, "plain") {
		t.Error("a request that was served as it came is kept")
	}
	for n := range KeptEdited + 10 {
		a.record(&KeptRequest{ID: fmt.Sprint(n), Compaction: "mask"}, labelled("a"))
	}
	all := a.Requests()
	if len(all) != KeptEdited || all[0].ID != fmt.Sprint(KeptEdited+9) || all[KeptEdited-1].ID != "10" {
		t.Errorf("%d are kept, from %s down to %s", len(all), all[0].ID, all[len(all)-1].ID)
	}
}

func TestFairIsBoundedAndKeepsTheNewest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var f fair[int]
		limit := rapid.IntRange(1, 80).Draw(t, "limit")
		name := rapid.SampledFrom([]string{"a", "a", "a", "b", "c", "d"})
		for n := range rapid.IntRange(1, 200).Draw(t, "adds") {
			f.add(limit, n, name.Draw(t, "outer"), name.Draw(t, "inner"))
			if kept := slices.Collect(f.all()); len(kept) != min(n+1, limit) || !slices.Contains(kept, n) {
				t.Fatalf("after %d, it holds %v", n, kept)
			}
		}
	})
}

func TestOldSmallGroupsMakeRoomForANewOne(t *testing.T) {
	var f fair[string]
	for n := range 100 {
		f.add(100, "old", fmt.Sprint(n))
	}
	for range 100 {
		f.add(100, "new", "flood")
	}
	if kept := slices.DeleteFunc(slices.Collect(f.all()), func(v string) bool { return v == "old" }); len(kept) != smallGroup {
		t.Errorf("the new group holds %d", len(kept))
	}
	if len(f.root.groups) != 100-smallGroup+1 {
		t.Errorf("%d groups are left", len(f.root.groups))
	}
}

func TestNamesAreBoundedAndLapse(t *testing.T) {
	var a Activity
	for n := range 2000 {
		a.record(request("", fmt.Sprint(n), VerdictServed), labelled("other"))
	}
	a.record(request("", "billing", VerdictFailed), labelled("other"))
	for n := range 2000 {
		a.record(request("", fmt.Sprint("failing", n), VerdictFailed), labelled("other"))
	}
	traffic := a.Traffic(noon)
	var total Counts
	for _, row := range traffic {
		total.Add(row.Minutes[TrafficMinutes-1].Counts)
	}
	if len(traffic) != maxParties || total != (Counts{Requests: 4001, Failed: 2001}) {
		t.Errorf("%d rows count %+v", len(traffic), total)
	}
	if !slices.ContainsFunc(traffic, func(row Traffic) bool { return row.Client == "billing" }) {
		t.Error("healthy names left no room for one that fails")
	}

	later := request("", "new", VerdictServed)
	later.Time = noon.Add(time.Hour)
	a.record(later, labelled("other"))
	if traffic := a.Traffic(later.Time); len(traffic) != 1 || traffic[0].Client != "new" || len(a.traffic.rows) != 1 {
		t.Errorf("an hour later there are %d rows", len(a.traffic.rows))
	}
}

func TestUnknownsAreGroupedAndBounded(t *testing.T) {
	var a Activity
	for n := range 3 * maxUnknown {
		r := request(fmt.Sprint(n), fmt.Sprint("client", n), VerdictFailed)
		r.Time = noon.Add(time.Duration(n) * time.Second)
		a.recordUnknown("common", r)
		a.recordUnknown(fmt.Sprint("once", n), r)
	}
	all := a.Unknowns()
	got := all[0]
	if len(all) != maxUnknown || got.Fingerprint != "common" || got.Count != 300 || got.First != noon || got.Last != noon.Add(299*time.Second) || got.RequestID != "299" {
		t.Errorf("%d groups, led by %+v", len(all), got)
	}
	if len(got.Clients.Names) != maxSample || !got.Clients.More || !slices.Equal(got.Models.Names, []string{"m"}) || got.Models.More {
		t.Errorf("clients %v, models %v", got.Clients, got.Models)
	}
}

func TestReadersShareNothingWithWriters(t *testing.T) {
	var a Activity
	var writer sync.WaitGroup
	writer.Go(func() {
		for range 500 {
			a.record(request("", "a", VerdictFailed), labelled("a"))
		}
	})
	for range 50 {
		for _, row := range a.Traffic(noon) {
			if minute := row.Minutes[TrafficMinutes-1]; minute.Failures[Cause{Name: "rate_limit"}] != minute.Failed {
				t.Errorf("a torn minute: %+v", minute)
			}
		}
	}
	writer.Wait()
}

func BenchmarkRecordEdited(b *testing.B) {
	var a Activity
	r := &KeptRequest{Time: noon, ID: "tm_1", Parties: Parties{"openai", "support", "gpt-5"}, Repairs: "detach_id=3"}
	b.ReportAllocs()
	for b.Loop() {
		a.record(r, r.Parties)
	}
}
