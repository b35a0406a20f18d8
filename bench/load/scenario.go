//go:build linux

package main

import (
	"fmt"
	"net/http"

	"github.com/turnmend/turnmend/internal/simulator/workload"
)

// A history is what turnmend finds in a request.
type history string

const (
	healthy      history = "healthy"
	repaired     history = "repaired"
	checkpointed history = "checkpoint"
)

// A reply is how the upstream answers.
type reply string

const (
	whole    reply = "json"
	streamed reply = "stream" // a few events, as fast as they go
	paced    reply = "paced"  // many events, as a model writes them
	held     reply = "open-streams"
)

// A scenario is one case.
type scenario struct {
	name    string
	size    int
	history history
	reply   reply
}

func scenarios() (all []scenario) {
	add := func(size int, h history, r reply) {
		label := fmt.Sprintf("%dKB", size/1000)
		if size >= 1e6 {
			label = fmt.Sprintf("%dMB", size/1e6)
		}
		all = append(all, scenario{fmt.Sprintf("%s/%s/%s", label, h, r), size, h, r})
	}
	for _, size := range []int{16e3, 256e3, 1e6, 10e6} {
		for _, h := range []history{healthy, repaired, checkpointed} {
			add(size, h, whole)
			add(size, h, streamed)
		}
	}
	add(16e3, repaired, paced)
	add(256e3, repaired, held)
	return all
}

func (s scenario) body() []byte {
	seed := uint64(1)
	if s.history == checkpointed && s.size < 100e3 {
		seed = 0 // the upstream writes no summaries, and the few outputs of seed 1 are too short to mask
	}
	return workload.Body(seed, s.size, workload.Options{Repair: s.history == repaired, Stream: s.reply != whole})
}

// window returns a context window, in tokens, that the history fills far
// enough to be compacted, or is nowhere near. Either way it is hashed.
func (s scenario) window() int {
	tokens := s.size / bytesPerToken
	if s.history == checkpointed {
		return tokens * 5 / 4
	}
	return tokens * 10
}

// verify fails unless turnmend's headers show that it did what the case is named for, and no more.
func (s scenario) verify(header http.Header) error {
	repairs := header.Get("X-Turnmend-Repairs")
	compaction := header.Get("X-Turnmend-Compaction")
	if header.Get("X-Turnmend-Request-Id") == "" || (repairs != "") != (s.history == repaired) || (compaction != "") != (s.history == checkpointed) {
		return fmt.Errorf("the reply does not show a %s history: repairs %q, compaction %q", s.history, repairs, compaction)
	}
	return nil
}
