//go:build linux

package main

import (
	"fmt"
	"net/http"
	"strings"
)

// A flow is how one request of a client follows from the one before.
type flow string

const (
	growing    flow = "growing"      // the whole history again, and one more turn
	fresh      flow = "new"          // a history that turnmend has not seen
	compressed flow = "zstd"         // as growing, compressed
	healed     flow = "healed"       // as growing, with reasoning that the upstream rejects
	kept       flow = "kept"         // as growing, with replies repaired and responses kept
	chat       flow = "chat"         // as growing, translated to Chat Completions and back
	local      flow = "local"        // as growing, on a self-hosted server whose events need repair
	keptLocal  flow = "local-kept"   // as local, with each response written to the directory
	codex      flow = "local-codex"  // as local, with Codex's instructions and tools
	checkpoint flow = "checkpoint"   // one history, which turnmend has compacted
	chained    flow = "chain"        // one message and previous_response_id, which turnmend expands from its directory
	inMemory   flow = "chain-memory" // as chained, from memory
	inRedis    flow = "chain-redis"  // as chained, from Redis
	socket     flow = "websocket"    // as chained, on a WebSocket
)

// A setup is how turnmend runs a flow.
type setup struct {
	profile string
	keepIn  string // where responses are kept; "" if requests say store:false
	repair  string // the one that each reply must show, or ""
}

var setups = map[flow]setup{
	growing:    {"openai", "", "detach_id"},
	fresh:      {"openai", "", "detach_id"},
	compressed: {"openai", "", "detach_id"},
	healed:     {"openai", "", "strip_blob"},
	kept:       {"generic", "auto", "detach_id"},
	chat:       {"generic", "", ""}, // its baseline speaks Responses, and needs other repairs
	local:      {"llamacpp", "", "function_tools"},
	keptLocal:  {"llamacpp", "auto", "function_tools"},
	codex:      {"llamacpp", "", "function_tools"},
	checkpoint: {"openai", "", ""},
	chained:    {"generic", "store", "expand"},
	inMemory:   {"generic", "memory", "expand"},
	inRedis:    {"generic", "store", "expand"},
	socket:     {"generic", "", "expand"},
}

// A reply is how the upstream answers.
type reply string

const (
	whole    reply = "json"
	streamed reply = "stream" // a few events, as fast as they go
	burst    reply = "burst"  // thousands of events, in one write
	paced    reply = "paced"  // many events, as a model writes them
	held     reply = "open-streams"
)

// A protocol is what the upstream speaks.
type protocol string

const (
	plain protocol = "http" // HTTP/1.1
	h2    protocol = "h2"   // HTTP/2 over TLS
)

// A scenario is one case.
type scenario struct {
	size     int // of the history, in bytes
	flow     flow
	reply    reply
	protocol protocol
}

func scenarios() []scenario {
	return []scenario{
		{16e3, growing, whole, plain},
		{16e3, growing, streamed, h2},
		{16e3, growing, paced, h2},
		{1e6, growing, whole, plain},
		{1e6, fresh, whole, plain},
		{1e6, growing, streamed, h2},
		{1e6, kept, streamed, h2},
		{1e6, checkpoint, streamed, h2},
		{1e6, chained, streamed, h2},
		{1e6, socket, streamed, h2},
		{16e3, chat, whole, plain},
		{16e3, chat, streamed, h2},
		{1e6, chat, whole, plain},
		{1e6, chat, streamed, h2},
		{10e6, growing, streamed, h2},
		{256e3, growing, held, plain},
		{256e3, growing, held, h2},
	}
}

// paths are the cases of the table that -paths prints.
func paths() []scenario {
	return []scenario{
		{80e3, codex, streamed, plain},
		{1e6, codex, streamed, plain},
		{16e3, compressed, streamed, plain},
		{120e3, compressed, streamed, plain},
		{1e6, inMemory, streamed, plain},
		{1e6, chained, streamed, plain},
		{1e6, inRedis, streamed, plain},
		{1e6, socket, streamed, plain},
		{1e6, keptLocal, streamed, plain},
		{1e6, healed, streamed, plain},
		{16e3, local, burst, plain},
		{16e3, socket, burst, plain},
		{16e3, growing, burst, plain},
	}
}

func (s scenario) name() string {
	size := fmt.Sprintf("%dKB", s.size/1000)
	if s.size >= 1e6 {
		size = fmt.Sprintf("%dMB", s.size/1e6)
	}
	return fmt.Sprintf("%s/%s/%s/%s", size, s.flow, s.reply, s.protocol)
}

func (s scenario) setup() setup { return setups[s.flow] }

// expands reports whether the history is turnmend's to supply.
func (s scenario) expands() bool { return s.setup().repair == "expand" }

// forPlainProxy returns the case in which a plain proxy sends the upstream as much as turnmend does.
func (s scenario) forPlainProxy() scenario {
	if s.expands() || s.flow == healed {
		s.flow = growing
	}
	return s
}

// window returns a context window, in tokens, that the history fills far
// enough to be compacted, or is nowhere near. Either way it is hashed.
func (s scenario) window() int {
	tokens := s.size / bytesPerToken
	if s.flow == checkpoint {
		return tokens * 5 / 4
	}
	return tokens * 10
}

// verify fails unless turnmend's headers show that it did what the case is named for, and no more.
func (s scenario) verify(header http.Header) error {
	repairs := header.Get("X-Turnmend-Repairs")
	compaction := header.Get("X-Turnmend-Compaction")
	if (compaction != "") != (s.flow == checkpoint) || !strings.Contains(repairs, s.setup().repair) {
		return fmt.Errorf("the reply does not show a %s history: repairs %q, compaction %q", s.flow, repairs, compaction)
	}
	return nil
}
