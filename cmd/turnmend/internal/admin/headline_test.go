package admin

import (
	"fmt"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
)

func TestHeadline(t *testing.T) {
	slow := ok
	slow.Duration = 2 * time.Minute
	bigOnes := func(s *scene) {
		for n := range 6 {
			s.send(200, fmt.Sprint("big", n), ok)
		}
	}
	tests := []struct {
		name    string
		traffic func(*scene)
		tone    tone
		title   string
		detail  string
	}{
		{"just started", func(*scene) {}, quiet, "No traffic in the last 5 minutes", "Nothing shows"},
		{"traffic has stopped", func(s *scene) { bigOnes(s); wait(6) }, quiet, "No traffic in the last 5 minutes", ""},
		{"all hang", func(s *scene) { s.Upstream("a").Begin() }, quiet, "No request has finished in the last 5 minutes", "Still open: 1 request."},
		{"one waits for as long as usual", func(s *scene) { s.send(1, "search", slow); s.await("search"); wait(3) }, good, "Every client is being served", ""},
		{"one waits for far longer", func(s *scene) { s.send(1, "search", slow); s.await("search"); wait(5) }, warn, "No answer to 1 request of search on gpt-5", "5 minutes"},
		{"a long stream flows", func(s *scene) { w := s.await("search"); wait(9); w.Heard(); bigOnes(s) }, good, "Every client is being served", ""},
		{"a wait has ended", func(s *scene) { w := s.await("search"); wait(9); w.End(); bigOnes(s) }, good, "Every client is being served", ""},
		{"one waits, and another fails", func(s *scene) { s.await("search"); wait(2); s.send(3, "billing", refused) },
			bad, "Every request of billing on gpt-5 is failing", "Also waiting for an answer: search on gpt-5."},
		{"all is well", bigOnes, good, "Every client is being served", "1,200 requests got an answer"},
		{"healed", func(s *scene) { s.send(50, "search", healed) }, good, "Every client is being served", "For 50 of them"},
		{"a few cancel", func(s *scene) { bigOnes(s); s.send(20, "big0", cancelled) }, good, "Every client is being served", "cancelled 20"},
		{"one cancels, and nothing else", func(s *scene) { s.send(1, "search", cancelled) }, quiet, "No request was answered in the last 5 minutes", ""},
		{"most cancel", func(s *scene) { s.send(30, "search", cancelled) }, warn, "Most requests of search on gpt-5 are cancelled", "slower than their timeout"},
		{"probes", func(s *scene) {
			s.send(5, "codex", ok)
			s.send(20, "codex", diagnostics.Exchange{Outcome: diagnostics.Refused, Status: 426, Error: "websocket_unsupported"})
			s.send(20, "codex", diagnostics.Exchange{Outcome: diagnostics.Rejected, Status: 404, Kind: diagnostics.KindOther, Reason: rejection.EndpointNotSupported})
		}, good, "Every client is being served", "5 requests"},
		{"our summaries fail", func(s *scene) {
			s.send(5, "search", ok)
			s.send(20, "search", diagnostics.Exchange{Outcome: diagnostics.Rejected, Kind: diagnostics.KindOwnSummary, Reason: rejection.RateLimit})
		}, good, "Every client is being served", ""},
		{"our own 502s, from a moment ago", func(s *scene) {
			bigOnes(s)
			for n := range 6 {
				s.send(20+n, fmt.Sprint("big", n), dropped)
			}
		}, bad, "Every request is failing, worst for big5 on gpt-5", "latest requests have failed, 135 in all. The failures began at about 00:00. Why: turnmend reports upstream_dropped"},
		{"one small service", func(s *scene) { bigOnes(s); s.send(3, "billing", refused) },
			bad, "Every request of billing on gpt-5 is failing", "Of all other requests, 0 of 1,200 failed"},
		{"a small one behind a big one's noise", func(s *scene) {
			s.send(100, "search", limited)
			s.send(900, "search", ok)
			s.send(4, "billing", cut)
		}, bad, "Every request of billing on gpt-5 is failing", "Also failing: search on gpt-5."},
		{"one model", func(s *scene) {
			s.send(100, "search", ok)
			e := limited
			e.Model = "o3"
			s.send(5, "search", e)
		}, bad, "Every request of search on o3 is failing", "The provider rejects with rate_limit"},
		{"a service that asks every ten minutes", func(s *scene) {
			for range 3 {
				wait(10)
				s.send(1, "billing", refused)
			}
			bigOnes(s)
		}, bad, "Every request of billing on gpt-5 is failing", "began at about 00:10."},
		{"the same, between two tries", func(s *scene) { s.send(3, "billing", refused); wait(8); bigOnes(s) },
			warn, "The last 3 requests of billing on gpt-5 failed, the latest 8 minutes ago", "may have stopped trying"},
		{"the same, beside a client that fails now", func(s *scene) {
			s.send(3, "billing", refused)
			wait(8)
			s.send(40, "search", cut)
			s.send(60, "search", ok)
		}, bad, "40% of the requests of search on gpt-5 are failing", "Also failing: billing"},
		{"a share", func(s *scene) { s.send(30, "search", cut); s.send(70, "search", ok) }, bad, "30% of the requests of search on gpt-5 are failing", "stream_cut"},
		{"one failure", func(s *scene) { bigOnes(s); s.send(1, "other", limited) }, warn, "1 of 1,201 requests failed, worst for an unnamed client on gpt-5", ""},
		{"many names, one failure each", func(s *scene) {
			for n := range 20 {
				s.send(1, fmt.Sprint("pod", n), dropped)
			}
		}, bad, "20 of 20 requests failed, worst for pod0 on gpt-5", ""},
		{"over for two minutes", func(s *scene) { s.send(500, "big0", dropped); wait(2); bigOnes(s) }, good, "Clients are being served again", "The last was 2 minutes ago"},
		{"over for 50 minutes", func(s *scene) { s.send(500, "big0", dropped); wait(50); bigOnes(s) },
			good, "Every client is being served", "Earlier this hour, 500 requests failed, most for big0 on gpt-5. The last was 50 minutes ago."},
		{"it never came back", func(s *scene) { s.send(500, "billing", dropped); wait(50); bigOnes(s) },
			good, "No request failed in the last 5 minutes", "Not served since: billing on gpt-5."},
	}
	heading := regexp.MustCompile(`(?s)class="lead (\w+)">\s*<h2>(.*?)</h2>|<h2`)
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newScene()
				test.traffic(s)
				got := heading.FindStringSubmatch(s.load("/").Body.String())
				if tone(got[1]) != test.tone || got[2] != test.title {
					t.Errorf("the first heading is %s %q, want %s %q", got[1], got[2], test.tone, test.title)
				}
				wantText(t, s.section("/", "lead"), test.detail)
			})
		})
	}
}
