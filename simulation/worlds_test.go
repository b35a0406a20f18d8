package simulation_test

import (
	"flag"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/turnmend/turnmend/simulation"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first world; each further one has the next")
	turns     = flag.Int("turns", 1000, "how many turns to play, in all")
	replay    = flag.Uint64("replay", 0, "play only the world of this seed, with a trace")
)

// sideBySide worlds run at once, since each spends most of its time waiting out a back-off.
const sideBySide = 48

func TestWorlds(t *testing.T) {
	if *replay != 0 {
		result, err := simulation.Run(*replay, os.Stdout)
		report(t, *replay, result, err)
		return
	}
	var (
		playing sync.WaitGroup
		mu      sync.Mutex
		counts  = map[string]int{}
		slots   = make(chan struct{}, sideBySide)
	)
	for n := range (*turns + simulation.TurnsPerWorld - 1) / simulation.TurnsPerWorld {
		slots <- struct{}{}
		playing.Go(func() {
			defer func() { <-slots }()
			seed := *firstSeed + uint64(n)
			result, err := simulation.Run(seed, nil)
			report(t, seed, result, err)
			mu.Lock()
			defer mu.Unlock()
			counts["worlds"]++
			counts["turns"] += result.Turns
			for name, count := range result.Counts {
				counts[name] += count
			}
		})
	}
	playing.Wait()
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%7d  %s", counts[name], name)
	}
	if counts["worlds"] >= 20 && counts["summaries"] == 0 {
		t.Error("no conversation outgrew its window")
	}
}

func report(t *testing.T, seed uint64, result simulation.Result, err error) {
	if err != nil {
		t.Errorf("seed %d could not be played: %v", seed, err)
	}
	for _, f := range result.Findings {
		t.Errorf("seed %d: %s: %.600s\n%s\nreplay: go test ./simulation -run Worlds -v -replay %[1]d", seed, f.Fault, f.Detail, result.World)
	}
}
