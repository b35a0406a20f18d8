package main

import (
	"cmp"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/turnmend/turnmend/proxy"
)

// limitMemory fits the garbage collector to the body budget and the kept
// responses, unless the operator has set a limit.
func limitMemory(config proxy.Config, responsesSize int64) {
	const cachesAndJobs = 512 << 20
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(cmp.Or(config.BodyBudget, proxy.DefaultBodyBudget), 3*int64(config.MaxBody)) + responsesSize + cachesAndJobs)
	}
}

// paceCollector lets the heap grow by 32 MiB or a third between collections,
// unless the operator has set a pace. Left alone, it doubles: a small heap is
// then collected every few dozen requests, and open streams cost twice their size.
// In bench/load, this takes 0.96 times the CPU at 16 KB and 0.91 times the
// memory for open streams, and up to 26 MB more otherwise.
func paceCollector() {
	const headroom, leastPercent, mostPercent = 32 << 20, 33, 800
	if os.Getenv("GOGC") != "" {
		return
	}
	// The runtime applies the percentage to the stacks too.
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(sizes)
	live := sizes[0].Value.Uint64() + sizes[1].Value.Uint64()
	debug.SetGCPercent(int(min(max(100*headroom/(live+1), leastPercent), mostPercent)))
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{}) // again after the next collection
}
