package proxy_test

import (
	"testing"

	"github.com/turnmend/turnmend/internal/keyring"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/store/redistest"
)

func TestReplicasPayForOneSummaryAndShareLessons(t *testing.T) {
	t.Parallel()
	location, key, writing := redistest.Patient(redistest.Start(t, redistest.Options{}).URL()), keyring.Generate(), newGate()
	provider := refusingTemperature()
	provider.SetModel(slowSummaries(writing))
	base := serve(t, provider)
	replica := func() *rig { return startAt(t, base, window(smallWindow), storedIn(openStore(t, location, key))) }
	a, b := replica(), replica()

	a.turn(withHint).ok().says("Healed", "unsupported_parameter")
	a.continuing(request(nil, longChat()...)).ok()
	await(t, "the summary request", writing.reached)
	history := continued(longChat(), "More.")
	b.continuing(request(nil, history...)).ok()
	b.logLine("msg", "compaction", "outcome", "claim_held")
	waiting := b.later(request(nil, append(history, simulator.Say(filler(12_000)), simulator.User("Too long now."))...))
	writing.open()
	await(t, "the turn that did not fit", waiting).ok().compactedBy("summary")
	for _, r := range []*rig{a, b, replica()} {
		r.turn(request(nil, history...)).ok().compactedBy("summary")
		r.turn(withHint).ok().says("Healed", "")
	}
	paid := 0
	for _, summary := range summaries(provider) {
		if summary.Items[2].Text() == longChat()[2].Text() { // the long turn may go on to a later one
			paid++
		}
	}
	equal(t, "summaries of the history", paid, 1)
}

func TestHangingStoreCostsLittleAndRecovers(t *testing.T) {
	t.Parallel()
	redis := redistest.Start(t, redistest.Options{})
	r := start(t, refusingTemperature(), storedIn(openStore(t, redis.URL(), keyring.Generate())))
	body := request(fields{"temperature": 0}, chat(2, 10)...)
	remembers := func() bool { return r.turn(body).ok().Header.Get("X-Turnmend-Healed") == "" }
	eventually(t, "the lesson", remembers)

	redis.Pause()
	equal(t, "the lesson is used while the store hangs", remembers(), false)
	// A busy machine slows some turns, and only a wait for the store slows them all.
	eventually(t, "a turn that waits out no timeout", func() bool {
		return r.logOf(r.turn(request(nil, chat(1, 10)...)).ok()).Get("duration_ms").Int() < 50
	})
	redis.Resume()
	eventually(t, "the lesson to come back", remembers)
}

func TestRestartKeepsCheckpointsAndLessons(t *testing.T) {
	t.Parallel()
	provider, dir, old := refusingTemperature(), t.TempDir(), keyring.Generate()
	provider.SetModel(summarizing())
	base, top := serve(t, provider), fields{"temperature": 0}
	disk := openStore(t, dir, old)
	before := startAt(t, base, window(smallWindow), storedIn(disk))
	before.checkpoint(request(top, longChat()...))
	equal(t, "shutdown", before.proxy.Shutdown(t.Context()), nil)
	equal(t, "closing the store", disk.Close(), nil)

	after := startAt(t, base, window(smallWindow), storedIn(openStore(t, dir, keyring.Generate(), old)))
	after.turn(request(top, continued(longChat(), "More.")...)).ok().says("Healed", "").compactedBy("summary")
}
