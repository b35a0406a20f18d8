package admin

import (
	"encoding/json"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
)

func TestPageAndDiagnosticsTakeTheSameFilters(t *testing.T) {
	s := newScene()
	for _, d := range []diagnostics.Diagnostic{
		{RequestID: "r1", Upstream: "a", Client: "search", Model: "gpt-5", Reason: rejection.RateLimit, ProviderRequestID: "req_1"},
		{RequestID: "r2", Upstream: "a", Client: "billing", Model: "gpt-5-mini", Reason: rejection.Unknown, Fingerprint: "f1", TraceID: "trace2"},
		{RequestID: "r3", Upstream: "b", Client: "search", Model: "o3", Reason: rejection.RateLimit},
	} {
		s.Upstream(d.Upstream).Rejected(d)
	}
	own := dropped
	own.RequestID = "r4"
	s.send(1, "billing", own)

	for query, want := range map[string]string{
		"request_id=+r2": "r2", "request_id=req_1": "r1", "request_id=trace2": "r2", "reason=rate_limit": "r1 r3", "reason=rate_limit&upstream=b": "r3",
		"upstream=c": "", "client=billing": "r2 r4", "client=bill": "", "model=gpt-5": "r1 r4", "model=gpt-5*": "r1 r2 r4",
		"client=search&model=o3&reason=": "r3", "fingerprint=f1": "r2", "error_code=upstream_dropped": "r4",
	} {
		var got struct{ Diagnostics []diagnostics.Diagnostic }
		if err := json.Unmarshal(s.load("/diagnostics?"+query).Body.Bytes(), &got); err != nil || got.Diagnostics == nil {
			t.Fatalf("%s: %v, %v", query, got, err)
		}
		var inJSON, onPage []string
		for _, d := range got.Diagnostics {
			inJSON = append(inJSON, d.RequestID)
		}
		for _, link := range regexp.MustCompile(`"\?request_id=(\w+)"`).FindAllStringSubmatch(s.section("/?"+query, "matches"), -1) {
			onPage = append(onPage, link[1])
		}
		for _, ids := range [][]string{inJSON, onPage} {
			slices.Sort(ids)
			if strings.Join(ids, " ") != want {
				t.Errorf("%s: JSON has %v and the page %v, want %s", query, inJSON, onPage, want)
			}
		}
	}
}

func TestABadFilterIsRefusedWithTheValidOnes(t *testing.T) {
	url := serve(t, Options{Monitor: diagnostics.NewMonitor("v1", nil)})
	for query, want := range map[string]string{
		"service=gpt-5":     `"service". The filters are: client, error_code, fingerprint, model, reason, request_id, upstream`,
		"reason=ratelimit":  "rate_limit, overloaded",
		"client=a&client=b": "client takes one value",
		"client=%zz":        "cannot be read",
	} {
		for _, path := range []string{"/?", "/diagnostics?"} {
			if got := get(t, url+path+query, nil); got.status != 400 || !strings.Contains(html.UnescapeString(got.body), want) {
				t.Errorf("%s%s: %d %s", path, query, got.status, got.body)
			}
		}
	}
	for path, want := range map[string]int{"/?live&client=a": 200, "/diagnostics?live": 400, "/nothing": 404} {
		if got := get(t, url+path, nil); got.status != want {
			t.Errorf("%s: %d, want %d", path, got.status, want)
		}
	}
}

func TestLookUpTellsWhatHappened(t *testing.T) {
	s := newScene()
	s.Upstream("a").Rejected(diagnostics.Diagnostic{RequestID: "mended", Reason: rejection.ItemNotFound, ProviderRequestID: "req_9", Action: diagnostics.Resent})
	for id, e := range map[string]diagnostics.Exchange{
		"plain": ok, "left": cancelled, "lost": dropped,
		"mended":   {Outcome: diagnostics.Healed, Healed: "item_not_found", Repairs: "detach_id=2"},
		"short":    {Outcome: diagnostics.OK, Compaction: "mask", TraceID: "trace1"},
		"reported": {Outcome: diagnostics.OK, WouldRepair: "missing_output=1"},
	} {
		e.RequestID = id
		s.send(1, "search", e)
	}
	for id, want := range map[string][]string{
		"plain": {"Nothing matches", "keeps 1,000 failed requests"}, "left": {"cancelled 499"},
		"lost":  {"upstream_failed 502", "upstream_dropped: The upstream closed"},
		"req_9": {"mended", "item_not_found → resent", "Repaired: detach_id=2"}, "trace1": {"short", "Compacted: mask"},
		"reported": {"Would be repaired: missing_output=1"},
	} {
		wantText(t, s.section("/?request_id="+id, "matches"), want...)
	}
	var got struct{ Requests []diagnostics.KeptRequest }
	if err := json.Unmarshal(s.load("/diagnostics?request_id=short").Body.Bytes(), &got); err != nil || len(got.Requests) != 1 || got.Requests[0].Compaction != "mask" {
		t.Errorf("an edited request in JSON: %+v, %v", got, err)
	}
}
