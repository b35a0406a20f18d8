package main

import (
	"cmp"
	"os"
	"runtime/debug"

	"github.com/turnmend/turnmend/proxy"
)

// tuneCollector fits the garbage collector to the body budget, unless the
// operator has set its variables. Left alone, it would let a full budget's
// garbage grow to as much again before it ran.
func tuneCollector(config proxy.Config) {
	const cachesAndJobs = 512 << 20
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(cmp.Or(config.BodyBudget, proxy.DefaultBodyBudget), 3*int64(config.MaxBody)) + cachesAndJobs)
	}
}
