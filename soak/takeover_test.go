//go:build linux && soak

package soak

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/store/redistest"
)

// takeOver kills one of two replicas in the middle of a summary.
func takeOver(t *testing.T) {
	const lease = 20 * time.Second
	store := redistest.Patient(redistest.Start(t, redistest.Options{}).URL())
	l := newLedger(t)
	asked := make(chan time.Time, 100)
	p := startProvider(l, func(ctx context.Context) {
		if asked <- time.Now(); l.count("summaries begun") == 1 {
			<-ctx.Done()
		}
	})
	patient := strings.ReplaceAll(config(p.URL, 0), " "+timeout.String(), " 1m")
	doomed := startReplica(t, checkedBinary, patient, "--store", store)
	heir := startReplica(t, checkedBinary, patient, "--store", store)

	th := newThread(prose, 1, 1)
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 3 * lease}
	send := func(r *replica) result {
		t.Helper()
		c := call{thread: th, mark: mark("call", l.count("calls")), path: turnPath, body: th.body(false)}
		got := resultOf(client.Do(c.request(r.addr)))
		if got.output() == nil {
			t.Fatalf("a turn failed: %v", got)
		}
		return got
	}
	growTo := func(tokens int) {
		for len(th.body(false)) < 4*tokens {
			th.ask(1)
		}
	}

	growTo(window * 7 / 10)
	send(doomed)
	th.ask(1) // a summary starts only for a history that continues
	send(doomed)
	var first time.Time
	select {
	case first = <-asked:
	case <-time.After(patience):
		t.Fatal("no summary was started")
	}
	doomed.Kill()

	// While the dead replica's claim stands, a turn that fits goes as it is, and one that does not waits.
	if got := send(heir).header.Get("X-Turnmend-Compaction"); got != "" {
		t.Errorf("a checkpoint that was never stored is in use: %s", got)
	}
	growTo(window * 11 / 10)
	if got := send(heir).header.Get("X-Turnmend-Compaction"); !strings.HasPrefix(got, "summary") {
		t.Fatalf("the turn that could not fit has the compaction %q, want a summary", got)
	}
	waited := (<-asked).Sub(first)
	// The claim was last renewed a moment before the provider was asked.
	if waited < lease*3/4 || waited > 2*lease {
		t.Errorf("the summary was taken over after %v, want about %v", waited, lease)
	}

	paid := len(asked)
	doomed.start(patient)
	if got := send(doomed).header.Get("X-Turnmend-Compaction"); got == "" || len(asked) != paid {
		t.Errorf("the restarted replica has the compaction %q after %d more summaries, want the heir's", got, len(asked)-paid)
	}
	doomed.stop()
	heir.stop()
	t.Logf("taken over after %v", waited.Round(100*time.Millisecond))
}
