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
	growing    flow = "growing"    // the whole history again, and one more turn
	fresh      flow = "new"        // a history that turnmend has not seen
	kept       flow = "kept"       // as growing, with replies repaired and responses kept
	chat       flow = "chat"       // as growing, translated to Chat Completions and back
	checkpoint flow = "checkpoint" // one history, which turnmend has compacted
	chained    flow = "chain"      // one message and previous_response_id, which turnmend expands
	socket     flow = "websocket"  // as chained, on a WebSocket
)

// A reply is how the upstream answers.
type reply string

const (
	whole    reply = "json"
	streamed reply = "stream" // a few events, as fast as they go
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

func (s scenario) name() string {
	size := fmt.Sprintf("%dKB", s.size/1000)
	if s.size >= 1e6 {
		size = fmt.Sprintf("%dMB", s.size/1e6)
	}
	return fmt.Sprintf("%s/%s/%s/%s", size, s.flow, s.reply, s.protocol)
}

// expands reports whether the history is turnmend's to supply. No plain proxy can be compared then.
func (s scenario) expands() bool { return s.flow == chained || s.flow == socket }

// profile returns one under which responses are kept and replies repaired, if the case needs that.
func (s scenario) profile() string {
	if s.flow == kept || s.flow == chat || s.expands() {
		return "generic"
	}
	return "openai"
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
	wanted := "detach_id="
	if s.expands() {
		wanted = "expand="
	}
	if (compaction != "") != (s.flow == checkpoint) || s.flow != checkpoint && !strings.Contains(repairs, wanted) {
		return fmt.Errorf("the reply does not show a %s history: repairs %q, compaction %q", s.flow, repairs, compaction)
	}
	return nil
}
