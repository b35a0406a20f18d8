package activity

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func request(id, client string, verdict Verdict) *Request {
	return &Request{Time: noon, ID: id, Names: Names{"up", client, "m"}, Verdict: verdict, Reason: "rate_limit"}
}

func labelled(client string) Names { return Names{"up", client, "other"} }

func has(l *Log, id string) bool {
	return slices.ContainsFunc(l.Requests(), func(r Request) bool { return r.ID == id })
}

func TestNoFloodPushesOutAnotherClientsFailures(t *testing.T) {
	for name, flood := range map[string]func(n int) (*Request, Names){
		"edited": func(int) (*Request, Names) {
			return &Request{Time: noon, Names: Names{"up", "small", "m"}, Repairs: "a=1"}, labelled("small")
		},
		"healed":            func(int) (*Request, Names) { return request("", "small", Healed), labelled("small") },
		"cancelled":         func(int) (*Request, Names) { return request("", "small", Cancelled), labelled("small") },
		"a listed client":   func(int) (*Request, Names) { return request("", "big", Failed), labelled("big") },
		"ever new names":    func(n int) (*Request, Names) { return request("", fmt.Sprint(n), Failed), labelled("other") },
		"of the same label": func(int) (*Request, Names) { return request("", "big", Failed), labelled("small") },
		"another cause": func(int) (*Request, Names) {
			r := request("", "small", Failed)
			r.Error = "upstream_dropped"
			return r, labelled("small")
		},
	} {
		var l Log
		for n := range 100 {
			l.Record(request(fmt.Sprint("rare", n), "small", Failed), labelled("small"))
		}
		for n := range KeptEdited + 100 {
			l.Record(flood(n))
		}
		if !has(&l, "rare0") || !has(&l, "rare99") {
			t.Errorf("%s: the flood pushed out a rare failure", name)
		}
		if kept := len(l.Requests()); kept > 100+KeptEdited {
			t.Errorf("%s: %d are kept", name, kept)
		}
	}
}

func TestTheNewestEditedRequestsAreKept(t *testing.T) {
	var l Log
	l.Record(&Request{ID: "plain"}, labelled("a"))
	if has(&l, "plain") {
		t.Error("a request that was served as it came is kept")
	}
	for n := range KeptEdited + 10 {
		l.Record(&Request{ID: fmt.Sprint(n), Compaction: "mask"}, labelled("a"))
	}
	all := l.Requests()
	if len(all) != KeptEdited || all[0].ID != fmt.Sprint(KeptEdited+9) || all[KeptEdited-1].ID != "10" {
		t.Errorf("%d are kept, from %s down to %s", len(all), all[0].ID, all[len(all)-1].ID)
	}
}

func TestFairIsBoundedAndKeepsTheNewest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var f Fair[int]
		limit := rapid.IntRange(1, 80).Draw(t, "limit")
		name := rapid.SampledFrom([]string{"a", "a", "a", "b", "c", "d"})
		for n := range rapid.IntRange(1, 200).Draw(t, "adds") {
			f.Add(limit, n, name.Draw(t, "outer"), name.Draw(t, "inner"))
			if kept := slices.Collect(f.All()); len(kept) != min(n+1, limit) || !slices.Contains(kept, n) {
				t.Fatalf("after %d, it holds %v", n, kept)
			}
		}
	})
}

func TestOldSmallGroupsMakeRoomForANewOne(t *testing.T) {
	var f Fair[string]
	for n := range 100 {
		f.Add(100, "old", fmt.Sprint(n))
	}
	for range 100 {
		f.Add(100, "new", "flood")
	}
	if kept := slices.DeleteFunc(slices.Collect(f.All()), func(v string) bool { return v == "old" }); len(kept) != smallGroup {
		t.Errorf("the new group holds %d", len(kept))
	}
	if len(f.root.groups) != 100-smallGroup+1 {
		t.Errorf("%d groups are left", len(f.root.groups))
	}
}

func TestNamesAreBoundedAndLapse(t *testing.T) {
	var l Log
	for n := range 2000 {
		l.Record(request("", fmt.Sprint(n), Served), labelled("other"))
	}
	l.Record(request("", "billing", Failed), labelled("other"))
	for n := range 2000 {
		l.Record(request("", fmt.Sprint("failing", n), Failed), labelled("other"))
	}
	traffic := l.Traffic(noon)
	var total Counts
	for _, row := range traffic {
		total.Add(row.Minutes[Minutes-1].Counts)
	}
	if len(traffic) != MaxNames || total != (Counts{Requests: 4001, Failed: 2001}) {
		t.Errorf("%d rows count %+v", len(traffic), total)
	}
	if !slices.ContainsFunc(traffic, func(row Traffic) bool { return row.Client == "billing" }) {
		t.Error("healthy names left no room for one that fails")
	}

	later := request("", "new", Served)
	later.Time = noon.Add(time.Hour)
	l.Record(later, labelled("other"))
	if traffic := l.Traffic(later.Time); len(traffic) != 1 || traffic[0].Client != "new" || len(l.traffic.rows) != 1 {
		t.Errorf("an hour later there are %d rows", len(l.traffic.rows))
	}
}

func TestUnknownsAreGroupedAndBounded(t *testing.T) {
	var l Log
	for n := range 3 * MaxUnknown {
		r := request(fmt.Sprint(n), fmt.Sprint("client", n), Failed)
		r.Time = noon.Add(time.Duration(n) * time.Second)
		l.RecordUnknown("common", r)
		l.RecordUnknown(fmt.Sprint("once", n), r)
	}
	all := l.Unknowns()
	got := all[0]
	if len(all) != MaxUnknown || got.Fingerprint != "common" || got.Count != 300 || got.First != noon || got.Last != noon.Add(299*time.Second) || got.RequestID != "299" {
		t.Errorf("%d groups, led by %+v", len(all), got)
	}
	if len(got.Clients.Names) != maxSample || !got.Clients.More || !slices.Equal(got.Models.Names, []string{"m"}) || got.Models.More {
		t.Errorf("clients %v, models %v", got.Clients, got.Models)
	}
}

func TestReadersShareNothingWithWriters(t *testing.T) {
	var l Log
	var writer sync.WaitGroup
	writer.Go(func() {
		for range 500 {
			l.Record(request("", "a", Failed), labelled("a"))
		}
	})
	for range 50 {
		for _, row := range l.Traffic(noon) {
			if minute := row.Minutes[Minutes-1]; minute.Failures[Cause{Name: "rate_limit"}] != minute.Failed {
				t.Errorf("a torn minute: %+v", minute)
			}
		}
	}
	writer.Wait()
}

func BenchmarkRecordEdited(b *testing.B) {
	var l Log
	r := &Request{Time: noon, ID: "tm_1", Names: Names{"openai", "support", "gpt-5"}, Repairs: "detach_id=3"}
	b.ReportAllocs()
	for b.Loop() {
		l.Record(r, r.Names)
	}
}
